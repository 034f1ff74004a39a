"""A problem's pictures in a background, which is all else that the checker is told."""

_HEADING = "\n\n[In the problem's picture]\n"


def pictured(background: str, reading: str = "") -> str:
    """`background` for a problem with pictures. With no `reading`, any figure may be from them."""
    return f"{background}{_HEADING}{reading}"


def split_pictured(background: str) -> tuple[str, str | None]:
    """What was said, and the reading. That is None for a problem with no picture."""
    said, heading, reading = background.partition(_HEADING)
    return said, reading if heading else None

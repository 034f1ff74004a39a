import subprocess
import sys

import pytest
from browsing import PHONE, browser, clipped, visit  # noqa: F401
from PIL import Image

RUN = "from thinkpause.cli.main import main; main()"


@pytest.mark.browser
def test_the_picture_is_beside_its_reading_and_above_it_on_a_phone(
    browser,  # noqa: F811
    endpoint,
    tmp_path,
):
    Image.new("RGB", (1500, 2000), "grey").save(tmp_path / "page.png")
    reader = "--reader-model", "eyes", "--reader-base-url", endpoint(["2 + 2 = 5"]).url
    arguments = "check", tmp_path / "page.png", *reader, "--html", tmp_path / "sheet.html"
    subprocess.run([sys.executable, "-c", RUN, *map(str, arguments)], check=False)
    for media, size in ("screen", None), ("print", None), ("screen", PHONE):
        page = visit(browser, tmp_path / "sheet.html", viewport=size)
        page.emulate_media(media=media)
        picture, step = (page.locator(one).first.bounding_box() for one in ("img", ".step"))
        along, extent = ("y", "height") if size else ("x", "width")
        assert picture[along] + picture[extent] <= step[along]
        assert not clipped(page)

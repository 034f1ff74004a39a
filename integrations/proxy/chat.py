"""A client's request: the few fields that the proxy reads, beside the whole as it came."""

import json
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from thinkpause.integrations.proxy.errors import Refused
from thinkpause.settings import explain

Mode = Literal["repair", "report"]
Json = dict[str, Any]

NESTING = 500
"""Python's own JSON reader and writer give up not far beyond this depth."""


def read_json(body: bytes) -> Json:
    too_deep = Refused(400, "invalid_json", f"the body is nested more than {NESTING} deep")
    try:
        fields = json.loads(body)
        # NaN, 1e999 and half a surrogate pair are read, but can't be sent on.
        json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise Refused(400, "invalid_json", "the body is not valid JSON") from None
    if not isinstance(fields, dict):
        raise Refused(400, "invalid_request", "the body should be a JSON object")
    level: list[Any] = [fields]
    for _ in range(NESTING):
        inner = (one.values() if isinstance(one, dict) else one for one in level)
        if not (level := [v for values in inner for v in values if isinstance(v, dict | list)]):
            return fields
    raise too_deep


class Open(BaseModel):
    """Part of a request. Fields that it doesn't name are for the model's server to judge."""

    model_config = ConfigDict(strict=True)

    @classmethod
    def read(cls, fields: Any, place: str = "") -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise Refused(400, "invalid_request", place + explain(error)) from None


class Options(Open):
    """The request's field `thinkpause`, which is for the proxy alone."""

    model_config = ConfigDict(extra="forbid")

    mode: Mode | None = None


class _Message(Open):
    role: str


class Chat(Open):
    """A request for a chat completion."""

    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    response_format: Json | None = None
    n: int | None = None
    _fields: Json = PrivateAttr()

    @classmethod
    def read(cls, fields: Any, place: str = "") -> Self:
        chat = super().read(fields, place)
        chat._fields = fields
        return chat

    @property
    def fields(self) -> Json:
        """As the client sent them."""
        return self._fields

    @property
    def obstacle(self) -> str | None:
        """Why no reply to this can be verified, if none can."""
        if self.fields.get("audio"):
            return "the request asks for audio"
        if (self.response_format or {}).get("type", "text") != "text":
            return "the request asks for a response format"
        if (self.n or 1) > 1 or self.fields.get("logprobs"):
            return "the request asks for several choices or for log probabilities"
        if self.messages[-1].role == "assistant":
            return "the request ends with the assistant's message, which the reply may continue"
        return None

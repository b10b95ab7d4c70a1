"""Reading a request's arguments."""

from typing import Any, TypeVar

from starlette.datastructures import QueryParams

from lorepath.base.text import quoted
from lorepath.errors import ValidationError

Number = TypeVar("Number", int, float)


class Question:
    """A request's arguments."""

    def __init__(self, arguments: QueryParams, *, may_write: bool) -> None:
        self.may_write = may_write
        self.text = arguments.get
        self.texts = arguments.getlist

    def required(self, name: str) -> str:
        if not (value := self.text(name)):
            raise ValidationError(f"{name} is missing from the address.")
        return value

    def flag(self, name: str) -> bool:
        return self.text(name) == "1"

    def number(self, name: str, default: Number) -> Number:
        try:
            return type(default)(self.text(name) or default)
        except ValueError:
            kind = "a whole number" if isinstance(default, int) else "a number"
            raise ValidationError(
                f"{name} must be {kind}, not {quoted(self.text(name))}."
            ) from None

    def page(self) -> dict[str, Any]:
        return {
            "limit": self.number("limit", 20),
            "offset": self.number("offset", 0),
            "cursor": self.text("cursor"),
        }

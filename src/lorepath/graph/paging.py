"""The decorator that lets a page's `all()` fetch the rest of its list."""

from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from lorepath import limits
from lorepath.model import PaginatedResult

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def paged(method: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Decorate a method that takes `limit`, `offset` and `cursor` as keywords.

    If it returns a page, `all()` repeats the call with each cursor. Any other answer is left alone.
    """
    call: Callable[..., Answer] = method

    @wraps(method)
    def first(*arguments: Arguments.args, **options: Arguments.kwargs) -> Answer:
        kept = {name: _repeatable(value) for name, value in options.items()}

        def after(cursor: str) -> Any:
            return call(*arguments, **kept | {"limit": limits.PAGE, "offset": 0, "cursor": cursor})

        answer = call(*arguments, **kept)
        if isinstance(answer, PaginatedResult):
            answer._after = after
        return answer

    return first


def _repeatable(value: object) -> object:
    """Copy an argument that one reading would use up, or that the caller may change later."""
    if isinstance(value, Iterator | list | set):
        return list(value)
    if isinstance(value, Mapping):
        return {name: _repeatable(item) for name, item in value.items()}
    return value

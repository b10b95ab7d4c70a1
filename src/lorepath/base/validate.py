"""Argument validators. Each returns the normalized value or raises `ValidationError`."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from lorepath import limits
from lorepath.base.messages import Argument, Message
from lorepath.base.text import UNSTORABLE, quoted, storable, tag_form
from lorepath.errors import ValidationError


def refusal(name: str, complaint: str) -> ValidationError:
    if not isinstance(name, Message):
        name = Argument(name)
    return ValidationError(Message(name, " ", complaint))


def string(value: object, name: str, most: int) -> str:
    if not isinstance(value, str):
        raise refusal(name, f"must be text, not {type(value).__name__}.")
    if len(value) > most:
        raise refusal(name, f"is {len(value):,} characters long; the limit is {most:,}.")
    return value


def sought(value: object, name: str) -> str:
    """Validate text that is searched for, not stored."""
    return storable(string(value, name, limits.QUERY))


def query(value: object) -> str:
    """Validate a query. None gives the empty string."""
    if value is None:
        return ""
    return sought(value, "query")


def stored_text(value: object, name: str, most: int, *, required: bool = True) -> str:
    """Validate and strip text to be stored. Reject characters that some engine can't store."""
    if isinstance(value, str):
        value = value.strip()
    text = string(value, name, most)
    if required and not text:
        raise refusal(name, "must not be empty.")
    if found := UNSTORABLE.search(text):
        what = "a lone surrogate, which is not valid Unicode,"
        if found[0] == "\0":
            what = "a NUL character"
        raise refusal(name, f"holds {what} at position {found.start()}. Remove it and try again.")
    return text


def integer(value: object, name: str, least: int, most: int | None = None) -> int:
    if isinstance(value, int) and not isinstance(value, bool):
        too_large = most is not None and value > most
        if value >= least and not too_large:
            return value
    wanted = f"{least:,} or more" if most is None else f"from {least:,} to {most:,}"
    raise refusal(name, f"must be a whole number, {wanted}, not {quoted(value)}.")


def fraction(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise refusal(name, f"must be a number from 0 to 1, not {quoted(value)}.")
    # `abs` turns -0.0 into 0.0, which would otherwise be stored and shown with its sign.
    return abs(float(value))


def choice(value: object, name: str, options: Collection[str]) -> str:
    """Validate that the value is one of the options, ignoring case."""
    text = str(value).strip().lower()
    if text not in options:
        raise refusal(name, f"must be one of {', '.join(options)}, not {quoted(value)}.")
    return text


def items(values: object, name: str) -> list[Any]:
    """Validate a list argument. A single string is treated as a one-item list."""
    if values is None:
        return []
    if isinstance(values, str):
        return [values]
    if not isinstance(values, Iterable):
        raise refusal(name, f"must be a list of strings, not {type(values).__name__}.")
    listed = list(values)
    if len(listed) > limits.LIST_ITEMS:
        raise refusal(name, f"has {len(listed):,} items; the limit is {limits.LIST_ITEMS:,}.")
    return listed


def strings(values: object, name: str) -> list[str]:
    """Validate a list of strings, and drop the blank ones."""
    listed = items(values, name)
    if not listed:
        return []
    item_name = Message("An item of ", Argument(name))
    texts = [sought(item, item_name) for item in listed]
    return [text for text in texts if text.strip()]


def pairs(value: object, name: str) -> list[tuple[str, str]]:
    """Parse (name, value) pairs from a mapping, or from strings such as `Author=Jane Austen`."""
    if not isinstance(value, Mapping):
        texts = strings(value, name)
        if wrong := [text for text in texts if "=" not in text]:
            raise refusal(name, f"must each have the form Name=value, not {quoted(wrong[0])}.")
        return [(label, text.strip()) for label, _, text in (text.partition("=") for text in texts)]
    found = []
    for label, given in items(value.items(), name):
        values = given if isinstance(given, list) else [given]
        for one in values:
            text = str(one) if isinstance(one, int | float) else one
            found.append(
                (sought(label, name), sought(text, Message("A value in ", Argument(name))))
            )
    return found


def tag_forms(values: Iterable[str]) -> tuple[str, ...]:
    """Normalize and deduplicate tags, keeping their order."""
    forms = dict.fromkeys(map(tag_form, values))
    forms.pop("", None)
    return tuple(forms)


def sought_tags(values: object, name: str) -> tuple[str, ...]:
    """Validate a filter's tags. An empty tag is refused, since dropping it widens the filter."""
    given = strings(values, name)
    if bare := [tag for tag in given if not tag_form(tag)]:
        raise refusal(name, f"has {quoted(bare[0])}, which names no tag.")
    return tag_forms(given)


def blanks_note(arguments: Mapping[str, object]) -> str | None:
    """Return a note naming the list arguments with only blank items, which count as omitted."""
    blank = [name for name, value in arguments.items() if _has_only_blanks(value)]
    return f"Ignored, since it is blank: {', '.join(blank)}." if blank else None


def _has_only_blanks(value: object) -> bool:
    if not isinstance(value, list | tuple | set) or not value:
        return False
    return all(isinstance(item, str) and not item.strip() for item in value)


def tags(values: object, name: str) -> tuple[str, ...]:
    """Validate and normalize the tags of a memory that is being stored."""
    listed = items(values, name)
    forms = tag_forms(strings(listed, name))
    # Check the original items: `strings` has replaced characters that a stored tag must not have.
    for item in listed:
        stored_text(tag_form(item), "A tag", limits.TAG, required=False)
    if len(forms) > limits.TAGS:
        raise ValidationError(f"There are {len(forms):,} tags; the limit is {limits.TAGS}.")
    return forms


def context(value: object, name: str) -> dict[str, Any]:
    """Validate a memory's context, and return it after a round trip through JSON."""
    if not isinstance(value, Mapping):
        raise refusal(name, f"must be an object, not {type(value).__name__}.")
    if nests_deeper(value, limits.CONTEXT_LEVELS):
        complaint = f"is nested too deeply; the limit is {limits.CONTEXT_LEVELS} levels."
        raise refusal(name, complaint)
    try:
        text = json.dumps(dict(value), ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        size = len(text.encode())
    except (TypeError, ValueError) as error:
        complaint = f"must hold only JSON values and valid Unicode: {error}"
        raise refusal(name, complaint) from None
    if size > limits.CONTEXT_BYTES:
        raise refusal(name, f"is {size:,} bytes; the limit is 64 KB (65,536 bytes).")
    plain: dict[str, Any] = json.loads(text)
    return plain


def nests_deeper(value: object, most_levels: int) -> bool:
    """Whether a value nests too deeply. Works level by level, so circular values terminate."""
    level = [value]
    for _ in range(most_levels + 1):
        # Deduplicate by identity, or a value that is shared many times would multiply each level.
        containers = {id(item): item for item in level if isinstance(item, Mapping | list | tuple)}
        if not containers:
            return False
        level = []
        for container in containers.values():
            level += container.values() if isinstance(container, Mapping) else container
    return True

"""Making stored text safe to put into a model's context when the model did not ask for it."""

import re
from collections import Counter
from typing import Any

from lorepath.base.patterns import regex
from lorepath.base.secrets import masked

# Unicode's default ignorable code points, which a model reads and a person does not see.
_INVISIBLE = regex(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_HTML = (
    "a|b|i|p|em|li|ol|ul|td|th|tr|div|pre|code|form|span|h[1-6]|table|style|button|script|strong"
)
_TAG = regex(r"<\s*+(/?)\s*+([A-Za-z][\w:-]*+)")
# Names like those of the tags that clients wrap a hook's text in.
_CLIENT_TAG = regex(
    r"(?i:(?:system|hook|user|tool|function|additional)[-_].*)|system|user|assistant|human|context"
)


def sanitized(value: Any) -> Any:
    """Return a text, or each text of a JSON value, without client tags, hidden text or secrets."""
    if isinstance(value, dict):
        return {name: sanitized(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(sanitized, value))
    if isinstance(value, str):
        return _without_client_tags(masked(_INVISIBLE.sub("", value)))
    return value


def _without_client_tags(text: str) -> str:
    """Replace the `<` of a client's tag, and of one that closes what the text did not open."""
    opened: Counter[str] = Counter()

    def replaced(tag: re.Match[str]) -> str:
        closes, name = tag.groups()
        is_comparison = not closes and tag[0][1].isspace()
        is_stray = closes and not opened[name] and not re.fullmatch(_HTML, name)
        if not is_comparison and (is_stray or _CLIENT_TAG.fullmatch(name)):
            return f"\u2039{tag[0][1:]}"
        if not is_comparison:
            opened[name] = max(0, opened[name] + (-1 if closes else 1))
        return tag[0]

    return _TAG.sub(replaced, text)

"""Making stored text safe to put into a model's context when the model did not ask for it."""

import re
from typing import Any

from lorepath.base.secrets import masked

# Unicode's default ignorable code points, which a model reads and a person does not see.
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_HTML = (
    "a|b|i|p|em|li|ol|ul|td|th|tr|div|pre|code|form|span|h[1-6]|table|style|button|script|strong"
)
# Clients wrap a hook's text in tags of their own. So this matches the `<` of any closing tag that
# is not common HTML, and of an opening tag that is named like theirs.
_TAG = re.compile(
    rf"<(?=\s*/\s*(?!(?:{_HTML})>)[a-z]|(?:system|hook|user|assistant|human)(?:[-_][\w-]*)?>)",
    re.IGNORECASE,
)


def harmless(value: Any) -> Any:
    """Return a text, or each text of a JSON value, without such tags, hidden text or secrets."""
    if isinstance(value, dict):
        return {name: harmless(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(harmless, value))
    if isinstance(value, str):
        return _TAG.sub("\u2039", masked(_INVISIBLE.sub("", value)))
    return value

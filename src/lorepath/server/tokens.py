"""The HTTP server's access tokens, and the author name of each."""

import hmac
import re
from typing import NamedTuple

from lorepath.domain import authors
from lorepath.errors import ValidationError
from lorepath.settings import variable

# The ASGI scope key for the name of a request's token, which the tools use as the author.
SCOPE_KEY = "lorepath.token_name"


class Token(NamedTuple):
    secret: bytes
    # None for `LOREPATH_TOKEN`.
    name: str | None = None


def from_environment() -> list[Token]:
    tokens = []
    if single := variable("LOREPATH_TOKEN"):
        tokens.append(Token(single.encode()))
    for number, pair in enumerate(_pairs(variable("LOREPATH_TOKENS") or ""), 1):
        name, _, secret = map(str.strip, pair.partition(":"))
        if not name or not secret:
            raise ValidationError(
                f"Entry {number} of LOREPATH_TOKENS is not name:secret. Put commas between them."
            )
        tokens.append(Token(secret.encode(), authors.name(name)))
    if len({token.secret for token in tokens}) < len(set(tokens)):
        raise ValidationError("Two tokens have one secret, so their changes can't be told apart.")
    return tokens


def matching(tokens: list[Token], offered: bytes) -> Token | None:
    """The token with this secret, if any. All are compared, so that timing reveals nothing."""
    found = [token for token in tokens if hmac.compare_digest(offered, token.secret)]
    return found[0] if found else None


def _pairs(text: str) -> list[str]:
    """Split `name:secret` pairs at commas and line breaks, and at spaces between whole pairs."""
    pairs: list[str] = []
    for entry in re.split(r"[,\n]", text):
        words = entry.split()
        pairs += words if all(":" in word.strip(":") for word in words) else [entry]
    return pairs

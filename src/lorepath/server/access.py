"""HTTP authentication: tokens and their author names, and write access for the web page."""

import hmac
import re
from typing import NamedTuple

from starlette.requests import Request

from lorepath.domain import authors
from lorepath.errors import ValidationError
from lorepath.settings import variable

# The ASGI scope key for the name of a request's token, which the tools use as the author.
SCOPE_KEY = "lorepath.token_name"


class Token(NamedTuple):
    secret: bytes
    # The author name. None for `LOREPATH_TOKEN`, which has no name.
    name: str | None = None


def tokens_from_environment() -> list[Token]:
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
        raise ValidationError("Two tokens have the same secret. Give each author a different one.")
    return tokens


def matching_token(tokens: list[Token], offered: bytes) -> Token | None:
    """Return the token with this secret, if any. Compares all of them, to avoid timing leaks."""
    found = [token for token in tokens if hmac.compare_digest(offered, token.secret)]
    return found[0] if found else None


def _pairs(text: str) -> list[str]:
    """Split `name:secret` pairs at commas and line breaks, and at spaces between whole pairs."""
    pairs: list[str] = []
    for entry in re.split(r"[,\n]", text):
        words = entry.split()
        pairs += words if all(":" in word.strip(":") for word in words) else [entry]
    return pairs


# CSRF protection: a browser sends a custom header across origins only if CORS allows it, and we
# allow none. The header is required even with a token, which a browser resends automatically.
_HEADER = "lorepath-key"


class Access(NamedTuple):
    """Decides who may write through the web page. With no key and no token, it is read-only."""

    # The secret generated for this run of `lorepath view`.
    key: str | None = None
    # Whether a token is enough to write. `Guard` has already rejected requests without one.
    by_token: bool = False

    def may_write(self, request: Request) -> bool:
        offered = request.headers.get(_HEADER)
        host = request.headers.get("host")
        # Stricter than `Guard`, which allows other localhost ports for browser-based MCP clients.
        is_own = request.headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        if offered is None or not is_own:
            return False
        if self.key is None:
            return self.by_token
        return hmac.compare_digest(offered.encode(), self.key.encode())


def author(request: Request) -> str:
    """Return the author for a request: its token's name, or else the local user's name."""
    return request.scope.get(SCOPE_KEY) or authors.of_process("page")

"""Access over HTTP: the tokens and their author names, and who may write through the page."""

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
    # None for `LOREPATH_TOKEN`.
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
        raise ValidationError("Two tokens have one secret, so their changes can't be told apart.")
    return tokens


def matching_token(tokens: list[Token], offered: bytes) -> Token | None:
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


# A browser sends a header of a page's own to another origin only if that one allows it, and we
# allow none. So it is asked for even behind a token, which a browser would send by itself.
_HEADER = "lorepath-key"


class Access(NamedTuple):
    """With neither a key nor a token, the page only reads."""

    # The secret of this run of `view`.
    key: str | None = None
    # Whether a token, without which no request gets this far, is enough.
    by_token: bool = False

    def may_write(self, request: Request) -> bool:
        offered = request.headers.get(_HEADER)
        host = request.headers.get("host")
        # The guard lets in the other ports of this machine, since MCP clients may be pages there.
        is_own = request.headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        if offered is None or not is_own:
            return False
        if self.key is None:
            return self.by_token
        return hmac.compare_digest(offered.encode(), self.key.encode())


def author(request: Request) -> str:
    """The name of the request's token, or else the user's."""
    return request.scope.get(SCOPE_KEY) or authors.of_process("page")

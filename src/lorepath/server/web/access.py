"""Who may write through the page, and under which name."""

import hmac
from typing import NamedTuple

from starlette.requests import Request

from lorepath.domain import authors
from lorepath.server import tokens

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
    return request.scope.get(tokens.SCOPE_KEY) or authors.of_process("page")

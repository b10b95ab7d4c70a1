"""HTTP authentication: tokens and their author names, and access to the web page's API."""

import hmac
import os
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from starlette.requests import Request

from lorepath.base import files
from lorepath.domain import authors
from lorepath.errors import ValidationError
from lorepath.settings import variable
from lorepath.stores.target import data_folder

# The ASGI scope key for the name of a request's token, which the tools use as the author.
SCOPE_KEY = "lorepath.token_name"
_SECRET_BYTES = 32


class Token(NamedTuple):
    secret: bytes
    # The author name. None for `LOREPATH_TOKEN` and for the saved token.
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


def new_secret() -> str:
    """Return a random key or token. Hexadecimal can't be masked as a provider's key in output."""
    return secrets.token_hex(_SECRET_BYTES)


def token_file() -> Path:
    return data_folder() / "http-token"


def saved_token() -> str:
    """Return the token in the data folder, creating it on first use."""
    path = token_file()
    if not path.exists():
        path.parent.mkdir(mode=files.PRIVATE_FOLDER, parents=True, exist_ok=True)
        with files.temporary_folder(f"{path.name}-", path.parent) as folder:
            draft = Path(folder, path.name)
            with files.whole_text_file(draft) as out:
                out.write(new_secret())
            # Unlike a rename, a link never replaces the token of a server that started with us.
            with suppress(FileExistsError):
                os.link(draft, path)
    token = path.read_text("ascii", "replace").strip()
    remedy = "Delete it to get a new token, or set LOREPATH_TOKEN."
    if not re.fullmatch("[0-9a-f]{2}" * _SECRET_BYTES, token):
        raise ValidationError(f"The token in {path} is damaged. {remedy}")
    if os.name == "posix" and path.stat().st_mode & 0o077:
        raise ValidationError(f"Other users have access to the token in {path}. {remedy}")
    return token


def matching_token(tokens: Sequence[Token], offered: bytes) -> Token | None:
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
    """Decides who may use the page's API. `Guard` has already checked any token."""

    # The secret generated for this run of `lorepath view`. Every request needs it.
    key: str | None
    writable: bool

    def may_read(self, request: Request) -> bool:
        offered = request.headers.get(_HEADER, "")
        return self.key is None or hmac.compare_digest(offered.encode(), self.key.encode())

    def may_write(self, request: Request) -> bool:
        host = request.headers.get("host")
        # Stricter than `Guard`, which allows other localhost ports for browser-based MCP clients.
        is_own = request.headers.get("origin") in (None, f"http://{host}", f"https://{host}")
        return self.writable and is_own and _HEADER in request.headers and self.may_read(request)


def author(request: Request) -> str:
    """Return the author for a request: its token's name, or else the local user's name."""
    return request.scope.get(SCOPE_KEY) or authors.of_process("page")

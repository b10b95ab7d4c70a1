"""Detecting keys and passwords by pattern, favouring precision over recall.

This runs on every write, listing and export. For speed, the key patterns are applied only to long
unbroken *runs* of key characters, which are much cheaper to find. No pattern backtracks.
"""

import re
import string
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

MASK = "[secret]"

# The pattern for each kind of key: a known prefix, then the key's body.
_KEYS = {
    "an AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    "a Google key": r"AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{50,}+",
    "a DigitalOcean token": r"do[opr]_v1_[0-9a-f]{64}",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}+|github_pat_\w{50,}+",
    "a GitLab token": r"gl(?:pat|ptt|dt|rt)-[\w-]{20,}+(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?",
    "an npm token": r"npm_[A-Za-z0-9]{36}",
    "a PyPI token": r"pypi-AgE[\w-]{50,}+",
    "a Slack token": r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{20,}+",
    "an Anthropic key": r"sk-ant-[\w-]{32,}+",
    "an OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{32,}+|sk-[A-Za-z0-9]{32,}+",
    "an OpenRouter key": r"sk-or-v1-[0-9a-f]{64}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{34,}+",
    "a Groq key": r"gsk_[A-Za-z0-9]{48,}+",
    "a Stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{20,}+|whsec_[A-Za-z0-9+/]{32,}+",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "a signed token": r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{20,}+",
}
# Keys with no prefix, as (keyword pattern, length). They match only shortly after the keyword.
_ANNOUNCED = {
    "an AWS secret key": (r"(?i:aws|secret.{0,8}key)|A[KS]IA[A-Z0-9]{16}", 40),
    "an Azure storage key": ("AccountKey=", 86),
}
_LEAD_IN = 120
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----"
    # A truncated block has no END line, so it ends at its last line of base64.
    r"|(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{16,}+)++)"
)
_URL_PASSWORD = r"://(?P<user>[^\s:/@?#]*+):(?P<password>(?:[^\s/@?#]++@)++)[\w\[]"
_PLACEHOLDER = r"(?i)example|your|placeholder|redacted|x{6}|0{12}"
_PLACEHOLDER_PASSWORD = (
    r"(?i)[$%][\w(].*|.*[<>{}\[\]].*|[*x.…•_-]+|(?:my|the|some|db|user|app)?[_-]?"
    r"(?:pass(?:word|wd)?|pwd?|p|secret|token|key|api[_-]?key|bar|test|changeme)(?:[_-]here)?"
    r"|(?-i:[A-Z_]+)"
)

_SHORTEST_RUN = b"x" * 20
_RUN_CHARACTERS = f"{string.ascii_letters}{string.digits}_-.+/".encode()
_AS_RUNS = bytes(ord("x" if byte in _RUN_CHARACTERS else " ") for byte in range(256))


class Secret(NamedTuple):
    start: int
    end: int
    # A description that includes the article, such as "a GitHub token".
    kind: str


def find(text: str) -> list[Secret]:
    """Return the secrets in a text, in order and without overlaps."""
    found: list[Secret] = []
    if "@" in text and "://" in text:
        found += _passwords(text)
    # Encode one byte per character, so that offsets in `runs` match those in `text`.
    runs = text.encode("ascii", "replace").translate(_AS_RUNS)
    if _SHORTEST_RUN in runs:
        found += _keys(text, runs + b" ")
        if "PRIVATE KEY" in text:
            found += _private_keys(text)
    return _without_overlaps(found) if found else []


def masked(text: str, mask: str = MASK) -> str:
    """Return the text with each secret replaced by `mask`."""
    parts = []
    end = 0
    for secret in find(text):
        parts += [text[end : secret.start], mask]
        end = secret.end
    return "".join([*parts, text[end:]]) if parts else text


def may_end_in_one(text: str) -> bool:
    """Whether a truncated text may end with the start of a secret."""
    return len(text.rpartition(" ")[2]) >= len(_SHORTEST_RUN)


@cache
def _key_pattern() -> re.Pattern[str]:
    kinds = "|".join(f"({pattern})" for pattern in _KEYS.values())
    # A key may also follow an escape, as in `\n` or `%3D`.
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
    return re.compile(rf"{start}(?:{kinds})(?![A-Za-z0-9])", re.ASCII)


def _keys(text: str, runs: bytes) -> Iterator[Secret]:
    end = 0
    while (start := runs.find(_SHORTEST_RUN, end)) >= 0:
        end = runs.index(b" ", start)
        # Keys contain digits or capitals. Many long names and paths don't, so skip those early.
        if not re.search("[0-9A-Z]", run := text[start:end]):
            continue
        for key in _key_pattern().finditer(text, start, end):
            # Unrelated base64 data can match a key pattern by chance, after a `+` or `/`.
            is_in_base64 = len(run) > 200 and text[key.start() - 1] in "+/" and key[0].isalnum()
            if not is_in_base64 and not re.search(_PLACEHOLDER, key[0]):
                yield Secret(*key.span(), list(_KEYS)[(key.lastindex or 1) - 1])
        yield from _announced(text, start, run.rstrip("."))


def _announced(text: str, start: int, run: str) -> Iterator[Secret]:
    for kind, (words, length) in _ANNOUNCED.items():
        if len(run) != length or re.search(f"{_PLACEHOLDER}|[_.-]", run):
            continue
        # Unlike a hash or a path, a key switches often between upper and lower case.
        is_random = len(re.findall("[A-Z][^A-Za-z]*[a-z]", run)) > 3 and not re.search(
            "(?:[A-Z]?[a-z]{4,}.*){4}", run
        )
        if is_random and re.search(words, text[max(0, start - _LEAD_IN) : start]):
            yield Secret(start, start + length, kind)


def _private_keys(text: str) -> Iterator[Secret]:
    for block in re.finditer(_PRIVATE_KEY, text):
        if re.search("[A-Za-z0-9+/]{32}", block[0]):
            yield Secret(*block.span(), "a private key")


def _passwords(text: str) -> Iterator[Secret]:
    for address in re.finditer(_URL_PASSWORD, text):
        password = address["password"].removesuffix("@")
        is_placeholder = re.search(_PLACEHOLDER, password) or re.fullmatch(
            _PLACEHOLDER_PASSWORD, password[:100]
        )
        if not is_placeholder and password != address["user"]:
            yield Secret(address.start("password"), address.end("password") - 1, "a URL's password")


def _without_overlaps(found: list[Secret]) -> list[Secret]:
    kept: list[Secret] = []
    for secret in sorted(found, key=lambda secret: (secret.start, -secret.end)):
        if not kept or secret.start >= kept[-1].end:
            kept.append(secret)
        elif secret.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=secret.end)
    return kept

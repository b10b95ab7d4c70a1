"""Detecting keys and passwords by pattern, favouring precision over recall.

This runs on every write and reply. For speed, keys are sought only in long unbroken *runs* of key
characters, which are cheap to find, and a format's pattern is compiled only once its prefix is
met. The cost is linear in the length of the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

MASK = "[secret]"

# Keys with no prefix, as (keyword pattern, length). They match only shortly after the keyword.
_AFTER_KEYWORD = {
    "an AWS secret key": (r"(?i:aws|secret(?!\]).{0,8}key)|A[KS]IA[A-Z0-9]{16}", 40),
    "an Azure storage key": ("AccountKey=", 86),
}
_LEAD_IN = 120
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----"
    # A truncated block has no END line, so it ends at its last line of base64.
    r"|(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{16,}+)++)"
)
_PLACEHOLDER = (
    r"(?i)example|placeholder|redacted|x{6}|0{12}|(?<![a-z0-9])your|your[_-]?(?:api|key|token)"
)
# An escape or a terminal's colour code, whose last characters join the run that follows it.
_ESCAPE = r"\\(?:[nrtbf]|x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4})|%(?:25)?[0-9A-Fa-f]{2}|[\[;]\d{0,3}[mK]"

# What may be a user and a password, with the rest of their URL. An image reference has neither.
_URL = r":(?<!docker:)(?://|\\/\\/)(?P<user>[^\s:/?#\[\"]*+):(?P<rest>(?:[^\s:\"`]++|:(?!//))++)"
# The `@` before a host, before a host that can hardly be part of a password, and before no host.
_HOST = r"@(?=[\w\[{<$%])(?![^/?#,;'@]*+@)"
_SURE_HOST = r"(?<![/=])@(?:[\w-]++(?:\.[\w-]++)*?(?:\.[a-z]{2,}|:\d+)|localhost)(?![\w@])"
_NO_HOST = "@/"
_DATABASE = r"(?:postgres(?:ql)?|mysql|mariadb|mssql|mongodb|rediss?|amqps?)(?:\+\w+)?\Z"
_REVISION = r"sha\d+:|(?:v\d+(?:\.\d+)*|\d+(?:\.\d+){1,2}|main|master|latest|HEAD)(?![\w.:/-])"
# A port or a stand-in for one, and then a path or the end of the URL.
_PORT = r"(?:\d{1,5}|(?i:\$?\w{0,20}port)|\$[A-Z_]+|%[sd]|\*)(?:[/?#,;:&'|\\)\]>]|[^ -~])"
_VARIABLE = (
    r"\\?\$+(?:env:)?(?:[A-Z_][A-Z0-9_]*|\d|(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[_.])++\d?)"
    r"|%[A-Za-z_]\w*%|%(?:\d\$)?[a-z]|[A-Z]{1,5}|[A-Z]*(?:_|PASS|PWD|TOKEN|SECRET|KEY)[A-Z_]*"
)
_TEMPLATE = (
    r"(?i)your|\$[{(]|%\(|\{\{|[<{\[][\w.-]*[>}\]]|^[<{\[].*[>}\]]$|'[,:+]|\*{3}"
    r"|^%(?:3C|5B|7B).*%(?:3E|5D|7D)$|^(?:%2A)+$"
)
_STAND_IN = (
    r"(?i)[*x#?.…•_-]+|x-oauth-basic|:?(?:(?:my|the|some|db|user|app|personal|access|deploy)[_-]?)*"
    r"(?:pass(?:word|wd)?|pwd?|p|secret|token|key|api[_-]?key|bar|test|changeme)(?:[_-]here)?"
)

_SHORTEST_RUN = b"x" * 20
_RUN_CHARACTERS = bytes(byte for byte in range(128) if chr(byte).isalnum()) + b"_-.+/~"
_AS_RUNS = bytes(ord("x" if byte in _RUN_CHARACTERS else " ") for byte in range(256))
_AS_WORDS = bytes.maketrans(b"_-.+/~", b" " * 6)
_IN_HASH_OR_UUID = "0123456789abcdefABCDEF-."
_MOST_PASSES = 8
_LONGEST_SECRET = 8_000


class Secret(NamedTuple):
    start: int
    end: int
    # A description that includes the article, such as "a GitHub token".
    kind: str


def find(text: str) -> list[Secret]:
    """Return the secrets in a text, in order and without overlaps.

    A key is also found if all of it was put in lower case, as a tag is.
    """
    found: list[Secret] = []
    if "@" in text and ("://" in text or ":\\/" in text):
        found += _passwords(text)
    if len(text) >= len(_SHORTEST_RUN) and not _is_hash(text):
        # Encode one byte per character, so that offsets in `runs` match those in `text`.
        runs = text.encode("ascii", "replace").translate(_AS_RUNS)
        if _SHORTEST_RUN in runs:
            found += _keys(text, runs + b" ")
            if "PRIVATE KEY" in text:
                found += _private_keys(text)
    return _without_overlaps(found) if found else found


def masked(text: str, mask: str = MASK) -> str:
    """Return the text with each secret replaced by `mask`. The result has no secret."""
    # Masking can reveal a secret, as by bringing a key nearer to its keyword.
    passes = 0
    while (found := find(text)) and (changed := _replaced(text, found, mask)) != text:
        passes += 1
        if passes > _MOST_PASSES:
            return mask
        text = changed
    return text


def safe_end(text: str, end: int) -> int:
    """Return the last place up to `end` at which a cut leaves no unrecognized part of a secret."""
    if found := [one for one in find(text[: end + _LONGEST_SECRET]) if one.start < end]:
        whole = find(text[:end])
        return next((one.start for one in found if one not in whole), end)
    return end


def masked_after(lead: str, text: str) -> str:
    """Like `masked`, for a text whose secret only a name or title before it may identify."""
    lead = f"{masked(lead)[-_LEAD_IN:]} "
    both = masked(lead + text)
    return both[len(lead) :] if both.startswith(lead) else masked(text)


def may_end_in_one(text: str) -> bool:
    """Whether a truncated text may end with the start of a secret."""
    word = text.rpartition(" ")[2]
    if len(word) >= len(_SHORTEST_RUN) or "://" in word:
        return True
    if text.rfind("-----BEGIN") > text.rfind("-----END"):
        return True
    from lorepath.base.key_formats import has_prefix

    return has_prefix(word)


def _replaced(text: str, found: list[Secret], mask: str) -> str:
    parts = []
    end = 0
    for secret in found:
        parts += [text[end : secret.start], mask]
        end = secret.end
    return "".join([*parts, text[end:]])


def _is_hash(run: str) -> bool:
    """Whether this is a hash, a UUID or a number."""
    # Only Firecrawl's keys have the same characters, perhaps after an escape.
    return not run.lstrip(_IN_HASH_OR_UUID) and "fc-" not in run[:7]


def _keys(text: str, runs: bytes) -> Iterator[Secret]:
    starts: list[int] = []
    end = 0
    while (start := runs.find(_SHORTEST_RUN, end)) >= 0:
        end = runs.index(b" ", start)
        run, previous = text[start:end], text[start - 1] if start else " "
        # A hash is not a key, unless it is the value of a cookie.
        if _is_hash(run) and previous != "=":
            continue
        yield from _after_keyword(text, start, run.rstrip("."))
        if previous in "\\%[;" and (escape := re.compile(_ESCAPE).match(text, start - 1)):
            starts.append(escape.end())
            yield from _after_keyword(text, escape.end(), text[escape.end() : end].rstrip("."))
        for word in run.encode().translate(_AS_WORDS).split(b" "):
            starts.append(start)
            start += len(word) + 1
    if starts:
        from lorepath.base import key_formats

        for key in map(Secret._make, key_formats.keys(text, sorted(starts))):
            if not _is_in_base64(text, key) and not re.search(
                _PLACEHOLDER, text[key.start : key.end]
            ):
                yield key


def _is_in_base64(text: str, key: Secret) -> bool:
    """Whether a match is a chance one in encoded data: after a `+` or `/`, or a line's end."""
    if not re.fullmatch("[A-Za-z0-9+/=]+", text[key.start : key.end]):
        return False
    before, after = text[max(0, key.start - 80) : key.start], text[key.end : key.end + 60]
    if before.endswith(("+", "/")):
        return bool(re.search("[A-Za-z0-9+/]{60}", before[-60:] + after))
    return bool(re.search(r"(?m)^(?:[A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{76})\r?\n\Z", before)) and (
        after.startswith(("+", "/")) or key.end - key.start in (64, 76)
    )


def _after_keyword(text: str, start: int, run: str) -> Iterator[Secret]:
    for kind, (words, length) in _AFTER_KEYWORD.items():
        if len(run) != length or re.search(f"{_PLACEHOLDER}|[_.-]", run) or run.count("/") > 4:
            continue
        # Unlike a hash or a path, a key switches often between upper and lower case.
        is_random = len(re.findall("[A-Z][^A-Za-z]*[a-z]", run)) > 3 and not re.search(
            "(?:[A-Z]?[a-z]{4,}.*){4}", run
        )
        if is_random and re.search(words, text[max(0, start - _LEAD_IN) : start]):
            yield Secret(start, start + length, kind)


def _private_keys(text: str) -> Iterator[Secret]:
    for block in re.finditer(_PRIVATE_KEY, text):
        if re.search("(?![0-9a-f]{40}\\b)\\b[A-Za-z0-9+/]{32}", block[0]):
            yield Secret(*block.span(), "a private key")


def _passwords(text: str) -> Iterator[Secret]:
    for url in re.finditer(_URL, text):
        user, rest = url.groups()
        at = re.search(_HOST, rest) or re.search(_NO_HOST, rest)
        # Only a web address has a path with an `@` after its port.
        is_database = bool(re.search(_DATABASE, text[max(0, url.start() - 30) : url.start()]))
        if not at or not _is_password(user, rest[: at.start()], rest[at.end() :], is_database):
            continue
        # A password with both `@` and `/` seems to end early, at a bare word for a host.
        if re.match(r"[^.:/?#]*+[/?#,;']", rest[at.end() :]):
            at = re.compile(_SURE_HOST).search(rest, at.start()) or at
        yield Secret(url.start("rest"), url.start("rest") + at.start(), "a URL's password")


def _is_password(user: str, password: str, host: str, is_database: bool) -> bool:
    """Whether `user:password@host` is that, and not a port, a path, a tag or a placeholder."""
    if (
        is_database
        and user != "localhost"
        and re.fullmatch(r"[^\s,;'&=?]*[/#]\w*[A-Z]\w*", password)
    ):
        return not re.search(_PLACEHOLDER, password) and not re.search(_TEMPLATE + r"|\$", password)
    if password in ("", user) or re.match(_PORT, password) or re.match(_REVISION, host):
        return False
    if re.search("[/?#]", password):
        is_path = re.fullmatch(r"[a-z_./:-]*/|[a-z_.:-]*/[a-z_./:-]*|/(?:[\w.-]*/){2}.*", password)
        follows_host = ("." in user or user == "localhost") and password.islower()
        if is_path or follows_host or "@" in user or re.fullmatch("[A-Z]", user):
            return False
    return not (
        re.search(_PLACEHOLDER, password)
        or re.search(_TEMPLATE, password)
        or re.fullmatch(_VARIABLE, password)
        or re.fullmatch(_STAND_IN, password)
    )


def _without_overlaps(found: list[Secret]) -> list[Secret]:
    kept: list[Secret] = []
    for secret in sorted(found, key=lambda secret: (secret.start, -secret.end)):
        if not kept or secret.start >= kept[-1].end:
            kept.append(secret)
        elif secret.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=secret.end)
    return kept

"""The things that two texts can overlap in: files, names in the code, issues and error codes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lorepath.base.folding import UNSPACED
from lorepath.base.patterns import regex
from lorepath.base.text import remembering
from lorepath.domain.issues import NOT_CODES
from lorepath.search.implied.everyday import is_everyday
from lorepath.search.indexing.other_names import RECORD_NUMBER, number_form

LONGEST_CHUNK = 500
# Two paths are the same file if this many segments at their ends agree, or all that one has.
_SEGMENTS_COMPARED = 3

_URL = regex(r"(?<![a-z])[a-z]+://.*|[\w.+-]+@[\w-]+\.[\w.]+")
# The address of an issue or a pull request.
_TRACKER = regex(
    r"://[^/]+/(?:\S*/(?:issues|pull|merge_requests)/(\d+)|browse/([A-Z][A-Z0-9]+-\d+))(?!\w)"
)
# A folder may be in brackets or parentheses, as in Next.js.
_PATH = regex(r"(?:[\w.@+~/\\-]|(?<=/)[\[(][\w.\[\]-]{1,60}[\])](?=/))+")
_FILE_NAME = regex(
    r"[\w.@+-]*[^\W_]_*\.(?:adoc|bash|bat|c|cc|cfg|cjs|clj|cmake|conf|cpp|cs|csproj|css|csv|dart|ex"
    r"|exs|go|gradle|graphql|h|hcl|hpp|hs|html|ini|ipynb|java|js|json|jsonl|jsx|kt|kts|lock|lua|md"
    r"|mdx|mjs|nix|pdf|php|pl|prisma|properties|proto|ps1|py|pyi|rb|rs|rst|scala|scss|sh|sql|svelte"
    r"|swift|tf|toml|ts|tsx|txt|vue|xlsx|xml|yaml|yml|zig)"
    r"|Dockerfile(?:\.[a-z]+)?|Makefile|Gemfile|Jenkinsfile|go\.mod|\.env\.\w+"
)
# Most folders have one of these, so only a path says which is meant.
_IN_ANY_FOLDER = regex(r"(?i)(?:index|__init__|mod|lib|page|route|layout|readme|skill)\.\w+")
_LIBRARY_OR_HOST = regex(
    r"(?:node|next|nuxt|vue|react|express|three|(?!App)[A-Z][a-z0-9]+)\.js"
    r"|www\..*|docs\.rs|(?:\w+\.)+obsidian\.md"
)

_ISSUE = regex(
    r"(?<![\w&#/])(?i:issue|pr|gh)?"
    r"((?:[\w.-]+/[\w.-]+)?#(?!(\d)\2\2\b)[1-9]\d{1,4})(?!\w|[.,]\d)"
)
_SPELLED_OUT_ISSUE = regex(r"\b([Ii]ssue|PR) (?=\d{2,5}\b)")
_NUMBERED = regex(rf"(?<![\w-]){RECORD_NUMBER.pattern}(?!\w|[.-]\d)")
_ERROR_CODE = regex(
    r"(?<![\w#-])(?:CVE-\d{4}-\d+|0x[0-9A-Fa-f]{8}|(?P<prefix>[A-Z]{1,4})\d{3,5}|\d\dP\d\d"
    r"|SIG(?:ABRT|BUS|FPE|ILL|PIPE|SEGV)|E(?:ACCES|ADDR[A-Z]+|AGAIN|BUSY|CONN[A-Z]+|EXIST|INVAL"
    r"|ISDIR|MFILE|NOENT|NOMEM|NOSPC|NOT(?:DIR|EMPTY|FOUND)|PERM|PIPE|RESOLVE|ROFS|TIMEDOUT|XDEV"
    r"|[A-Z]+UNREACH))(?![\w-])"
)

_IDENTIFIER = regex(r"(?<![\w%])([A-Za-z_][A-Za-z0-9_]{3,63})(?!\w)(\(\))?")
_LOCALE = regex(r"[a-z]{2}_[A-Z]{2}")
_SNAKE_CASE = regex(r"[A-Za-z0-9]_+[A-Za-z]")
_CAMEL_CASE = regex(
    r"_*(?:[a-z]{2,}\d*(?:[A-Z]+[a-z]+\d*)+[A-Z]*|[A-Z]+[a-z]{2,}\d*(?:[A-Z]+[a-z]+\d*)+[A-Z]*"
    r"|[A-Z]{2,}[A-Z][a-z]{3,})"
)
# These look like identifiers, but are product names, or are found in any program.
_NOT_IDENTIFIERS = frozenset(
    """AssertionError AttributeError CloudFront CloudWatch DevOps DevTools FaceTime GitHub GitLab
    GitOps HashiCorp ImportError IndexError JavaScript JetBrains KeyError LinkedIn MacBook NumPy
    OpenTelemetry PayPal PlayStation PowerPoint PowerShell RuntimeError SharePoint SoundCloud TikTok
    TypeError TypeScript ValueError VSCode WebAssembly WebSocket WhatsApp WordPress YouTube
    BigQuery CircleCI DataDog DigitalOcean HuggingFace LangChain OpenSearch PagerDuty PascalCase
    PyCharm PyTorch SendGrid SQLite TensorFlow camelCase node_modules snake_case
    created_at createdAt updated_at updatedAt toString""".split()  # noqa: SIM905
)


class Thing(NamedTuple):
    # What every spelling of it has in common. For a file, that is its name without its folders.
    name: str
    folders: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "/".join([*self.folders, self.name])

    def is_same(self, other: "Thing") -> bool:
        pairs = zip(reversed(self.folders), reversed(other.folders), strict=False)
        return self.name == other.name and all(mine == theirs for mine, theirs in pairs)

    @property
    def needle(self) -> str:
        """A string that is in every spelling of it. It is empty for a file such as `#a.py#`."""
        number = RECORD_NUMBER.fullmatch(self.name)
        return number[3] if number else self.name.rpartition("#")[2].strip()


def file(path: str) -> Thing | None:
    segments = [one for one in path.replace("\\", "/").split("/") if one.strip(".~")]
    if not segments:
        return None
    *folders, name = segments[-_SEGMENTS_COMPARED:]
    if not folders and _IN_ANY_FOLDER.fullmatch(name):
        return None
    return Thing(name, tuple(folders))


def set_apart(text: str) -> str:
    """Return a text of the same length in which splitting at white space isolates each thing.

    `issue 12` becomes `issue#12`. In a script without spaces, a character that touches a Latin name
    becomes a space.
    """
    if "ssue " in text or "PR " in text:
        text = _SPELLED_OUT_ISSUE.sub(r"\1#", text)
    return text if text.isascii() else _touching_a_name().sub(" ", text)


@cache
def _touching_a_name() -> re.Pattern[str]:
    unspaced = f"[{UNSPACED}\u3001\u3002\uff01-\uff1f]"
    return re.compile(rf"{unspaced}(?:(?=[A-Za-z0-9#`])|(?<=[A-Za-z0-9)`].))")


def in_text(text: str) -> Iterator[Thing]:
    for chunk in dict.fromkeys(set_apart(text).split()):
        yield from in_chunk(chunk)


def _in_chunk(chunk: str) -> tuple[Thing, ...]:
    """Return the things in a piece of text that has no white space."""
    if len(chunk) > LONGEST_CHUNK or (chunk.isalpha() and chunk[1:].islower()):
        return (Thing(chunk),) if _FILE_NAME.fullmatch(chunk[:LONGEST_CHUNK]) else ()
    tracked = _TRACKER.search(chunk)
    chunk = _URL.sub(" ", chunk)
    if tracked:
        chunk += f" {tracked[2] or '#' + tracked[1]}"
    found: list[Thing | None] = []
    for path in _PATH.findall(chunk):
        name = re.split(r"[/\\]", path.rstrip("."))[-1]
        if _FILE_NAME.fullmatch(name) and not _LIBRARY_OR_HOST.fullmatch(path.rstrip(".")):
            found.append(file(path.rstrip(".")))
            chunk = chunk.replace(path, " ")
    found += [Thing(issue[1]) for issue in _ISSUE.finditer(chunk)]
    for number in _NUMBERED.finditer(chunk):
        if number[1] not in NOT_CODES:
            found.append(Thing(number_form(number)))
    found += map(Thing, error_codes(chunk))
    found += [Thing(name) for name, call in _IDENTIFIER.findall(chunk) if _is_code(name, call)]
    return tuple(dict.fromkeys(filter(None, found)))


def error_codes(text: str) -> Iterator[str]:
    for code in _ERROR_CODE.finditer(text):
        if code["prefix"] not in NOT_CODES and not RECORD_NUMBER.fullmatch(code[0]):
            yield code[0]


def _is_code(name: str, call: str) -> bool:
    if name in _NOT_IDENTIFIERS or name.endswith("__") or _LOCALE.fullmatch(name):
        return False
    if _SNAKE_CASE.search(name) or _CAMEL_CASE.fullmatch(name):
        return True
    return bool(call) and not is_everyday(name.lower())


in_chunk = remembering(_in_chunk)

"""Finding the command that starts this Lorepath, and parsing and quoting command lines."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from lorepath.errors import ValidationError
from lorepath.settings import variable

_UV_CACHE_FOLDER = re.compile(r"(archive|environments|builds)-v\d+")
_PYTHON = re.compile(r"pyw?|python[\d.]*w?")
_REQUIREMENT = re.compile(r"lorepath[\[@=<>~!].*")
# The options of uv and pipx that are not followed by a value.
_OPTION_ALONE = re.compile(
    r"--|-[mnqUv]+|-[^-].+|--[\w-]+=.*"
    r"|--(?!.*-(?:package|extra|group)$)(?:no|all)-[\w-]+"
    r"|--(?:active|compile-bytecode|dev|exact|frozen|isolated|locked|managed-python|module"
    r"|native-tls|offline|preview|quiet|refresh|reinstall|system-site-packages|upgrade|verbose)"
)
_SHELL_OPERATORS = set("();<>|&")
_PLAIN_ON_WINDOWS = re.compile(r"[\w./:+=-]+")


class Call(NamedTuple):
    """A parsed command that runs Lorepath: the executable, and the arguments that Lorepath gets."""

    program: str
    arguments: list[str]

    @property
    def is_by_full_path(self) -> bool:
        """Whether it starts Lorepath as `own` does: by a full path, and without uv or pipx."""
        is_full = os.path.isabs(self.program) or PureWindowsPath(self.program).is_absolute()
        return is_full and _stem(self.program) not in ("uv", "uvx", "pipx")


def own() -> list[str]:
    """Return the argv prefix that starts this Lorepath installation from any folder.

    A symlink is not resolved, since it stays valid across upgrades.
    """
    script = shutil.which("lorepath", path=sysconfig.get_path("scripts"))
    if _stem(sys.argv[0]) == "lorepath":
        script = shutil.which(os.path.abspath(sys.argv[0])) or script
    words = [script] if script else [sys.executable, "-m", "lorepath"]
    if _is_in_uv_cache(Path(words[0])) or _is_in_uv_cache(Path(sys.prefix)):
        raise ValidationError(
            "This Lorepath runs from uvx's cache, which may be emptied at any time. Install it "
            "with `uv tool install` or `pipx install`, and run `lorepath setup` from there."
        )
    return words


def recognize(words: Sequence[object]) -> Call | None:
    """Parse an argv that runs Lorepath, directly or via Python, uv or pipx. Else return None."""
    texts = [word for word in words if isinstance(word, str)]
    if not texts or len(texts) < len(words):
        return None
    command = texts
    while launched := _launched(command):
        command = launched
    is_ours = _stem(command[0]) == "lorepath" or _REQUIREMENT.fullmatch(command[0])
    return Call(texts[0], command[1:]) if is_ours else None


def _launched(words: list[str]) -> list[str]:
    """Return the command or module that a launcher runs, with its arguments. Else return []."""
    program, rest = _stem(words[0]), words[1:]
    if _PYTHON.fullmatch(program):
        while rest and rest[0].startswith("-") and rest[0][:2] not in ("-m", "-c"):
            rest = rest[2:] if rest[0] in ("-W", "-X") else rest[1:]
        if rest and rest[0].startswith("-m"):
            return rest[1:] if rest[0] == "-m" else [rest[0][2:], *rest[1:]]
        return []
    rest = _after_options(rest)
    if program == "uv" and rest[:1] == ["tool"]:
        rest = _after_options(rest[1:])
    if program in ("uv", "pipx") and rest[:1] == ["run"]:
        return _after_options(rest[1:])
    return rest if program == "uvx" else []


def _after_options(words: list[str]) -> list[str]:
    while words and words[0].startswith("-"):
        words = words[1:] if _OPTION_ALONE.fullmatch(words[0]) else words[2:]
    return words


def split(line: str) -> list[str]:
    """Split a shell command into words. Return [] unless it is a single simple command."""
    reader = shlex.shlex(line.removeprefix("& "), posix=True, punctuation_chars=True)
    reader.whitespace_split, reader.commenters = True, ""
    if is_windows():
        reader.escape = ""
    try:
        words = list(reader)
    except ValueError:
        return []
    is_compound = "\n" in line or any(word and set(word) <= _SHELL_OPERATORS for word in words)
    return [] if is_compound else words


def join(words: Sequence[str], *, powershell: bool) -> str:
    """Quote and join `words` into a command line for this system's shell."""
    if not is_windows():
        return shlex.join(words)
    # Every Windows shell accepts forward slashes, and Git Bash requires them.
    line = " ".join(_quoted_on_windows(word.replace("\\", "/"), powershell) for word in words)
    return f"& {line}" if powershell and line.startswith(('"', "'")) else line


def is_windows() -> bool:
    return os.name == "nt"


def _quoted_on_windows(word: str, powershell: bool) -> str:
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    if powershell and ("$" in word or "`" in word):
        return "'" + word.replace("'", "''") + "'"
    return f'"{word}"'


def take(arguments: Sequence[str], option: str) -> tuple[str | None, list[str]]:
    """Return the value of `option` (None if absent), and the arguments without it."""
    value, others, words = None, [], iter(arguments)
    for word in words:
        if word == option:
            value = next(words, None)
        elif word.startswith(f"{option}="):
            value = word.partition("=")[2]
        else:
            others.append(word)
    return value, others


def _stem(program: str) -> str:
    return PureWindowsPath(program).name.lower().removesuffix(".exe")


def _is_in_uv_cache(path: Path) -> bool:
    real, cache = path.resolve(), variable("UV_CACHE_DIR")
    if cache and real.is_relative_to(Path(cache).resolve()):
        return True
    return any(_UV_CACHE_FOLDER.fullmatch(part) for part in real.parts)

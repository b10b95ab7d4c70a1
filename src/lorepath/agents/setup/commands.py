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
_LAUNCHER = re.compile(r"uvx?|pipx|py|python[\d.]*w?")
_SHELL_OPERATORS = set("();<>|&")
_PLAIN_ON_WINDOWS = re.compile(r"[\w./:+=-]+")


class Call(NamedTuple):
    """A parsed command that runs Lorepath: the executable, and the arguments that Lorepath gets."""

    program: str
    arguments: list[str]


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
    if _stem(texts[0]) == "lorepath":
        return Call(texts[0], texts[1:])
    if _LAUNCHER.fullmatch(_stem(texts[0])):
        for n, word in enumerate(texts[1:], 1):
            is_value = texts[n - 1] in ("--from", "--spec", "--with", "--directory", "--project")
            if re.fullmatch(r"lorepath([\[@=].*)?", word) and not is_value:
                return Call(texts[0], texts[n + 1 :])
    return None


def split(line: str) -> list[str]:
    """Split a shell command into words. Return [] unless it is a single simple command."""
    reader = shlex.shlex(line.removeprefix("& "), posix=True, punctuation_chars=True)
    reader.whitespace_split, reader.commenters = True, ""
    if os.name == "nt":
        reader.escape = ""
    try:
        words = list(reader)
    except ValueError:
        return []
    is_compound = "\n" in line or any(word and set(word) <= _SHELL_OPERATORS for word in words)
    return [] if is_compound else words


def join(words: Sequence[str], *, powershell: bool) -> str:
    """Quote and join `words` into a command line for this system's shell."""
    if os.name != "nt":
        return shlex.join(words)
    # Every Windows shell accepts forward slashes, and Git Bash requires them.
    slashed = [word.replace("\\", "/") for word in words]
    line = " ".join(word if _PLAIN_ON_WINDOWS.fullmatch(word) else f'"{word}"' for word in slashed)
    return f"& {line}" if powershell and line.startswith('"') else line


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

"""Reading a note-taking tool's config files to detect the tool and its excluded paths."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

LOGSEQ, DENDRON, OBSIDIAN, NOTION = "Logseq", "Dendron", "Obsidian", "Notion"
CLAUDE_CODE, SERENA = "Claude Code", "Serena"

_FILES = {LOGSEQ: "logseq/config.edn", DENDRON: "dendron.yml"}
_OBSIDIAN_FILE = ".obsidian/app.json"
_EDN_TEXT = r'"((?:[^"\\]|\\.)*)"'
_EDN_COMMENT = re.compile(rf"({_EDN_TEXT})|;.*")
# Logseq keeps backups of the notes in this folder.
_LOGSEQ_FOLDER = "logseq"


@dataclass
class ToolSettings:
    # The tool's name, and the text of its config file.
    dialect: str | None = None
    text: str = ""
    # Obsidian may share a folder with another tool.
    has_obsidian: bool = False
    # Patterns for the paths that the user has told the tool to leave out.
    excluded: list[re.Pattern[str]] = field(default_factory=list)
    # Problems found in config files, by path.
    troubles: dict[str, str] = field(default_factory=dict)

    def excludes(self, path: str) -> bool:
        return any(pattern.search(path) for pattern in self.excluded)

    def logseq_values(self, key: str) -> list[str]:
        """Return the string or strings that Logseq's `config.edn` has for a key."""
        code = _EDN_COMMENT.sub(r"\1", self.text)
        found = re.search(rf"{key}\s+({_EDN_TEXT}|\[(?:[\s,]*{_EDN_TEXT})*)", code)
        return re.findall(_EDN_TEXT, found[1]) if found else []


def read(vault: Path) -> ToolSettings:
    settings = ToolSettings(has_obsidian=(vault / _OBSIDIAN_FILE).parent.is_dir())
    # Check the parent too: the user may import only Logseq's or Dendron's notes subfolder.
    files = [(name, top / file) for top in (vault, vault.parent) for name, file in _FILES.items()]
    if found := next(((name, file) for name, file in files if file.is_file()), None):
        settings.dialect = found[0]
        settings.text = found[1].read_text(encoding="utf-8-sig", errors="replace")
    elif ".serena" in vault.parts:
        settings.dialect = SERENA
    elif ".claude" in vault.parts and vault.name == "memory":
        settings.dialect = CLAUDE_CODE
    elif settings.has_obsidian:
        settings.dialect = OBSIDIAN
    elif _has_memory_index(vault):
        settings.dialect = CLAUDE_CODE
    if settings.dialect == LOGSEQ:
        for path in (_LOGSEQ_FOLDER, *settings.logseq_values(":hidden")):
            settings.excluded.append(re.compile(rf"\A{re.escape(path.strip('/'))}(?:/|\Z)"))
    if (vault / _OBSIDIAN_FILE).is_file():
        _add_obsidian_filters(settings, vault / _OBSIDIAN_FILE)
    return settings


def _has_memory_index(vault: Path) -> bool:
    # Compare the name itself, since a file system may ignore case and `Memory.md` is any note.
    return any(file.name == "MEMORY.md" for file in vault.iterdir())


def _add_obsidian_filters(settings: ToolSettings, file: Path) -> None:
    """Add Obsidian's exclusion filters: path prefixes or `/regex/`, both case-insensitive."""
    try:
        filters = json.loads(file.read_bytes().strip() or "{}").get("userIgnoreFilters") or []
        filters = [text.strip() for text in filters]
    except (ValueError, AttributeError, TypeError, RecursionError):
        settings.troubles[_OBSIDIAN_FILE] = "can't be parsed, so its exclusions are ignored"
        return
    for text in filter(None, filters):
        is_pattern = len(text) > 2 and text[0] == text[-1] == "/"
        pattern = text[1:-1] if is_pattern else rf"\A{re.escape(text)}"
        try:
            settings.excluded.append(re.compile(pattern, re.IGNORECASE))
        except re.error as error:
            settings.troubles[_OBSIDIAN_FILE] = f"has an invalid filter, {text}, ignored ({error})"

"""Exporting a folder of notes that Obsidian opens as a vault: a file per memory, with wiki links.

Each note's last property is its checksum. A later export removes an obsolete note only if the
checksum still matches, so a note that the user has edited is kept.
"""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

from lorepath.algorithms.traversal.hops import relation
from lorepath.base import files, times
from lorepath.base.text import counted, is_word_character, one_line, printable
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Ref, Step
from lorepath.exchange.formats import obsidian
from lorepath.exchange.formats.selection import Selection
from lorepath.model import Progress
from lorepath.results import ExportReport
from lorepath.search import outlines
from lorepath.stores import rows
from lorepath.stores.protocol import NOW, Store

_NAME_BYTES = 120
_HASH_DIGITS = 10
_ARROWS = {"forward": "→", "back": "←", "none": "↔"}
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~=$%&!]")
_NOT_IN_LINK_TEXT = re.compile(r"[\[\]|<>`\\]")
_OPENER = re.compile(r"```|~~~|%%|<[!?]|<(?:pre|script|style|textarea)", re.IGNORECASE)
# YAML takes these for line breaks, or forbids them.
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_EXPORTED_NAME = re.compile(r".+ [0-9a-f]{10}\.md")
_END_OF_PROPERTIES = "\n---\n"
_CHECKSUM_LINE = re.compile(r'\nchecksum: "[0-9a-f]+"(?=\n---\n)')
_NAMED = 50


def write(selection: Selection, folder: Path, report: ExportReport, progress: Progress) -> None:
    folder.mkdir(mode=files.PRIVATE_FOLDER, parents=True, exist_ok=True)
    # Remove first: a case-insensitive file system sees a name that changed in case as the same.
    report.notes = _remove_stale(folder, _wanted_file_names(selection.store))
    _write_notes(selection, folder, report, progress)


def _wanted_file_names(store: Store) -> set[str]:
    names: set[str] = set()
    for keys in rows.key_batches(store):
        names.update(
            f"{_note_name(ref)}.md" for ref in store.refs(keys).values() if not ref.deleted
        )
    return names


def _write_notes(
    selection: Selection, folder: Path, report: ExportReport, progress: Progress
) -> None:
    store = selection.store
    total = selection.size()
    retagged = 0
    for memories in selection.live_batches():
        steps = store.steps([memory.key for memory in memories], None, None, NOW)
        steps = outlines.steps_in_order(store, [step for step in steps if selection.has(step.far)])
        others = store.refs({step.far for step in steps})
        link_lines: dict[int, list[str]] = defaultdict(list)
        for step in steps:
            link_lines[step.near].append(_link_line(step, others[step.far]))
        for memory in memories:
            with files.private_text_file(folder / f"{_note_name(memory)}.md") as out:
                out.write(_with_checksum(_note(memory, link_lines[memory.key])))
            retagged += _obsidian_tags(memory) != memory.tags
        report.memories += len(memories)
        report.relationships += sum(step.outgoing for step in steps)
        progress("Exporting", report.memories, total)
    if retagged:
        report.changes.append(
            f"{retagged:,} × tags respelled for Obsidian, with the originals in original_tags"
        )


def _obsidian_tags(memory: MemoryRecord) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(obsidian.tag, memory.tags)))


def _note_name(memory: MemoryRecord | Ref) -> str:
    """Return a note name that is safe as a file name and wiki link. A hash makes it unique."""
    title = unicodedata.normalize("NFC", memory.title[: 4 * _NAME_BYTES])
    plain = "".join(char if is_word_character(char) or char in "-_+,'()" else " " for char in title)
    words = " ".join(plain.split())
    short = words.encode()[:_NAME_BYTES].decode(errors="ignore").strip(" -")
    return f"{short or 'Untitled'} {stable_id(memory.id)[-_HASH_DIGITS:]}"


def _note(memory: MemoryRecord, link_lines: list[str]) -> str:
    tags = _obsidian_tags(memory)
    properties = {
        "id": memory.id,
        "type": memory.type,
        "project": memory.stated_project,
        "status": memory.status,
        "aliases": [one_line(memory.title, 500)],
        "summary": memory.summary,
        "tags": tags,
        "original_tags": memory.tags if tags != memory.tags else None,
        "importance": memory.importance,
        "created": times.to_iso(memory.created),
        "updated": times.to_iso(memory.updated),
        "context": memory.context or None,
    }
    front_matter = [
        f"{name}: {_yaml(value)}" for name, value in properties.items() if value is not None
    ]
    sections = [memory.content]
    if link_lines:
        links = "\n".join(["## Relationships", "", *link_lines])
        sections.insert(0 if _is_left_open(memory.content) else 1, links)
    head = ["---", *front_matter, "---", "", f"# {_escaped(memory.title)}"]
    return "\n\n".join(["\n".join(head), *sections]) + "\n"


def _is_left_open(content: str) -> bool:
    """Whether the content ends inside an unclosed code fence, comment or HTML block."""
    if not _OPENER.search(content):
        return False
    tokens = _block_parser().parse(f"{content}\n\n## Next")
    comment_marks = sum(token.content.count("%%") for token in tokens if token.type == "inline")
    return tokens[-1].type != "heading_close" or comment_marks % 2 == 1


@cache
def _block_parser() -> MarkdownIt:
    parser = MarkdownIt()
    parser.core.ruler.disable(["inline", "text_join"])
    return parser


def _yaml(value: object) -> str:
    """Serialize a value as YAML, using JSON syntax with a few more characters escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return _NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _link_line(step: Step, other: Ref) -> str:
    hop = relation(step)
    name = hop.type
    if hop.label:
        name += f" ({_escaped(hop.label)})"
    shown = _NOT_IN_LINK_TEXT.sub(" ", printable(one_line(other.title, 200))).strip()
    return f"- {name} {_ARROWS[hop.points]} [[{_note_name(other)}|{shown or 'Untitled'}]]"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(one_line(text, 1000)))


def _with_checksum(note: str) -> str:
    """Return the note with a checksum added to its front matter."""
    checksum = hashlib.blake2b(note.encode(), digest_size=8).hexdigest()
    return note.replace(_END_OF_PROPERTIES, f'\nchecksum: "{checksum}"{_END_OF_PROPERTIES}', 1)


def _remove_stale(folder: Path, wanted_names: set[str]) -> list[str]:
    """Delete unedited exported notes that are not in `wanted_names`. Return report lines."""
    removed = 0
    left = []
    for path in sorted(folder.iterdir()):
        if path.name in wanted_names or not _EXPORTED_NAME.fullmatch(path.name):
            continue
        if path.is_file() and _is_unedited(path.read_bytes().decode(errors="replace")):
            path.unlink()
            removed += 1
        else:
            left.append(path.name)

    lines = []
    if removed:
        lines.append(f"Removed {counted(removed, 'note')} of renamed, deleted or purged memories.")
    for name in left[:_NAMED]:
        lines.append(
            f"Left {name}: no memory has that note now, but it may have been edited. "
            "Delete it if it is stale."
        )
    if len(left) > _NAMED:
        lines.append(f"Left {len(left) - _NAMED:,} more such notes.")
    return lines


def _is_unedited(text: str) -> bool:
    without_checksum, found = _CHECKSUM_LINE.subn("", text, count=1)
    return bool(found) and _with_checksum(without_checksum) == text

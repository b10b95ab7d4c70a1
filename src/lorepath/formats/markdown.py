"""A folder of notes that Obsidian opens as a vault: one file for each memory, joined by wiki links."""

import json
import os
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from lorepath import times
from lorepath.formats import rows
from lorepath.model import ExportReport, Progress
from lorepath.paths.hops import relation
from lorepath.records import MemoryRecord, Ref, Step, stable_id
from lorepath.stores.protocol import NOW, Filter, Store
from lorepath.text import one_line, printable
from lorepath.vocabulary import TWO_WAY

_NAME_BYTES = 120
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~=$%&!]")


def write(store: Store, folder: Path, report: ExportReport, progress: Progress) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    total = store.count(Filter())
    for batch in rows.memory_batches(store):
        memories = [memory for memory in batch if memory.deleted is None]
        steps: dict[int, list[Step]] = defaultdict(list)
        for step in sorted(store.steps([memory.key for memory in memories], None, None, NOW)):
            steps[step.near].append(step)
            report.relationships += step.outgoing
        others = store.refs({step.far for own in steps.values() for step in own})
        for memory in memories:
            path = folder / f"{note_name(memory)}.md"
            with open(path, "w", encoding="utf-8", newline="\n", opener=open_private) as out:
                out.write(_note(memory, [_link(step, others[step.far]) for step in steps[memory.key]]))
        report.memories += len(memories)
        progress("Exporting", report.memories, total)


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def note_name(memory: MemoryRecord | Ref) -> str:
    """Safe on every file system and inside a wiki link. The hash keeps equal titles apart."""
    title = unicodedata.normalize("NFC", memory.title[: 4 * _NAME_BYTES])
    plain = "".join(c if unicodedata.category(c)[0] in "LNM" or c in "-_+,'()" else " " for c in title)
    short = " ".join(plain.split()).encode()[:_NAME_BYTES].decode(errors="ignore").strip(" -")
    return f"{short or 'Untitled'} {stable_id(memory.id)[-10:]}"


def _note(memory: MemoryRecord, links: list[str]) -> str:
    properties = {
        "id": memory.id,
        "type": memory.type,
        "aliases": [one_line(memory.title, 500)],
        "summary": memory.summary,
        "tags": ["-".join(tag.split()) for tag in memory.tags],
        "importance": memory.importance,
        "created": times.to_iso(memory.created),
        "updated": times.to_iso(memory.updated),
        "context": memory.context or None,
    }
    front = "".join(f"{name}: {_yaml(value)}\n" for name, value in properties.items() if value is not None)
    relationships = "\n## Relationships\n\n" + "".join(links) if links else ""
    return f"---\n{front}---\n\n# {_escaped(memory.title)}\n\n{memory.content}\n{relationships}"


def _yaml(value: object) -> str:
    """JSON is YAML too, once the characters that YAML takes for line breaks or forbids are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _link(step: Step, other: Ref) -> str:
    kind = relation(step).type
    arrow = "↔" if kind in TWO_WAY else "→" if step.outgoing or kind == "parent" else "←"
    label = f" ({_escaped(step.label)})" if step.label else ""
    shown = re.sub(r"[\[\]|<>`\\]", " ", printable(one_line(other.title, 200))).strip()
    return f"- {kind}{label} {arrow} [[{note_name(other)}|{shown or 'Untitled'}]]\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(one_line(text, 1000)))

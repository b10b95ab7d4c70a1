"""Both sides of a memory's sync conflicts, as the web page compares them."""

import json
from os.path import commonprefix
from typing import Any

from lorepath.base.text import masked_json
from lorepath.domain.memory import MemoryRecord
from lorepath.edits import conflicts
from lorepath.stores.protocol import Store

_LINES_AROUND = 2
_LONGEST_TEXT = 20_000


def choices(store: Store, memory: MemoryRecord) -> list[dict[str, Any]]:
    """Describe each choice. `authors` and each field's texts have the current side first."""
    return [
        {
            "version": one.loser.id,
            "authors": [one.winner.author, one.loser.author],
            "fields": {
                name.replace("_", " "): _differing(_text(getattr(memory, name)), _text(value))
                for name, value in one.fields.items()
            },
        }
        for one in conflicts.alternatives(store, memory)
    ]


def _text(value: object) -> str:
    shown = masked_json(value)
    return shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False, default=str)


def _differing(*texts: str) -> list[str]:
    """Return the texts without the distant lines that they share at their start and end."""
    sides = [text.split("\n") for text in texts]
    start = max(0, _shared(sides) - _LINES_AROUND)
    end = max(0, _shared([lines[start:][::-1] for lines in sides]) - _LINES_AROUND)
    kept = (
        "\n".join(["…"] * bool(start) + lines[start : len(lines) - end] + ["…"] * bool(end))
        for lines in sides
    )
    return [text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…" for text in kept]


def _shared(sides: list[list[str]]) -> int:
    return len(commonprefix(sides))  # noqa: RUF071 (lines, not paths)

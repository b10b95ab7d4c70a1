"""Importing a folder of notes, as a whole process."""

import random
import subprocess
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks import corpus
from benchmarks.measure import LOREPATH, once, promised, row, table

_NOTES = 10_000
_PARAGRAPHS = 6


def run(full: bool) -> None:
    table("A folder of notes, whole process", "ms", "Promise, ms", "Met")
    with tempfile.TemporaryDirectory() as folder:
        vault = Path(folder, "vault")
        write(vault)
        command = [LOREPATH, "import", vault, "--db", Path(folder, "store.db")]
        imported = partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
        first = once(imported)
        promised(f"{_NOTES:,} notes of 2 KB", first, 60_000)
        again = once(imported)
        promised("The same, unchanged", again, first / 10)
        (vault / "New.md").write_text("[[Note 1]]")
        row("With one more", once(imported), "", "")


def write(vault: Path) -> None:
    """Each has properties, a tag and seven links, of which one in eleven is to no note."""
    chance = random.Random(_NOTES)
    texts = (memory.content for memory in corpus.notes(_NOTES * _PARAGRAPHS))

    def link() -> str:
        return f"[[Note {chance.randrange(_NOTES * 11 // 10)}]]"

    for number in range(_NOTES):
        properties = f'---\ntags: [tag{number % 50}]\nup: "{link()}"\nrating: {number % 7}\n---\n'
        paragraphs = [f"{text}. See {link()}." for text in islice(texts, _PARAGRAPHS)]
        path = vault / f"Folder {number % 40}" / f"Note {number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(properties + "\n\n".join(paragraphs))

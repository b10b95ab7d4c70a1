"""Recall by meaning: embedding memories and questions, and going on without it when the model can't be had."""

import threading
import time
from functools import partial
from typing import TYPE_CHECKING

from lorepath.errors import LorepathError
from lorepath.model import Progress
from lorepath.records import MemoryRecord
from lorepath.stores.protocol import Change, Filter, Store
from lorepath.text import counted, one_line, printable, quoted

if TYPE_CHECKING:
    from lorepath.search.embedder import Embedder
    from lorepath.search.vectors import Likeness, VectorIndex

_PASSAGE, _STRIDE, _MOST_PASSAGES = 600, 480, 250
# How far the title and summary pull each passage's vector their way.
_HEADING = 0.3
_BATCH = 64
_RETRY_SECONDS = 60


class NoModel(LorepathError):
    """The model can't be loaded."""


def passages(content: str) -> list[str]:
    """Overlapping stretches that each fit the model. Text past the last of them is found by its words alone."""
    starts = range(0, max(1, len(content) - _PASSAGE + _STRIDE), _STRIDE)[:_MOST_PASSAGES]
    return [content[start : start + _PASSAGE] for start in starts]


class Meaning:
    """The model is loaded when it is first needed. Threads may share one."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._loading, self._updating = threading.Lock(), threading.Lock()
        self._loaded: Embedder | None = None
        self._failure, self._retry_at = "", 0.0
        self._index: VectorIndex | None = None

    def vectors_for(self, memory: MemoryRecord) -> dict[str, tuple[str, bytes]]:
        """None without a model: the memory is stored all the same, and recall says what it lacks."""
        try:
            return self._embedded([memory])
        except NoModel:
            return {}

    def refresh(self, store: Store, memory: MemoryRecord) -> None:
        if vectors := self.vectors_for(memory):
            store.write(partial(_plan_vectors, store, [memory], vectors))

    def fill(self, store: Store, progress: Progress) -> int:
        """Each batch is written as it is made, so a run that is stopped loses one batch at most."""
        self._embedder()
        with store.snapshot():
            keys = store.unembedded(self._model, 0, store.watermark())
        for start in range(0, len(keys), _BATCH):
            with store.snapshot():
                memories = list(store.memories(keys[start : start + _BATCH]).values())
            if memories:
                store.write(partial(_plan_vectors, store, memories, self._embedded(memories)))
            progress("Embedding", min(len(keys), start + _BATCH), len(keys))
        return len(keys)

    def compare(self, store: Store, question: str) -> "tuple[Likeness | None, str | None]":
        """How close each memory is to a question, and what the reader should know about that."""
        try:
            asked = self._embedder().embed([question])[0]
        except NoModel as error:
            return None, f"{error} These results are ranked by words and links alone."
        from lorepath.search.vectors import VectorIndex

        with self._updating:
            if self._index is None:
                self._index = VectorIndex(self._model, len(asked))
            self._index.update(store.vectors(self._index.stamp))
            likeness, missing = self._index.compare(asked), store.count(Filter()) - len(self._index)
        lacking = f"{counted(missing, 'memory', 'memories')} can't be found by meaning yet. Run `lorepath embed`."
        return likeness, lacking if missing > 0 else None

    def _embedded(self, memories: list[MemoryRecord]) -> dict[str, tuple[str, bytes]]:
        embedder = self._embedder()
        from lorepath.search.embedder import unit
        from lorepath.search.vectors import encode

        texts = [[f"{m.title}\n{m.summary or ''}", *passages(m.content or m.title)] for m in memories]
        rows, vectors = embedder.embed([text for own in texts for text in own]), {}
        for memory, own in zip(memories, texts, strict=True):
            vectors[memory.id] = self._model, encode(unit(rows[1 : len(own)] + _HEADING * rows[0]))
            rows = rows[len(own) :]
        return vectors

    def _embedder(self) -> "Embedder":
        with self._loading:
            if self._loaded is None and time.monotonic() >= self._retry_at:
                self._load()
            if self._loaded is None:
                raise NoModel(self._failure)
            return self._loaded

    def _load(self) -> None:
        try:
            from lorepath.search.embedder import Embedder

            self._loaded = Embedder(self._model)
        except ImportError as error:
            self._failure = f"Recall by meaning needs Lorepath's `semantic` extra, which is not installed ({error})."
        except Exception as error:  # noqa: BLE001 - the hub, the tokenizer and the runtime share no error class.
            cause = printable(one_line(str(error), 200))
            self._failure = f"The model {quoted(self._model)} can't be loaded ({cause}). Check LOREPATH_MODEL."
        self._retry_at = time.monotonic() + _RETRY_SECONDS


def _plan_vectors(
    store: Store, memories: list[MemoryRecord], vectors: dict[str, tuple[str, bytes]]
) -> tuple[Change, None]:
    """A memory that was edited while the model ran keeps the vectors that go with that edit."""
    stored = store.memories([memory.key for memory in memories])
    unchanged = [m.id for m in memories if m.key in stored and _text(stored[m.key]) == _text(m)]
    return Change(vectors={id: vectors[id] for id in unchanged}), None


def _text(memory: MemoryRecord) -> tuple[str, str | None, str]:
    return memory.title, memory.summary, memory.content

"""Semantic search: embedding memories and questions, with a fallback if there is no model."""

import threading
import time
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from lorepath.base.batches import batched
from lorepath.base.text import counted, one_line, printable, quoted
from lorepath.domain.memory import MemoryRecord
from lorepath.errors import LorepathError, how_to_install
from lorepath.model import Progress
from lorepath.stores.protocol import EVERY_MEMORY, Embedding, Store, WriteSet

if TYPE_CHECKING:
    from lorepath.search.meaning.embedder import Embedder, Matrix
    from lorepath.search.meaning.vectors import Similarities, VectorIndex

# Passage length, and the distance between the starts of consecutive passages, in characters.
_PASSAGE = 600
_STRIDE = 480
_MOST_PASSAGES = 250
# The weight of the title and summary in each passage's vector.
_HEADING_WEIGHT = 0.3
_BATCH = 64
_CLOSEST = 50
_RETRY_SECONDS = 60


class NoModel(LorepathError):
    """The model can't be loaded."""


class Comparison(NamedTuple):
    """Each memory's similarity to a question, and any note for the user."""

    similarities: "Similarities | None" = None
    note: str | None = None


def passages(content: str) -> list[str]:
    """Split content into overlapping passages. Text beyond `_MOST_PASSAGES` is not embedded."""
    overlap = _PASSAGE - _STRIDE
    starts = range(0, max(1, len(content) - overlap), _STRIDE)
    return [content[start : start + _PASSAGE] for start in starts[:_MOST_PASSAGES]]


class SemanticSearch:
    """A lazily loaded embedding model and one store's vector index. Thread-safe."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._embedder_lock = threading.Lock()
        self._loaded: Embedder | None = None
        self._failure = ""
        self._retry_at = 0.0
        self._index_lock = threading.Lock()
        self._index: VectorIndex | None = None
        self._indexed_store: object = None

    def vectors_for(self, memory: MemoryRecord) -> dict[str, Embedding]:
        """Embed one memory. Return {} if there is no model; recall then reports the gap."""
        try:
            return self._embedded([memory])
        except NoModel:
            return {}

    def refresh(self, store: Store, memory: MemoryRecord) -> None:
        """Store new vectors for a memory that has been edited."""
        if vectors := self.vectors_for(memory):
            store.write(partial(_plan_vectors, store, [memory], vectors))

    def fill(self, store: Store, progress: Progress) -> int:
        """Embed the memories that lack vectors, committing each batch. Return how many."""
        # A missing model is an error here even if there is nothing to embed.
        self._embedder()
        with store.snapshot():
            stored = store.vectors(since=0)
            embedded = {one.key for one in stored if one.data and one.model == self._model}
            keys = sorted(set(store.keys(EVERY_MEMORY)) - embedded)
        done = 0
        for batch in batched(keys, _BATCH):
            with store.snapshot():
                memories = list(store.memories(batch).values())
            if memories:
                store.write(partial(_plan_vectors, store, memories, self._embedded(memories)))
            done += len(batch)
            progress("Embedding", done, len(keys))
        return done

    def compare(self, store: Store, question: str) -> Comparison:
        try:
            (query_vector,) = self._embedder().embed([question])
        except NoModel as error:
            return Comparison(note=f"{error} These results are ranked by words and links alone.")
        similarities, missing = self._compared(store, query_vector)
        if missing <= 0:
            return Comparison(similarities)
        lacking = counted(missing, "memory", "memories")
        note = f"{lacking} can't be found by meaning yet. Run `lorepath embed`."
        return Comparison(similarities, note)

    def close_to(
        self, store: Store, memory: MemoryRecord, embedding: Embedding, least: float
    ) -> dict[int, float]:
        """Return the cosines, by key, of the memories closest to a new memory's first passage."""
        from lorepath.search.meaning.vectors import decode

        rows = decode(embedding.data).reshape(len(passages(memory.content)), -1)
        similarities, _ = self._compared(store, rows[0])
        return {key: similarities.best(key).cosine for key in similarities.closest(_CLOSEST, least)}

    def _compared(self, store: Store, query_vector: "Matrix") -> tuple["Similarities", int]:
        """Return the similarities to a vector, and the number of memories that have no vectors."""
        from lorepath.search.meaning.vectors import VectorIndex

        with self._index_lock:
            # An upgraded copy or a restored backup has different keys, so rebuild the index.
            this_store = (store, store.lineage())
            is_same_store = this_store == self._indexed_store
            if self._index is None or not is_same_store or self._index.stamp > store.watermark():
                self._index = VectorIndex(self._model, len(query_vector))
                self._indexed_store = this_store
            self._index.update(store.vectors(self._index.stamp))
            similarities = self._index.compare(query_vector)
            return similarities, store.count(EVERY_MEMORY) - len(self._index)

    def _embedded(self, memories: list[MemoryRecord]) -> dict[str, Embedding]:
        embedder = self._embedder()
        from lorepath.search.meaning.embedder import unit
        from lorepath.search.meaning.vectors import encode

        texts_by_id = {memory.id: _heading_and_passages(memory) for memory in memories}
        rows = embedder.embed([text for texts in texts_by_id.values() for text in texts])
        embeddings = {}
        start = 0
        for id, texts in texts_by_id.items():
            heading_row = rows[start]
            passage_rows = rows[start + 1 : start + len(texts)]
            blended = unit(passage_rows + _HEADING_WEIGHT * heading_row)
            embeddings[id] = Embedding(self._model, encode(blended))
            start += len(texts)
        return embeddings

    def _embedder(self) -> "Embedder":
        with self._embedder_lock:
            if self._loaded is None and time.monotonic() >= self._retry_at:
                self._load()
            if self._loaded is None:
                raise NoModel(self._failure)
            return self._loaded

    def _load(self) -> None:
        try:
            from lorepath.search.meaning.embedder import Embedder

            self._loaded = Embedder(self._model)
        except ImportError as error:
            self._failure = (
                "Recall by meaning needs Lorepath's `semantic` extra, which is not installed "
                f"({error}). {how_to_install('semantic')}"
            )
        except Exception as error:  # noqa: BLE001 - hub, tokenizer and runtime share no error class.
            cause = printable(one_line(str(error), 200))
            self._failure = (
                f"The model {quoted(self._model)} can't be loaded ({cause}). Check LOREPATH_MODEL."
            )
        self._retry_at = time.monotonic() + _RETRY_SECONDS


def _heading_and_passages(memory: MemoryRecord) -> list[str]:
    heading = f"{memory.title}\n{memory.summary or ''}"
    return [heading, *passages(memory.content or memory.title)]


def _plan_vectors(
    store: Store, memories: list[MemoryRecord], vectors: dict[str, Embedding]
) -> tuple[WriteSet, None]:
    """Plan the write of vectors, skipping any memory that was edited while the model ran."""
    stored = store.memories([memory.key for memory in memories])
    writes = WriteSet()
    for memory in memories:
        if memory.key in stored and _texts(stored[memory.key]) == _texts(memory):
            writes.vectors[memory.id] = vectors[memory.id]
    return writes, None


def _texts(memory: MemoryRecord) -> tuple[str, str | None, str]:
    return memory.title, memory.summary, memory.content

"""A sentence-embedding model on ONNX Runtime. Importing this module takes the `semantic` extra."""

import os
from collections.abc import Sequence

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

_MOST_TOKENS = 256
_BATCH = 16
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")


class Embedder:
    """Gives each text the mean of its token vectors, at length 1."""

    def __init__(self, model: str) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_file(_file(model, ["tokenizer.json"])).compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Idle threads would otherwise keep a core busy between an agent's calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(_file(model, _MODEL_FILES), options, ["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Matrix:
        tokens = list(map(self._tokens, texts))
        # Texts of like length go together, so that little of a batch is padding.
        order = sorted(range(len(texts)), key=lambda at: len(tokens[at]))
        batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        vectors: Matrix = np.concatenate([self._run([tokens[at] for at in batch]) for batch in batches])
        return vectors[np.argsort(order)]

    def _tokens(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(text, padding=None, truncation=None).ids
        return ids if len(ids) <= _MOST_TOKENS else [*ids[: _MOST_TOKENS - 1], ids[-1]]

    def _run(self, batch: list[list[int]]) -> Matrix:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        hidden = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        return unit((hidden * mask[:, :, None]).sum(axis=1) if hidden.ndim == 3 else hidden)


def unit(rows: Matrix) -> Matrix:
    scaled: Matrix = (rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)).astype(np.float32)
    return scaled


def _file(model: str, names: Sequence[str]) -> str:
    """The first of these files in a model's folder, in the hub's local cache, or else on the hub."""
    folder = os.path.expanduser(model)
    if os.path.isdir(folder) or os.path.isabs(folder) or model.startswith("."):
        for path in (os.path.join(folder, name) for name in names):
            if os.path.isfile(path):
                return path
        raise FileNotFoundError(f"{folder} has no {' or '.join(names)}")

    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(model, names[0])
    return cached if isinstance(cached, str) else str(huggingface_hub.hf_hub_download(model, names[0]))

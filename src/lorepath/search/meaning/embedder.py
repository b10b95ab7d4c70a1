"""A sentence-embedding model on ONNX Runtime. Importing this requires the `semantic` extra."""

import os
from collections.abc import Sequence

import numpy as np
import tokenizers
from numpy.typing import NDArray

from lorepath.base.batches import batched

Matrix = NDArray[np.float32]

_MOST_TOKENS = 256
_BATCH = 16
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_WEIGHTS_ENDINGS = ("_data", ".data")
_ERRORS_ONLY = 3
_NOT_FOUND = 404


class Embedder:
    """Embeds a text as the mean of its token vectors, normalized to length 1."""

    def __init__(self, model: str) -> None:
        # Turn off telemetry. ONNX Runtime reads its variable at import time, so set it first.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        self._tokenizer = tokenizers.Tokenizer.from_file(_file(model, ["tokenizer.json"])).compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _ERRORS_ONLY
        # Idle threads would otherwise keep a core busy between an agent's calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            _file(model, _MODEL_FILES), options, ["CPUExecutionProvider"]
        )
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Return a matrix with one embedding per text, in the order given."""
        tokens = list(map(self._tokens, texts))
        # Batch texts of similar length together, to minimize padding.
        order = sorted(range(len(texts)), key=lambda at: len(tokens[at]))
        shortest_first = (tokens[at] for at in order)
        vectors: Matrix = np.concatenate(list(map(self._run, batched(shortest_first, _BATCH))))
        return vectors[np.argsort(order)]

    def _tokens(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, padding=None, truncation=None).ids
        if len(ids) <= _MOST_TOKENS:
            return ids
        # The last token marks the end of the text, and the model expects it.
        return [*ids[: _MOST_TOKENS - 1], ids[-1]]

    def _run(self, batch: list[list[int]]) -> Matrix:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output, *_ = self._session.run(None, {name: given[name] for name in self._inputs})
        has_vector_per_token = output.ndim == 3
        if has_vector_per_token:
            output = (output * mask[:, :, None]).sum(axis=1)
        return unit(output)


def unit(rows: Matrix) -> Matrix:
    """Return the rows normalized to length 1."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
    scaled: Matrix = (rows / lengths).astype(np.float32)
    return scaled


def _file(model: str, names: Sequence[str]) -> str:
    """Return the path of the first of `names` in a local model folder, or from Hugging Face."""
    folder = os.path.expanduser(model)
    if not (os.path.isdir(folder) or os.path.isabs(folder) or model.startswith(".")):
        return _from_hub(model, names)
    for name in names:
        path = os.path.join(folder, name)
        if os.path.isfile(path):
            return path
    raise FileNotFoundError(f"{folder} has no {' or '.join(names)}")


def _from_hub(model: str, names: Sequence[str]) -> str:
    import huggingface_hub
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    def fetch(name: str) -> str | None:
        try:
            return str(huggingface_hub.hf_hub_download(model, name))
        except EntryNotFoundError as error:
            # A mirror's 404 may lack the hub's error header, and huggingface_hub then reports it
            # as a connection failure.
            reply = error if isinstance(error, HfHubHTTPError) else error.__cause__
            if isinstance(reply, HfHubHTTPError) and reply.response.status_code == _NOT_FOUND:
                return None
            raise

    for name in names:
        cached = huggingface_hub.try_to_load_from_cache(model, name)
        if isinstance(cached, str):
            return cached
    for name in names:
        # A large model's weights are in a second file. It is downloaded first, so that a cached
        # model is always complete.
        if name.endswith(".onnx"):
            for ending in _WEIGHTS_ENDINGS:
                fetch(name + ending)
        if path := fetch(name):
            return path
    raise FileNotFoundError(f"{model} has no {' or '.join(names)}")

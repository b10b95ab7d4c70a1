"""Embedding models as the hub holds them, served by a small hub of our own on loopback."""

import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from lorepath.settings import DEFAULT_MODEL
from tests.contract.building import python
from tests.running import spawn

pytestmark = pytest.mark.external


class Mirror(SimpleHTTPRequestHandler):
    """For a file that it lacks, it answers with a bare 404."""

    def end_headers(self):
        path = Path(self.translate_path(self.path))
        if path.is_file():
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(path.read_bytes()).hexdigest()}"')
        else:
            self.explain_absence()
        super().end_headers()

    def explain_absence(self):
        pass

    def log_message(self, *arguments):
        pass


class Hub(Mirror):
    def explain_absence(self):
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("X-Error-Code", "EntryNotFound")


def save_with_separate_weights(model, path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(path)
    setting = "session.optimized_model_external_initializers_file_name"
    options.add_session_config_entry(setting, f"{path.name}_data")
    onnxruntime.InferenceSession(model, options)


@pytest.mark.parametrize(
    ("server", "name", "separate_weights"),
    [(Hub, "model.onnx", False), (Hub, "onnx/model.onnx", True), (Mirror, "model.onnx", False)],
)
def test_a_model_loads_from_its_root_or_with_its_weights_apart(
    tmp_path, monkeypatch, server, name, separate_weights
):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    repository = tmp_path / "hub" / "us" / "model" / "resolve" / "main"
    (repository / name).parent.mkdir(parents=True)
    shutil.copyfile(hf_hub_download(DEFAULT_MODEL, "tokenizer.json"), repository / "tokenizer.json")
    save = save_with_separate_weights if separate_weights else shutil.copyfile
    save(hf_hub_download(DEFAULT_MODEL, "onnx/model.onnx"), repository / name)
    variables = {
        "LOREPATH_DB": str(tmp_path / "store.db"),
        "LOREPATH_SEMANTIC": "true",
        "LOREPATH_MODEL": "us/model",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "NO_PROXY": "127.0.0.1",
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(server, directory=tmp_path / "hub")) as hub:
        variables["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.server_port}"
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        spawn("add", "The mechanic replaced the brake pads.", **variables)
        hub.shutdown()
    # With the hub gone, it comes from the cache.
    page = json.loads(spawn("recall", "automobile servicing", "--json", **variables).stdout)
    assert (page["total_count"], page.get("note")) == (1, None)


WATCH_THE_IMPORT = """
import os, sys
os.environ.update(LOREPATH_SEMANTIC="true", ORT_DISABLE_TELEMETRY="0")
class Watcher:
    def find_spec(self, name, *others):
        if name == "onnxruntime":
            print(os.environ["ORT_DISABLE_TELEMETRY"])
sys.meta_path.insert(0, Watcher())
import lorepath
print(lorepath.open(sys.argv[1]).recall("anything").note)
"""


def test_the_runtimes_telemetry_is_off_before_it_is_imported(tmp_path):
    assert python(WATCH_THE_IMPORT, tmp_path / "store.db").communicate()[0] == "1\nNone\n"

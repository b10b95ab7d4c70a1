"""Editing a settings file changes what was asked for, and nothing else."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorepath.agents.setup import documents, jsonc, saving
from lorepath.errors import ValidationError

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\/*,}é\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/"), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text("ab/"), VALUES), VALUES, st.sampled_from([None, 2, "\t"]))
def test_any_member_can_be_added_replaced_and_removed(before, value, indent):
    text = json.dumps(before, indent=indent)
    added = jsonc.put(text, ["new"], value)
    assert json.loads(added) == before | {"new": value}
    assert jsonc.remove(added, ["new"]) == text
    for key in before:
        assert json.loads(jsonc.put(text, [key], value)) == before | {key: value}
        assert json.loads(jsonc.remove(text, [key])).keys() == before.keys() - {key}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{\n  "a": 1 // last\n}\n'),
        ("a.json", '\ufeff// top\r\n{\r\n\t"a": [1,], /* b */\r\n}'),
        ("a.json", "{\n  // nothing yet\n}"),
        ("a.json", '{"a": "http://x" /* "servers": {} */}'),
        ("a.json", '{\n  "servers": {\n    // none\n  }\n}'),
        ("a.toml", "# mine\nmodel = 'x' # kept\n"),
        ("a.toml", "[servers.other]\r\ncommand = 'x'\r\n"),
        ("a.toml", "[servers.other]\ncommand = 'x'\n\n# about b\n[b]\nc = 1\n"),
        ("a.toml", "[servers.one]\na = 1\n\n[b]\nc = 1\n\n[servers.two]\na = 2\n"),
        ("a.toml", "servers = {other = {command = 'x'}}\n"),
        ("a.toml", "servers.other.command = 'x'\nb = 1\n"),
    ],
)
def test_adding_and_removing_an_entry_keeps_the_rest(name, text):
    document = documents.parse(Path(name), text)
    before = document.get([], dict)
    document.put(["servers", "ours"], {"args": ["serve"]})
    servers = before.get("servers", {}) | {"ours": {"args": ["serve"]}}
    assert document.get([], dict) == before | {"servers": servers}
    remaining = iter(document.text)
    assert all(character in remaining for character in text)
    document.remove(["servers", "ours"])
    assert document.text == text


def test_a_removed_table_leaves_the_comment_above_the_next():
    text = "a = 1\n\n[s.ours]\nc = 1\n\n[s.ours.env]\nd = 1\n\n# about b\n[b]\nc = 1\n"
    document = documents.parse(Path("a.toml"), text)
    document.remove(["s", "ours"])
    assert document.text == "a = 1\n\n# about b\n[b]\nc = 1\n"


@pytest.mark.parametrize(
    "text", ["{", '{"a": 1 "b": 2}', "{a: 1}", '{"a": 1, "a": 2}', "{} x", "[]", "/*", "[" * 5000]
)
def test_malformed_json_is_refused(text):
    with pytest.raises(ValidationError):
        documents.parse(Path("a.json"), text)


@pytest.mark.parametrize("read", [None, "as it was read"])
def test_a_file_that_changed_meanwhile_is_not_replaced(tmp_path, read):
    path = tmp_path / "a.json"
    path.write_text("newer")
    with pytest.raises(ValidationError, match="meanwhile"):
        saving.replace(path, read, "ours")
    assert path.read_text() == "newer" and list(tmp_path.iterdir()) == [path]

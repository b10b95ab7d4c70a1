"""Our own parsers, fuzzed; and the limits, under a cap on memory and processor time."""

import json
import os
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lorepath
from lorepath.render.style import LEAN, MODEL
from lorepath.search.paging import cursor as cursors
from lorepath.server.mcp import arguments, tools
from lorepath.stores import target as targets
from tests.conftest import SOAK
from tests.contract.building import (
    chain,
    dump,
    import_data,
    jsonl,
    lines,
    load,
    memory,
    note,
    python,
)
from tests.contract.formats.test_formats import ENTITIES, EXPORT
from tests.contract.mirrors.test_tana import workspace

fuzz = settings(max_examples=2_000 if SOAK else 100)
SPICE = st.sampled_from(
    [
        *"\0\ud800\x1b\"'`\\%_*:()[]{}|-+#.@/ \n\u0301\u200b依ßİ",
        " OR ",
        " NEAR ",
        "2026-13-45",
        "in may",
    ]
)
TEXT = st.lists(SPICE | st.text(max_size=3), max_size=8).map("".join)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | TEXT
    | st.sampled_from(["a", "root", "9999-12-31T23:59-23:00"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)


def tana():
    export = workspace()
    export.field("root a", "Owner", "root b")
    export.tag("root a", export.supertag("tag"))
    export.docs["root a"] |= {"modifiedTs": "[1]"}
    return export.value()


FULL = {
    "tags": ["t"],
    "importance": 0.5,
    "summary": "s",
    "context": {"project_path": "/p"},
    "extra": {"tag_aliases": []},
}
SAMPLES = {
    "tana": [tana()],
    "memorygraph": [
        EXPORT
        | {"memories": [row | FULL | {"created_at": "2025-01-01"} for row in EXPORT["memories"]]}
    ],
    "reference": ENTITIES,
    "ours": [json.loads(line) for line in jsonl([memory("a", **FULL)], chain("ab")).splitlines()],
}


def places(value):
    for key in list(value if isinstance(value, dict) else range(len(value))):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("format", SAMPLES)
@fuzz
@given(data=st.data())
def test_a_mangled_file_is_imported_soundly_or_refused_whole(tmp_path_factory, format, data):
    rows = json.loads(json.dumps(SAMPLES[format]))
    for _ in range(data.draw(st.integers(1, 2))):
        parent, key = data.draw(st.sampled_from(list(places(rows))))
        parent[key] = data.draw(JSON)
    text = lines(rows)
    with lorepath.open(tmp_path_factory.mktemp("fuzz") / "store.db") as graph:
        try:
            import_data(graph, text[: data.draw(st.none() | st.none() | st.integers(0, len(text)))])
        except lorepath.ValidationError:
            assert graph.status().memories == 0
        else:
            assert graph.doctor().ok and graph.search().total_count == graph.status().memories
            json.loads(dump(graph, "json"))
            assert import_data(graph, dump(graph)).memories_added == 0


def test_any_text_can_be_searched_for_and_what_is_stored_is_found(graph):
    @fuzz
    @given(TEXT)
    def check(text):
        for tolerance in ("normal", "strict", "fuzzy"):
            graph.search(text, search_tolerance=tolerance, tags=[text], project_path=text)
        graph.recall(text)
        with suppress(lorepath.ValidationError):
            stored = note(graph, text, text, tags=[text])
            try:
                assert graph.get(stored.id).title == text.strip()
                assert graph.search(text, limit=1000).total_count or not any(map(str.isalnum, text))
            finally:
                graph.delete(stored.id)

    check()


def test_any_arguments_give_an_answer_or_one_of_our_errors(tmp_path):
    @settings(fuzz, max_examples=5 * fuzz.max_examples)
    @given(st.sampled_from(list(tools.TOOLS.values())), st.data())
    def check(tool, data):
        given = dict.fromkeys(tool.takes.get("required", ()), "a")
        given |= data.draw(
            st.dictionaries(st.sampled_from([*tool.takes["properties"], "id"]), JSON, max_size=2)
        )
        with suppress(lorepath.ValidationError):
            style = data.draw(st.sampled_from([MODEL, LEAN]))
            text, reply = tool.call(graph, arguments.read(given, tool.takes).arguments, style, None)
            assert (
                "\x1b" not in text
                and json.dumps(reply, allow_nan=False, ensure_ascii=False).encode()
            )
        with suppress(lorepath.ValidationError):
            graph.restore("a")

    with lorepath.open(tmp_path / "store.db") as graph:
        load(graph, [], chain(["a", "b", "root"]))
        check()


def test_a_well_formed_cursor_with_any_numbers_in_it_is_followed_or_refused(tmp_path, monkeypatch):
    numbers = st.integers(0, 9) | st.integers(0, 2**70)
    positions = st.lists(numbers | st.floats(-1e300, 1e300), max_size=4).map(tuple)

    @fuzz
    @given(
        st.builds(
            cursors.Cursor,
            numbers,
            numbers,
            positions,
            st.lists(numbers, max_size=4),
            st.frozensets(numbers),
        ),
        TEXT,
    )
    @example(cursors.Cursor(1, pinned=[0, 0, 0]), "")
    @example(cursors.Cursor(1, pinned=[2**60, 1, 1]), "")
    def check(cursor, noise):
        for ask, query in (
            (graph.search, "text"),
            (graph.search, None),
            (graph.recall, "text today"),
            (graph.history, "a"),
        ):
            for text in (cursors.encode(cursor, None), noise):
                with suppress(lorepath.ValidationError):
                    assert len(ask(query, cursor=text, limit=2).results) <= 2
        with suppress(lorepath.ValidationError):
            assert graph.recent(cursor=cursors.encode(cursor, None)).total_count <= 3

    monkeypatch.setattr(cursors, "_query_checksum", lambda query: b"same")
    with lorepath.open(tmp_path / "store.db") as graph:
        load(graph, [], chain("abc"))
        check()


@fuzz
@given(
    st.sampled_from(
        ["", "neo4j://", "falkordb://u:hunter2@", "bolt+s://u:hunter2", "falkordblite://"]
    ),
    TEXT,
)
def test_any_target_is_read_or_refused_without_showing_a_password(start, rest):
    try:
        shown = str(targets.parse(start + rest))
    except lorepath.ValidationError as error:
        shown = str(error)
    assert "hunter2" not in shown


AT_THE_LIMITS = """
import functools, lorepath, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
graph = lorepath.open(sys.argv[1])
def store(**fields): return graph.store(**{"type": "task", "title": "t", "content": "c"} | fields)
def filled(pattern, size): return (pattern * size)[: size - 1] + "x"
def nested(levels): return functools.reduce(lambda inner, _: {"a": inner}, range(levels), 1)
id = store().id
uses = [
    (500, lambda n: store(title="t" * n)),
    (2_000, lambda n: store(summary="s" * n)),
    (100, lambda n: store(tags=list(map(str, range(n))))),
    (100, lambda n: store(tags=["t" * n])),
    (65_536, lambda n: store(context={"a": "x" * (n - 8)})),
    (32, lambda n: store(context=nested(n))),
    (10_000, lambda n: graph.search(tags=list(map(str, range(n))))),
    (10_000, lambda n: graph.path(id, id, via=["causal"] * n)),
]
for pattern in ("a", "a.", "aB1", "a ", "'", "依", "e\\u0301", "+", "may "):
    uses.append((1_000_000, lambda n, p=pattern: store(content=filled(p, n))))
    uses.append((10_000, lambda n, p=pattern: graph.search(filled(p, n), search_tolerance="fuzzy")))
    uses.append((10_000, lambda n, p=pattern: graph.recall(filled(p, n))))
for limit, use in uses:
    use(limit)
    try:
        use(limit + 1)
    except lorepath.ValidationError as error:
        print(f"{limit:,}" in str(error))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX resource limits")
def test_each_limit_can_be_reached_under_a_cap_and_one_more_is_refused_by_name(tmp_path):
    assert python(AT_THE_LIMITS, tmp_path / "store.db").communicate()[0].split() == ["True"] * 35
    with open(tmp_path / "huge.json", "wb") as sparse:
        sparse.truncate(4 * 1024**3 + 1)
    with (
        lorepath.open(tmp_path / "store.db") as graph,
        pytest.raises(lorepath.ValidationError, match="4 GB"),
    ):
        graph.import_file(tmp_path / "huge.json")


@pytest.mark.parametrize(
    "text",
    ['{"docs": ' + "[" * 200_000, '{"memories": [' + '{"a":' * 200_000],
    ids=["tana", "memorygraph"],
)
def test_deep_nesting_in_a_file_is_refused(graph, text):
    with pytest.raises(lorepath.ValidationError):
        import_data(graph, text)

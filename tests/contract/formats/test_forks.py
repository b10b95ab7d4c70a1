"""The files that forks of the reference memory server write."""

import json

import pytest

import lorepath
from tests.conftest import shared
from tests.contract.building import counts, dump, import_data, lines, rows_of

KILN = {"name": "Kiln", "entityType": "tool", "observations": ["Hot"]}
GLAZE = {"name": "Glaze", "entityType": "material", "observations": ["Wet"]}
FIRED = {"from": "Glaze", "to": "Kiln", "relationType": "fired_in"}
TYPED = [KILN | {"type": "entity"}, GLAZE | {"type": "entity"}, FIRED | {"type": "relation"}]
DOCUMENT = {"entities": [KILN, GLAZE], "relations": [FIRED]}


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("marker-line.jsonl", 1),
        ("one-document.json", 0),
        ("refused-other-keys.jsonl", 0),
        ("stray-line.jsonl", 1),
        ("times.jsonl", 0),
    ],
)
def test_each_look_alike_comes_in_whole(graph, name, left_out):
    report = graph.import_file(shared(f"reference-server/fork-{name}"))
    assert counts(graph) == (2, 1, 0)
    assert sum(report.left_out.values()) == len(report.notes) == left_out


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(DOCUMENT),
        json.dumps({"version": 2, "graph": DOCUMENT}, indent=1),
        json.dumps(TYPED, indent=1),
        "".join(map(json.dumps, TYPED)),
        "\n".join(json.dumps(line, indent=1) for line in TYPED),
        lines([KILN, GLAZE, FIRED]),
        lines([{"entities": [KILN]}, *TYPED[1:]]),
        lines({"type": line["type"], "data": line} for line in TYPED),
        json.dumps(DOCUMENT).replace("entityType", "entity_type").replace("relationType", "type"),
        json.dumps(DOCUMENT | {"entities": {"Kiln": {"observations": "Hot"}, "Glaze": GLAZE}}),
        lines(TYPED).replace('["Hot"]', '[{"content": "Hot", "weight": 2}]'),
    ],
)
def test_every_entity_and_relation_that_is_plainly_there_is_taken(graph, text):
    report = import_data(graph, text)
    assert (counts(graph), report.left_out) == ((2, 1, 0), {})
    kiln = graph.get("Kiln")
    assert (kiln.content, kiln.relationships[0].type) == ("Hot", "FIRED_IN")


@pytest.mark.parametrize("name", ["note_aliases", "field_values", "children_in_order", "note_file"])
def test_a_property_with_a_name_of_ours_is_kept_apart(graph, name):
    import_data(graph, lines([TYPED[0] | {name: ["theirs"]}]))
    (kiln,) = rows_of(dump(graph))
    assert kiln["extra"][f"imported_{name}"] == ["theirs"] and name not in kiln["extra"]


def test_times_and_unknown_properties_are_kept(graph):
    given = [
        TYPED[0] | {"createdAt": "2025-05-08T08:00:00.000Z", "version": 3, "gone": True},
        TYPED[1] | {"created_at": 1_746_691_200_000, "updatedAt": "last week"},
        TYPED[2] | {"createdAt": "2025-06-01", "attributes": {"shelf": "top"}},
    ]
    import_data(graph, lines(given))
    kiln, glaze, fired = rows_of(dump(graph))
    assert kiln["created_at"] == glaze["created_at"] == "2025-05-08T08:00:00+00:00"
    assert (kiln["extra"]["version"], kiln["extra"]["imported_gone"]) == (3, True)
    assert glaze["extra"]["updatedAt"] == "last week"
    assert (fired["valid_from"][:10], fired["extra"]["attributes"]) == (
        "2025-06-01",
        {"shelf": "top"},
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            lines([*TYPED[:2], {"type": "relation", "a": 1, "b": 2}]),
            "line 3: a relation has no .*'a, b'",
        ),
        (lines([{"text": "one"}, {"text": "two"}]), "JSON Lines of a layout .* 'text'"),
        ('[{"text": "one"}]', "a list or several values"),
        ('{"docs": {"a": 1}}', "layout is not one"),
        (lines(TYPED)[:-20], "line 3: it is cut short"),
        (json.dumps(DOCUMENT)[:-20], "cut short"),
        (lines(TYPED) + "<<<<<<< HEAD\n", "line 4: it is not JSON"),
    ],
)
def test_a_layout_that_is_not_read_is_refused_with_its_true_cause(graph, text, cause):
    with pytest.raises(lorepath.ValidationError, match=cause) as refusal:
        import_data(graph, text)
    assert ("cut short" in str(refusal.value)) == ("cut short" in cause)
    assert "UTF-8" not in str(refusal.value) and counts(graph) == (0, 0, 0)


def test_a_changed_entity_type_replaces_its_tag(graph):
    import_data(graph, lines([KILN]))
    graph.update(graph.get("Kiln").id, tags=["tool", "ours"])
    import_data(graph, lines([KILN | {"entityType": "Oven"}]))
    assert set(graph.get("Kiln").tags) == {"oven", "ours"}

"""Files of the branch that people have edited, or that are damaged."""

import hashlib
import json
import re

import pytest

import lorepath
from lorepath.exchange.sync import files
from tests.contract.building import ids, load, memory, note
from tests.contract.sync.team import settle


def at_rest(*graphs):
    return [(one.sent, one.received, one.held_back) for one in settle(*graphs)] == [(0, 0, [])] * 4


def test_edits_by_hand_are_versions_by_their_authors_and_meet_other_edits(team, ada, bob):
    id = note(ada, "Pool", "It is 20.\nAsk first.", tags=["db"]).id
    settle(ada, bob)
    bob.update(id, append="Bob's line")
    path = files.path_of(id)
    team.edit_by_hand(path, lambda text: text.replace("is 20", "is 80"))
    assert ada.sync(pull=True).held_back == []

    def as_people_type(text):
        text = text.replace('title: "Pool"', "title: Pool size: 80").replace('["db"]', "[db, Ops]")
        return text.replace("\n", "\r\n")

    team.edit_by_hand(path, as_people_type, "Ivo")
    assert not any(one.conflicts or one.held_back for one in settle(bob, ada))
    found = ada.get(id)
    assert (found.title, found.tags) == ("Pool size: 80", ["db", "ops"])
    assert found.content == "It is 80.\nAsk first.\nBob's line"
    assert {one.author for one in bob.revisions(id)} == {"ada", "bob", "Hana", "Ivo"}
    assert ids(ada.changes(author="hana")) == [id] and at_rest(ada, bob)


def test_text_around_the_closing_comment_is_content(team, ada):
    id = note(ada, content="a tpyo").id
    ada.sync()
    team.edit_by_hand(files.path_of(id), lambda text: text.replace("tpyo\n", "typo") + "PS: more\n")
    assert ada.sync().held_back == [] and ada.get(id).content == "a typo\n\nPS: more"


@pytest.mark.parametrize("by_hand", [False, True])
def test_going_back_to_an_older_file_is_an_edit(team, ada, bob, by_hand):
    id = note(ada, content="good").id
    path = files.path_of(id)
    settle(ada, bob)
    older = team.git("show", f"lorepath:{path}")
    if by_hand:
        team.edit_by_hand(path, lambda text: text.replace("good", "bad"))
    else:
        ada.update(id, content="bad")
    ada.sync(pull=by_hand)
    team.edit_by_hand(path, lambda text: older, "Ivo")
    settle(bob, ada)
    assert (bob.get(id).content, bob.get(id).author, bob.get(id).revision) == ("good", "Ivo", 3)


def with_checksum(change):
    def changed(text):
        body = change(text).removesuffix("\n").rpartition("\n")[0]
        return f"{body}\n{hashlib.blake2b(body.encode(), digest_size=4).hexdigest()} -->\n"

    return changed


def with_line(item):
    line = f"<!-- lorepath\n{json.dumps(item)}\n"
    return with_checksum(lambda text: text.replace("<!-- lorepath\n", line))


def with_extra(extra):
    line = f"\nextra: {json.dumps(extra)}\n---\n"
    return with_checksum(lambda text: text.replace("\n---\n", line, 1))


DAMAGE = {
    "cut short": lambda text: text[:100],
    "empty": lambda text: "",
    "a bad field by hand": lambda text: re.sub("importance: .*", "importance: high", text),
    "a huge time": with_extra({"revised_at": 2**70}),
    "a span outside its text": with_extra({"redacted_spans": [["t1", "title", 3, [[2, 9]]]]}),
    "a delta beyond its text": with_line(
        {"revision": {"updated_at": "2020-01-01", "content": [[0, 10**18]]}}
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_file_is_named_and_written_again_by_anyone(team, ada, bob, damage):
    load(ada, [memory("plain id", project=ada.projects().current)])
    good = note(ada).id
    ada.sync()
    team.edit_by_hand(files.path_of("plain id"), DAMAGE[damage])
    result = bob.sync()
    assert (ids(result.held_back), result.sent) == (["plain id"], 1)
    assert set(ids(bob.search())) == {"plain id", good}
    ada.sync()
    assert at_rest(ada, bob)


def test_odd_text_in_a_valid_file_stops_nothing(team, ada, bob):
    id, other = note(ada).id, note(ada).id
    settle(ada, bob)
    odd = with_line({"change": ["2025-01-01T00:00:00Z", "x", "linked", other, "\ud800"]})
    team.edit_by_hand(files.path_of(id), odd)
    bob.update(id, context={"files_involved": ["/x\0y"]})
    settle(bob, ada)
    assert at_rest(ada, bob)


def test_a_memory_that_no_store_could_read_is_held_back(ada):
    deep = json.loads("[" * 150 + "]" * 150)
    load(ada, [memory("deep", project=ada.projects().current, context={"a": deep})])
    result = ada.sync()
    assert (result.sent, ids(result.held_back)) == (0, ["deep"])


@pytest.mark.parametrize("format", ["1e999", "true", '"2"', "3"])
def test_a_manifest_of_no_known_format_is_refused(team, ada, format):
    note(ada)
    ada.sync()
    team.edit_by_hand(files.MANIFEST, lambda text: text.replace(": 2", f": {format}"))
    with pytest.raises(lorepath.ValidationError, match="newer" if format == "3" else "no valid"):
        ada.sync()


def test_an_export_whose_revisions_expand_too_far_is_refused(graph):
    tenfold = [{"updated_at": "2020-01-01", "content": [[0, 10**n]] * 10} for n in (6, 5, 4, 3)]
    with pytest.raises(lorepath.ValidationError, match="expands"):
        load(graph, [memory("small", content="y" * 1_000, revisions=tenfold)])

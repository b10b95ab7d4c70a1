"""Stores that an earlier release has synced carry on, once they are upgraded."""

import json

import pytest

import lorepath
from lorepath.graph.internal import for_client
from tests import backends
from tests.contract.building import dump
from tests.contract.sync.team import shared
from tests.releases import Release
from tests.repositories import git, repository

# Ada and Bob share some memories. Then each makes changes, and sends none of them.
WORK = """
import json, lorepath, sys
from lorepath.graph import for_client
from tests.contract.building import note

with (
    lorepath.open(sys.argv[1], project=sys.argv[2]) as ada,
    lorepath.open(sys.argv[3], project=sys.argv[4]) as bob,
):
    ada, bob = for_client(ada, None, "ada"), for_client(bob, None, "bob")
    ids = {
        title: note(ada, title, "one\\ntwo\\nthree").id
        for title in ("Plan", "Login", "Cache", "Caching", "Old", "Quiet")
    }
    ids |= {title: note(ada, title, "Say marlin twice").id for title in ("Pin", "Doomed")}
    ada.link(ids["Plan"], "DEPENDS_ON", ids["Login"], strength=0.2)
    ada.link(ids["Caching"], "REQUIRES", ids["Plan"])
    ada.sync()
    ada.update(ids["Login"], append="The word is swordfish")
    ada.sync(), bob.sync()
    bob.update(ids["Quiet"], append="four")
    bob.sync(), ada.sync()
    ada.redact(ids["Login"], text="swordfish")
    ada.update(ids["Caching"], content="For a week")
    ada.merge(ids["Cache"], [ids["Caching"]])
    ada.sync(), bob.sync()

    ada.update(ids["Plan"], content="ONE\\ntwo\\nthree")
    ada.link(ids["Plan"], "DEPENDS_ON", ids["Login"], strength=0.9)
    ada.delete(ids["Old"])
    note(ada, "Diary", "Only for me", tags=["private"])
    bob.update(ids["Plan"], content="one\\ntwo\\nTHREE")
    bob.update(ids["Login"], append="Bob was here")
    ada.redact(ids["Pin"], text="marlin")
    bob.update(ids["Pin"], append="marlin again")
    ada.purge(ids["Doomed"])
    ids["New"] = note(bob, "New").id
    print(json.dumps(ids))
"""
SYNC = """
import lorepath, sys
try:
    lorepath.open(sys.argv[1], project=sys.argv[2]).sync()
except lorepath.ValidationError as error:
    print(error)
"""


@pytest.mark.parametrize("first", ["ada", "bob"])
def test_unsent_edits_of_two_stores_meet_after_their_upgrades(tmp_path, backend, target, first):
    if backend == "falkordblite":
        backends.cypher(target, "MATCH (s:Lorepath) DELETE s")
    git(tmp_path, "clone", "--bare", repository(tmp_path / "first"), "shop.git")
    for name in ("ada", "bob"):
        git(tmp_path, "clone", (tmp_path / "shop.git").as_uri(), name)
    places = [target, tmp_path / "ada", tmp_path / "bob.db", tmp_path / "bob"]
    release = Release(3, tmp_path / "release")
    ids = json.loads(release.run(WORK, *places))

    with (
        lorepath.open(places[0], project=places[1]) as ada,
        lorepath.open(places[2], project=places[3]) as bob,
    ):
        ada, bob = for_client(ada, None, "ada"), for_client(bob, None, "bob")
        order = [ada, bob] if first == "ada" else [bob, ada]
        # Their consent was given before the upgrade, and still holds.
        results = [graph.sync(confirm=pytest.fail) for graph in (*order, order[0])]
        assert [(one.conflicts, one.held_back) for one in results] == [([], [])] * 3
        assert [(one.sent, one.received) for one in (ada.sync(), bob.sync())] == [(0, 0)] * 2
        assert shared(ada) == shared(bob)

        for graph in order:
            assert graph.get(ids["Plan"]).content == "ONE\ntwo\nTHREE"
            assert graph.get(ids["Login"]).content.endswith("The word is [redacted]\nBob was here")
            assert graph.revisions(ids["Quiet"]).total_count == 2
            assert "marlin" not in dump(graph) and "Doomed" not in dump(graph)
            assert graph.get(ids["New"]).title == "New"
            assert [hit.id for hit in graph.deleted() if hit.title == "Old"] == [ids["Old"]]
            links = {link.type: link for link in graph.get(ids["Plan"]).relationships}
            assert links["DEPENDS_ON"].strength == 0.9
            assert links["REQUIRES"].from_memory_id == ids["Cache"]
        assert bob.search("Diary").total_count == 0

        bob.restore(ids["Caching"])
        bob.sync(), ada.sync()
        assert ada.get(ids["Cache"]).content == "one\ntwo\nthree"
        assert [link.type for link in ada.get(ids["Caching"]).relationships] == ["REQUIRES"]
    assert "newer Lorepath" in release.run(SYNC, tmp_path / "old.db", tmp_path / "bob")

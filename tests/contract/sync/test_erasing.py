"""Redactions and purges reach every copy, and erase no more than their maker saw."""

import pytest

from lorepath.exchange.reconcile.redactions import hidden_in
from tests.contract.building import dump, ids, import_data, lines, note
from tests.contract.sync.team import settle


def assert_gone(text, team, *graphs):
    assert [text in one for one in (team.tip(), *map(dump, graphs))] == [False] * (len(graphs) + 1)


@pytest.mark.parametrize("first", ["ada", "bob"])
def test_both_halves_of_a_word_are_erased_also_from_an_unsent_edit(team, ada, bob, first):
    id = note(ada, "Login", "Use billing:hunter2 here", tags=["hunter2"]).id
    settle(ada, bob)
    ada.redact(id, "billing")
    ada.redact(id, "hunter2")
    bob.update(id, append="hunter2 again", summary="As billing")
    results = settle(*([ada, bob] if first == "ada" else [bob, ada]))
    assert bob.get(id).content == "Use [redacted]:[redacted] here\n[redacted] again"
    assert not any(result.conflicts or result.held_back for result in results)
    assert_gone("hunter2", team, ada, bob)
    assert_gone("billing", team, ada, bob)


def test_overlapping_redactions_by_two_people_both_hold(team, ada, bob):
    id = note(ada, content="a one-two-three b").id
    settle(ada, bob)
    ada.redact(id, "one-two")
    bob.redact(id, "two-three")
    settle(ada, bob)
    assert ada.get(id).content == "a [redacted] b" and ada.get(id).revision == 1


def test_text_that_is_written_again_after_its_redaction_stays(ada, bob):
    id = note(ada, content="ask Sam").id
    settle(ada, bob)
    ada.redact(id, "Sam")
    ada.update(id, append="Sam agreed")
    bob.update(id, importance=1)
    settle(bob, ada)
    assert bob.get(id).content == "ask [redacted]\nSam agreed"


def test_a_links_text_stays_erased_when_it_is_edited_or_copied_elsewhere(team, ada, bob):
    a, b, c = (note(ada, title).id for title in "abc")
    ada.link(a, "CAUSES", b, context="with swordfish")
    settle(ada, bob)
    ada.redact(a, "swordfish")
    bob.link(a, "CAUSES", b, strength=0.9)
    bob.merge(c, [a])
    settle(bob, ada)
    (link,) = ada.get(c).relationships
    assert (link.strength, link.context) == (0.9, "with [redacted]")
    assert_gone("swordfish", team, ada, bob)


@pytest.mark.parametrize("change", [{"tags": ["private"]}, {"project_path": "other"}])
def test_a_redaction_reaches_those_who_had_a_memory_that_is_withdrawn(team, ada, bob, change):
    id, other = note(ada, content="pin swordfish").id, note(ada).id
    ada.link(other, "CAUSES", id, context="swordfish too")
    settle(ada, bob)
    ada.update(id, **change)
    ada.sync()
    ada.redact(id, "swordfish")
    ada.sync()
    assert id in ids(bob.sync().erased)
    assert_gone("swordfish", team, ada, bob)


def test_an_older_export_brings_no_text_back_even_after_a_purge(graph):
    id, other = note(graph, content="pin swordfish").id, note(graph).id
    graph.link(id, "CAUSES", other, context="swordfish")
    graph.update(id, append="swordfish again")
    export = dump(graph)
    graph.redact(id, "swordfish")
    for _ in range(2):
        import_data(graph, export)
        assert "swordfish" not in dump(graph) and graph.get(id).revision == 2
        graph.purge(id)


@pytest.mark.parametrize("edited", ["Password: swordfish", "clean"])
def test_another_programs_export_of_an_unsent_version_is_redacted_too(ada, bob, edited):
    id = note(ada, content="pw swordfish end").id
    export = dump(ada, "json")
    ada.update(id, content=edited)
    settle(ada, bob)
    ada.redact(id, "swordfish")
    settle(ada, bob)
    import_data(bob, export)
    assert bob.get(id).content == "pw [redacted] end"


def test_text_from_a_tag_is_erased_in_the_letter_case_of_an_unsent_edit(team, ada, bob):
    id = note(ada, tags=["Marlin"]).id
    settle(ada, bob)
    bob.update(id, append="pw Marlin")
    ada.redact(id, "Marlin")
    settle(ada, bob)
    assert_gone("arlin", team, ada, bob)


def test_what_links_said_while_a_memory_was_private_is_not_sent(team, ada):
    a, b = note(ada).id, note(ada).id
    ada.link(a, "CAUSES", b)
    ada.sync()
    ada.update(b, tags=["private"])
    ada.link(a, "CAUSES", b, context="diary")
    ada.link(a, "CAUSES", b, context="clean")
    ada.unlink(id=ada.link(a, "SOLVES", b, context="diary").id)
    ada.share(b)
    ada.sync()
    assert "clean" in team.tip() and "diary" not in team.history()


def plan(description, updated="2025-01-01"):
    task = {"id": "bd-1", "title": "Fix", "description": description, "status": "open"}
    return lines([task | {"issue_type": "task", "created_at": "2025-01-01", "updated_at": updated}])


def test_a_plan_brings_no_text_back_and_is_held_back_where_that_is_unsure(graph):
    import_data(graph, plan("Log in with swordfish first."))
    graph.redact("bd-1", "swordfish")
    import_data(graph, plan("Log in with swordfish first."))
    import_data(graph, plan("Log in with swordfish first.\nThen rest.", "2025-02-01"))
    assert graph.get("bd-1").content == "Log in with [redacted] first.\nThen rest."
    report = import_data(graph, plan("Try (swordfish)", "2025-03-01"))
    assert "Held back 'bd-1'" in report.notes[0] and "swordfish" not in dump(graph)


def test_a_word_of_the_same_length_in_a_changed_line_is_not_taken_for_the_text(graph):
    import_data(graph, plan("pw hunter2 x"))
    graph.redact("bd-1", "hunter2")
    report = import_data(graph, plan("pw was changed x\nold: hunter2", "2025-03-01"))
    assert "Held back" in report.notes[0] and "hunter2" not in dump(graph)


@pytest.mark.parametrize("way_out", ["redact", "purge"])
def test_a_reworded_copy_with_no_common_version_is_held_back(team, ada, bob, way_out):
    import_data(ada, plan("pw hunter2 x"))
    ada.redact("bd-1", "hunter2")
    ada.sync()
    import_data(bob, plan('Reworded: use "hunter2".', "2025-03-01"))
    assert ids(bob.sync().held_back) == ["bd-1"] and "hunter2" not in team.tip()
    bob.redact("bd-1", "hunter2") if way_out == "redact" else bob.purge("bd-1")
    assert not any(result.held_back for result in settle(bob, ada))
    assert "[redacted]" in bob.get("bd-1").content
    assert_gone("hunter2", team, ada, bob)


def test_a_redaction_in_one_link_leaves_the_same_word_in_a_hubs_other_links(ada, bob):
    hub, a, b = (note(ada).id for _ in range(3))
    for id in (a, b):
        ada.link(hub, "CAUSES", id, context="ask Sam")
    settle(ada, bob)
    ada.redact(a, "Sam")
    settle(ada, bob)
    assert [one.context for one in bob.get(hub).relationships] == ["ask [redacted]", "ask Sam"]


def test_a_memory_is_held_back_until_its_author_has_applied_the_redaction(team, ada, bob):
    id = note(ada, content="Log in with swordfish first.").id
    import_data(bob, dump(ada))
    ada.redact(id, "swordfish")
    bob.update(id, content="Try (swordfish)")
    bob.sync()
    assert ids(ada.sync().held_back) == [id] and "swordfish" not in dump(ada)
    settle(bob, ada)
    assert ada.get(id).content == "Try ([redacted])"
    assert_gone("swordfish", team, ada, bob)


def test_a_tombstone_has_ids_and_the_project_and_takes_the_links_to_it_away(team, ada, bob):
    id = note(ada, "Doomed").id
    ada.link(note(ada).id, "CAUSES", id, context="Doomed too")
    settle(ada, bob)
    ada.purge(id)
    ada.sync()
    assert ids(bob.sync().erased) == [id]
    assert (bob.changes().results[0].author, bob.changes().results[0].action) == ("ada", "purged")
    assert_gone("Doomed", team, ada, bob)
    assert "project: " in team.tip() and "seen: " in team.tip()


@pytest.mark.parametrize("work", ["sent", "private", "once private", "restored", "link"])
def test_a_purge_only_deletes_what_its_maker_had_not_seen(ada, bob, work):
    id, other = note(ada).id, note(ada).id
    settle(ada, bob)
    if work == "sent":
        bob.update(id, append="his work")
    elif work == "link":
        bob.link(other, "CAUSES", id, context="his work")
    elif work == "restored":
        bob.delete(id)
        bob.restore(id)
    else:
        bob.update(id, tags=["private"], append="his work")
    if work == "once private":
        bob.update(id, tags=[], content="text")
        settle(bob, ada)
    bob.sync()
    ada.purge(id)
    ada.sync()
    result = bob.sync()
    assert (ids(result.conflicts), result.erased, ids(bob.deleted())) == ([id], [], [id])
    assert work == "restored" or "his work" in dump(bob)
    assert [(one.sent, one.received) for one in settle(ada, bob)] == [(0, 0)] * 4


def test_a_purge_leaves_another_projects_task_of_the_same_id(ada, bob):
    import_data(bob, plan("The team's"))
    bob.sync()
    import_data(ada, plan("Another project's"), project_path="other")
    ada.purge("bd-1")
    settle(ada, bob)
    assert ada.get("bd-1").content == "The team's"


def test_a_word_that_a_redaction_left_is_not_taken_for_the_erased_one():
    marked = "pin 1111 here\npin [redacted] here"
    assert hidden_in("pin 1111 here", marked, {18: 4}) == (set(), True)
    assert hidden_in("pin 1111 here\nmore\npin 2222 here", marked, {18: 4})[0] == {"2222"}

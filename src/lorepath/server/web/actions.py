"""The web page's write endpoints. Each calls the library, and returns a message and an undo."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lorepath.base import validate
from lorepath.base.text import counted, quoted, sentences
from lorepath.errors import ValidationError
from lorepath.graph import Graph
from lorepath.graph.internal import Internals, recording
from lorepath.graph.page import conflicts, links, past, review
from lorepath.model import NOTHING_TO_RELEASE, UNCHANGED, Memory, Relationship
from lorepath.results import Undone

Given = Mapping[str, Any]

_FIELDS = ("title", "content", "summary", "type", "tags", "importance", "status", "files")
_PROPERTIES = ("strength", "confidence", "context")


class Done(NamedTuple):
    said: str
    note: str | None = None
    # The request that undoes this write: an action's name under `action`, plus its arguments.
    undo: Given | None = None
    # Whether the library would refuse to undo it.
    is_final: bool = False


class Unconfirmed(ValidationError):
    """A warning. The page asks, and sends the action again with `is_confirmed`."""


Action = Callable[[Graph, Given], Done]


def _undoable(action: Action) -> Action:
    """Offer the library's undo of exactly an action's changes."""

    def act(graph: Graph, given: Given) -> Done:
        view, changes = recording(graph)
        done = action(view, given)
        if done.is_final or not changes:
            return done
        return done._replace(undo={"action": "undo", "changes": changes})

    return act


def _undo(graph: Graph, given: Given) -> Done:
    listed = given["changes"]
    if not isinstance(listed, list) or not listed:
        raise ValidationError("changes must be a list of the changes to undo.")
    changes = {validate.integer(at, "A change", 0, 2**62) for at in listed}
    view, made = recording(graph)
    internals = Internals(view)
    return _undone(
        internals.undo(internals.author, min(changes), only=changes), has_written=bool(made)
    )


def _undo_edit(graph: Graph, given: Given) -> Done:
    version = validate.sought(given["version"], "version")
    return _undone(past.undo_edit(graph, given["id"], version))._replace(said="Undid that edit.")


def _undone(result: Undone, *, has_written: bool = False) -> Done:
    reasons = sentences(*dict.fromkeys(change.reason for change in result.left))
    if not result.changes and not has_written:
        raise ValidationError(reasons or "There is no such change of yours to undo.")
    return Done("Undone in part." if reasons else "Undone.", reasons)


def _update(graph: Graph, given: Given) -> Done:
    fields = {name: given[name] for name in _FIELDS if name in given}
    expected = given.get("expected")
    if "title" in fields and "content" not in fields:
        old = graph.get(given["id"], include_relationships=False)
        # A memory that is only a title holds that as its text too.
        if old.content == old.title:
            fields["content"], expected = fields["title"], expected or old.updated_at
    was_in_conflict = conflicts.is_in_conflict(graph, given["id"])
    memory = graph.update(
        given["id"], **fields, project_path=given.get("project"), expected_updated_at=expected
    )
    if was_in_conflict and not conflicts.is_in_conflict(graph, memory.id):
        memory.note = sentences(memory.note, "That also settles its sync conflict.")
    return _edited("Saved", memory)


def _revert(graph: Graph, given: Given) -> Done:
    memory = Internals(graph).revert(given["id"], given["revision"], given.get("expected"))
    return _edited(f"Went back to revision {given['revision']} of", memory)


def _choose(graph: Graph, given: Given) -> Done:
    memory = conflicts.choose(graph, given["id"], given["version"], given.get("expected"))
    return _edited("Chose the other version of", memory)


def _edited(verb: str, memory: Memory) -> Done:
    if memory.note == UNCHANGED:
        return Done(UNCHANGED)
    freed = ", ".join(quoted(node.name) for node in memory.unblocked or ())
    note = sentences(memory.note, freed and f"Ready now: {freed}.")
    return Done(f"{verb} {quoted(memory.title)}.", note)


def _confirm(graph: Graph, given: Given) -> Done:
    memory = graph.update(given["id"], confirm=True, expected_updated_at=given.get("expected"))
    return Done(f"Confirmed {quoted(memory.title)}.", memory.note)


def _share(graph: Graph, given: Given) -> Done:
    memory = Internals(graph).share(given["id"], given.get("expected"))
    if memory.note == NOTHING_TO_RELEASE:
        return Done(NOTHING_TO_RELEASE)
    return Done(f"Shared {quoted(memory.title)} as it is now.", memory.note)


def _to_remove(graph: Graph, given: Given) -> list[str]:
    """Return the ids to delete or merge away, once the user knows of any that is on a cycle."""
    ids = validate.strings(given["ids"], "ids")
    if not given.get("is_confirmed") and (memory := links.first_on_a_cycle(graph, ids)):
        raise Unconfirmed(
            f"{quoted(memory.name)} is on a cycle, so this can't be fully undone: it would come "
            "back without a link of that cycle."
        )
    return ids


def _delete(graph: Graph, given: Given) -> Done:
    result = Internals(graph).delete(_to_remove(graph, given), given.get("expected", {}))
    return Done(f"Deleted {_named([node.name for node in result.memories])}.", result.note)


def _restore(graph: Graph, given: Given) -> Done:
    results = graph.restore_many(given["ids"])
    notes = [sentences(result.note, _refused(result.refused)) for result in results]
    said = f"Restored {_named([result.title for result in results])}."
    return Done(said, sentences(*dict.fromkeys(notes)))


def _merge(graph: Graph, given: Given) -> Done:
    result = graph.merge(given["into"], _to_remove(graph, given))
    said = f"Merged {_named([node.name for node in result.merged])} into {quoted(result.title)}."
    return Done(said, sentences(result.note, _refused(result.refused)))


def _link(graph: Graph, given: Given) -> Done:
    triple = given["source"], given["type"], given["target"]
    # `graph.link` would overwrite the existing link's properties with the form's.
    if links.exists(graph, *triple):
        raise ValidationError("These memories already have that link.")
    properties = {name: given[name] for name in _PROPERTIES if name in given}
    link = graph.link(*triple, **properties)
    return Done(f"Linked {_spelled(link)}.", link.note)


def _unlink(graph: Graph, given: Given) -> Done:
    link = graph.unlink(id=given["id"])
    is_final = links.ends_for_good(graph, link)
    note = "That can't be undone, since the link would close a cycle." if is_final else None
    return Done(f"Ended the link {_spelled(link)}.", note, is_final=is_final)


def _dismiss_link(graph: Graph, given: Given) -> Done:
    pair = {name: given[name] for name in ("source", "target")}
    is_dismissed = not given.get("again")
    Internals(graph).dismiss_link(*pair.values(), dismissed=is_dismissed)
    if not is_dismissed:
        return Done("It is suggested again.")
    undo = {"action": "dismiss_link", **pair, "again": True}
    return Done("Dismissed. That link won't be suggested again.", undo=undo)


def _redact(graph: Graph, given: Given) -> Done:
    result = graph.redact(given["id"], given.get("text"))
    if not result.memories and not result.relationships:
        return Done("Nothing was erased.", result.note)
    copies = f"These files may still have it: {', '.join(result.copies)}" if result.copies else None
    return Done(f"Erased it from {quoted(result.title)}, for good.", sentences(result.note, copies))


def _redact_and_delete(graph: Graph, given: Given) -> Done:
    # The deletion comes first, so that nothing is erased if a newer edit refuses it.
    deleted = _undoable(_delete)(graph, {**given, "ids": [given["id"]]})
    erased = _redact(graph, given)
    return Done(f"{erased.said} {deleted.said}", sentences(erased.note, deleted.note), deleted.undo)


def _keep(graph: Graph, given: Given) -> Done:
    is_kept = not given.get("again")
    review.keep(graph, given["ticket"], is_kept=is_kept)
    if not is_kept:
        return Done("It is back in the review.")
    return Done("Kept as it is.", undo={"action": "keep", "ticket": given["ticket"], "again": True})


def _keep_all_new(graph: Graph, given: Given) -> Done:
    before = review.keep_all_new(graph, given.get("project"), given["watermark"])
    if before > given["watermark"]:
        return Done("They are back in the review.")
    undo = {"action": "keep_all_new", "project": given.get("project"), "watermark": before}
    return Done("Kept all the new memories.", undo=undo)


def _named(titles: list[str]) -> str:
    return quoted(titles[0]) if len(titles) == 1 else counted(len(titles), "memory", "memories")


def _spelled(link: Relationship) -> str:
    return f"{quoted(link.from_title)} {link.type} {quoted(link.to_title)}"


def _refused(refused: list[Relationship]) -> str | None:
    if not refused:
        return None
    return f"Left out, as each would close a cycle: {'; '.join(map(_spelled, refused))}."


ACTIONS: dict[str, Action] = {
    "update": _undoable(_update),
    "revert": _undoable(_revert),
    "undo_edit": _undoable(_undo_edit),
    "choose": _undoable(_choose),
    "confirm": _undoable(_confirm),
    "share": _undoable(_share),
    "delete": _undoable(_delete),
    "restore": _undoable(_restore),
    "merge": _undoable(_merge),
    "link": _undoable(_link),
    "unlink": _undoable(_unlink),
    "dismiss_link": _dismiss_link,
    "undo": _undo,
    "redact": _redact,
    "redact_and_delete": _redact_and_delete,
    "keep": _keep,
    "keep_all_new": _keep_all_new,
}

"""Creating, editing and ending links (relationships)."""

from typing import Any, NamedTuple

from lorepath import limits
from lorepath.algorithms.cycles import guard, loops
from lorepath.base import times, validate
from lorepath.base.messages import Argument, Message
from lorepath.base.text import quoted, sentences
from lorepath.domain import vocabulary
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Event, LinkRecord, Ref
from lorepath.domain.vocabulary import PART_OF, RELATIONSHIP_TYPES, TWO_WAY
from lorepath.edits import link_copies, secrets, sharing
from lorepath.edits.editor import Editor
from lorepath.errors import NotFoundError, ValidationError
from lorepath.history import feed, link_versions
from lorepath.model import Relationship
from lorepath.search import names
from lorepath.settings import CycleRule
from lorepath.stores.link_types import imported_types, meta_for
from lorepath.stores.protocol import NOW, Store, WriteSet


class Triple(NamedTuple):
    """A link as the caller specifies it, with each endpoint given by id or title."""

    source: str
    type: str
    target: str


class Onward(NamedTuple):
    """An outgoing link of a new memory. `memory` is the target's id or title."""

    type: str
    memory: str


class NewLinks(NamedTuple):
    records: list[LinkRecord]
    shown: list[Relationship]
    events: list[Event]
    warning: str | None


class _Resolved(NamedTuple):
    source: Ref
    type: str
    target: Ref


def read_properties(*, strength: object, confidence: object, context: object) -> dict[str, Any]:
    """Validate a link's properties, and return those that are not None."""
    given: dict[str, Any] = {}
    if strength is not None:
        given["strength"] = validate.fraction(strength, "strength")
    if confidence is not None:
        given["confidence"] = validate.fraction(confidence, "confidence")
    if context is not None:
        text = validate.stored_text(context, "context", limits.LINK_CONTEXT, required=False)
        given["context"] = text or None
    return given


def read_onward(links: object) -> list[Onward]:
    """Validate the `links` argument of a new memory."""
    return [_onward(item) for item in validate.items(links, "links")]


def _onward(item: Any) -> Onward:
    match item:
        case {"type": type, "memory": memory, **others} if not others:
            pass
        case [type, memory]:
            pass
        case _:
            raise ValidationError(
                f"Each of links must have a type and a memory, and no more. Got {quoted(item)}."
            )
    return Onward(
        validate.sought(type, "A link's type"),
        validate.sought(names.text_of(memory), "A link's memory"),
    )


def from_new(editor: Editor, memory: MemoryRecord, links: list[Onward]) -> NewLinks:
    """Build a new memory's outgoing links. They can close only a loop across link types."""
    store = editor.store
    source = Ref(0, memory.id, memory.title, memory.type, memory.created, deleted=False)
    targets = names.resolve_all(store, [link.memory for link in links])
    types = [_known_type(store, link.type) for link in links]
    distinct = list(dict.fromkeys(zip(types, targets, strict=True)))
    warning = _warning(loops.through_new(store, source, distinct), editor.cycle_rule)
    made = NewLinks([], [], [], warning)
    projects = feed.projects_of(store, *(target.key for _, target in distinct))
    for (type, target), project in zip(distinct, projects, strict=True):
        record = _new(_Resolved(source, type, target), {})
        made.records.append(record)
        made.shown.append(Relationship.of(record, source.title, target.title))
        made.events.append(editor.signer.of_link("linked", record, [memory.project_key, project]))
    return made


def from_stored(editor: Editor, memory: MemoryRecord, links: list[Onward]) -> NewLinks:
    """Build those of a stored memory's outgoing links that it lacks. `shown` has them all."""
    store = editor.store
    source = store.refs([memory.key])[memory.key]._replace(title=memory.title)
    targets = names.resolve_all(store, [link.memory for link in links])
    missing, shown, warnings = [], [], []
    types = [_known_type(store, link.type) for link in links]
    for type, target in dict.fromkeys(zip(types, targets, strict=True)):
        wanted = _resolve(store, Triple(memory.id, type, target.id))
        if old := _current(store, wanted):
            titles = {source.id: source.title, target.id: target.title}
            shown.append(Relationship.of(old, titles[old.from_id], titles[old.to_id]))
        else:
            warnings.append(check_cycles(editor, *wanted))
            missing.append(Onward(type, target.id))
    made = from_new(editor, memory, missing)
    warning = sentences(*dict.fromkeys([*warnings, made.warning]))
    return made._replace(shown=[*shown, *made.shown], warning=warning)


def link(
    editor: Editor, triple: Triple, properties: dict[str, Any], *, new_type: bool = False
) -> Relationship:
    """Create the link, or update its properties if it already exists."""
    store = editor.store
    if new_type and editor.refuses_secrets:
        secrets.refuse_in_name(str(triple.type), "type")

    def plan() -> tuple[WriteSet, Relationship]:
        wanted = _resolve(store, triple, new_type=new_type)
        warning = None
        ends = store.memories([wanted.source.key, wanted.target.key], chars=0)
        old = _current(store, wanted)
        given = properties
        if properties.get("context") not in (None, old and old.context):
            given = properties | {"visibility": sharing.of_new_context(ends.values())}
        if old:
            record = _edited(old, given, editor.signer.author)
            secrets.refuse_masks(record, old)
        else:
            warning = check_cycles(editor, *wanted)
            record = _new(wanted, given)
        # An existing two-way link may be stored in the opposite direction.
        titles = {end.id: end.title for end in (wanted.source, wanted.target)}
        shown = Relationship.of(record, titles[record.from_id], titles[record.to_id])
        shown.note = sentences(
            warning, secrets.warning(record, old, refuses=editor.refuses_secrets)
        )
        meta = meta_for(store, [wanted.type]) if new_type or wanted.type == PART_OF else {}
        writes = WriteSet(links=[record], meta=meta)
        if record is not old:
            projects = [ends[end.key].project_key for end in (wanted.source, wanted.target)]
            writes.events = [editor.signer.of_link("linked", record, projects)]
        return writes, shown

    return store.write(plan)


def check_cycles(editor: Editor, source: Ref, type: str, target: Ref) -> str | None:
    """Raise `CycleError` if the rule refuses this new link. Return any warning of a loop."""
    store, rule = editor.store, editor.cycle_rule
    if rule != "allow" and (cycle := guard.closed_by(store, source.key, target.key, type)):
        raise guard.refusal(store, cycle, type)
    return _warning(loops.closed_by(store, source, type, target), rule)


def exists(store: Store, triple: Triple) -> bool:
    return _current(store, _resolve(store, triple)) is not None


def would_close_cycle(store: Store, triple: Triple, rule: CycleRule) -> bool:
    return closes_cycle(store, *_resolve(store, triple), rule)


def closes_cycle(store: Store, source: Ref, type: str, target: Ref, rule: CycleRule) -> bool:
    if guard.closed_by(store, source.key, target.key, type):
        return True
    return rule == "strict" and loops.closed_by(store, source, type, target) is not None


def unlink(
    editor: Editor, *, id: str | None, source: str | None, type: str | None, target: str | None
) -> Relationship:
    store = editor.store

    def plan() -> tuple[WriteSet, Relationship]:
        if id:
            old = _with_id(store, id)
        elif source and type and target:
            old = _joining(store, _resolve(store, Triple(source, type, target)))
        else:
            raise _unnamed()
        if old.owner:
            raise ValidationError(
                "That link belongs to Tana or to a folder of notes, or to a repository. "
                "Remove it there and import again."
            )
        ends = store.memories(old.ends, chars=0)
        ended = link_copies.ended(store, old, ends.values(), editor.signer.author)
        shown = Relationship.of(ended, *(ends[key].title for key in old.ends))
        event = editor.signer.of_link(
            "unlinked", ended, [ends[key].project_key for key in old.ends]
        )
        return WriteSet(links=[ended], events=[event]), shown

    return store.write(plan)


def _warning(loop: loops.Loop | None, rule: CycleRule) -> str | None:
    if loop is None:
        return None
    if rule == "strict":
        raise loop.refusal
    return loop.warning


def _known_type(store: Store, typed: str, *, may_be_new: bool = False) -> str:
    imported = [] if typed in RELATIONSHIP_TYPES else imported_types(store)
    return vocabulary.relationship_type(typed, imported, may_be_new=may_be_new)


def _resolve(store: Store, triple: Triple, *, new_type: bool = False) -> _Resolved:
    type = _known_type(store, validate.sought(triple.type, "type"), may_be_new=new_type)
    source, target = names.resolve_all(store, [triple.source, triple.target])
    return _Resolved(source, type, target)


def _new(wanted: _Resolved, properties: dict[str, Any]) -> LinkRecord:
    import uuid

    now = times.now()
    return LinkRecord(
        id=str(uuid.uuid4()),
        from_id=wanted.source.id,
        to_id=wanted.target.id,
        type=wanted.type,
        valid_from=now,
        recorded=now,
        updated=now,
        **properties,
    )


def _edited(old: LinkRecord, properties: dict[str, Any], author: str) -> LinkRecord:
    """Return the edited link. It is now the user's own, so that no restore withdraws it."""
    context = properties.get("context", old.context)
    extra = link_versions.extra_for(link_versions.fields_of(old), context)
    return link_versions.revised(old, properties | {"copy_of": (), "extra": extra}, author)


def _current(store: Store, wanted: _Resolved) -> LinkRecord | None:
    for link in store.links_between([(wanted.source.key, wanted.target.key)], NOW):
        right_way_round = link.source == wanted.source.key or link.type in TWO_WAY
        if link.type == wanted.type and right_way_round:
            return link
    return None


def _joining(store: Store, wanted: _Resolved) -> LinkRecord:
    if found := _current(store, wanted):
        return found
    source, type, target = wanted
    advice = "Get the memory to see its relationships."
    if _current(store, _Resolved(target, type, source)):
        advice = "There is one the other way round."
    raise NotFoundError(
        f"Relationship not found: no current {type} link goes from {quoted(source.title)} "
        f"to {quoted(target.title)}. {advice}"
    )


def _with_id(store: Store, id: str) -> LinkRecord:
    id = validate.sought(id, "id").strip()
    found = store.links_by_id([id]).get(id)
    if found is None or found.hidden:
        raise NotFoundError(
            f"Relationship not found: {quoted(id)}. Get a memory to see its relationships' ids."
        )
    if found.valid_until is not None:
        raise NotFoundError(
            f"Relationship {quoted(id)} had already ended at {times.to_iso(found.valid_until)}."
        )
    return found


def _unnamed() -> ValidationError:
    id, source, target, type = map(Argument, ("id", "source", "target", "type"))
    triple = Message(source, ", ", target, " and ", type)
    return ValidationError(Message("Name the relationship by ", id, ", or by all of ", triple, "."))

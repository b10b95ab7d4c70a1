"""Recognizing tasks across imports by their words, since Task Master reuses and changes numbers."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from lorepath.domain.hashes import stable_id
from lorepath.history.redactions import MARK
from lorepath.search.question import content_words


class Entry(NamedTuple):
    """A task in the file, or a stored one as it was last imported."""

    # The id in the plan, or the memory's id. `parent` is of the same kind.
    id: str
    parent: str | None
    list_name: str
    # The number among its siblings.
    number: str
    # Empty if a sync has left it out.
    title: str
    text: str
    # Which file it came from. Empty if that was not recorded.
    place: str
    is_removed: bool = False
    # Whether it is done or deleted here, but open in the plan. A wrong match would hide open work.
    is_closed_here: bool = False


class Comparison(NamedTuple):
    # Map each task in the file that is stored to its memory's id.
    ids: dict[str, str]
    # The ids of the memories whose tasks were removed from this file.
    removed: list[str]
    # For each of the file's lists, the `place` under which it is stored.
    places: dict[str, str]


def compare(given: list[Entry], stored: list[Entry], places: dict[str, str]) -> Comparison:
    """Match a file's tasks to stored ones. Among equals, the first stored one is preferred.

    `places` has the file's place for each of its lists. A stored list is an earlier version of one
    of them if it has that place, or half the titles of the shorter. Otherwise it is another plan's.
    """
    titles, stored_titles = _titles(given), _titles(stored)
    related, complete = set(), set()
    adopted = {}
    for (name, place), old in stored_titles.items():
        new = titles.get((name, places.get(name, "")), set())
        shared = 2 * len(old & new)
        if place == places.get(name) or (shared and shared >= min(len(old), len(new))):
            related.add((name, place))
            adopted[name] = place
            # An excerpt in another file removes nothing.
            if place in ("", places[name]) or shared >= len(old):
                complete.add((name, place))
    # Lists that the file no longer has are included, since a list may be renamed.
    own = {*places.values(), *adopted.values()}
    related.update(key for key in stored_titles if key[0] not in places and key[1] in own)
    ids = _matched(given, [one for one in stored if _list(one) in related])
    found = set(ids.values())
    removed = [one.id for one in stored if _list(one) in complete and one.id not in found]
    return Comparison(ids, removed, places | adopted)


def new_ids(
    given: list[Entry], ids: dict[str, str], scope: str, used: Container[str]
) -> dict[str, str]:
    """Return ids for the other tasks. They ignore numbers, so that stores derive the same."""
    titles = {one.id: one.title for one in given}
    counters: dict[tuple[str, ...], count[int]] = defaultdict(count)
    new = {}
    for one in given:
        if one.id not in ids:
            key = (scope, one.list_name, titles.get(one.parent or "", ""), one.title)
            candidates = (stable_id(*key, number) for number in counters[key])
            new[one.id] = next(id for id in candidates if id not in used)
    return new


_list = attrgetter("list_name", "place")


def _titles(entries: Iterable[Entry]) -> dict[tuple[str, str], set[str]]:
    titles: dict[tuple[str, str], set[str]] = {}
    for one in entries:
        of_list = titles.setdefault(_list(one), set())
        if one.title and not (one.parent or one.is_removed):
            of_list.add(one.title)
    return titles


def _matched(given: list[Entry], stored: list[Entry]) -> dict[str, str]:
    ids: dict[str, str] = {}
    left = {one.id: one for one in stored}
    texts = Counter((one.list_name, one.text) for one in stored)

    def pair(tasks: list[Entry], fields: str, fits: Callable[[Entry, Entry], bool]) -> None:
        """Pair off the tasks that have the same `fields` as a stored one, and fit it."""
        key = attrgetter(*fields.split())
        queues: dict[object, deque[Entry]] = defaultdict(deque)
        for one in left.values():
            queues[key(one)].append(one)
        for task in tasks:
            queue = queues[key(task)]
            if task.id not in ids and (old := next((o for o in queue if fits(task, o)), None)):
                queue.remove(old)
                ids[task.id] = left.pop(old.id).id

    def has_own_text(task: Entry, old: Entry) -> bool:
        """A placeholder such as "TBD" is too short to tell a task by."""
        is_long = len(_words(old.text)) > (3 if old.is_closed_here else 1)
        is_own = (is_long or task.text == task.title) and texts[old.list_name, old.text] == 1
        return is_own and not old.is_removed

    def has_moved(task: Entry, old: Entry) -> bool:
        """The subtasks of a removed task don't become those of another."""
        return not old.is_removed and not (task.parent and old.parent in left)

    # Parents come first, so that a subtask is looked for among its own siblings.
    level = [one for one in given if not one.parent]
    while level:
        for fields, fits in [
            ("number title text", lambda *_: True),
            ("title text", lambda *_: True),
            ("number title", lambda _, old: not old.is_removed),
            ("title", lambda _, old: not old.is_removed),
            ("text", has_own_text),
            ("number", _is_reworded),
        ]:
            pair(level, f"list_name parent {fields}", fits)
        if any(MARK in one.title for one in left.values()):
            pair(level, "list_name parent", _has_redacted_title)
        pair(level, "parent title text", has_moved)
        parents = {one.id: ids.get(one.id, one.id) for one in level}
        level = [one._replace(parent=parents[one.parent]) for one in given if one.parent in parents]
    pair(given, "title text", has_moved)
    # As a new task, one that has moved or returned would bring its redacted text back.
    for old in [one for one in left.values() if MARK in one.title + one.text]:
        for task in (one for one in given if one.id not in ids):
            if _is_redacted_from(task, old, may_have_moved=has_moved(task, old)):
                ids[task.id] = old.id
                break
    return ids


def _is_redacted_from(task: Entry, old: Entry, *, may_have_moved: bool) -> bool:
    """Whether `old` is `task`, except for redactions. For a moved task, one field is enough."""
    parts = [(task.title, old.title), (task.text, old.text)]
    same = [marked for text, marked in parts if _could_be(text, marked)]
    is_likely = len(same) == len(parts) or may_have_moved
    return is_likely and sum(len(_words(one)) for one in same) > 1


def _could_be(text: str, marked: str) -> bool:
    """Whether `marked` is `text`, except for what was redacted."""
    start, *rest = marked.split(MARK)
    if not rest:
        return text == marked
    return text.startswith(start) and text.endswith(rest[-1]) and all(one in text for one in rest)


def _has_redacted_title(task: Entry, old: Entry) -> bool:
    return MARK in old.title and _could_be(task.title, old.title)


def _words(text: str) -> set[str]:
    return {word.stem for word in content_words(text.replace(MARK, " ")).words}


def _is_reworded(task: Entry, old: Entry) -> bool:
    """Whether most of their words are the same, or too little is known of `old` to tell."""
    if old.is_removed:
        return False
    if not (old.title or old.text):
        return True
    title, text, old_title, old_text = map(_words, (task.title, task.text, old.title, old.text))
    # A task's subject is in both its title and its text. The other words may be a template's.
    if (title & text) - old_title - old_text and (old_title & old_text) - title - text:
        return False
    pairs = [(title, old_title), (text, old_text)]
    shares = [len(new & was) / len(new | was) for new, was in pairs if was]
    if old.is_closed_here and MARK not in old.title + old.text:
        return all(share == 1 for share in shares)
    return sum(shares) > len(shares) / 2

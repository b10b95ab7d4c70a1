"""Finding the *holders* of a name or a thing: the memories whose text has it.

One with too many holders implies no links. Holders are counted per project, global ones included.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TypeVar

from lorepath.base.folding import fold_in_place
from lorepath.base.secrets import masked
from lorepath.search import ids
from lorepath.search.implied import everyday, mentions, things
from lorepath.search.implied.mentions import IN_BRACKETS
from lorepath.search.implied.texts import Text, Texts
from lorepath.search.implied.things import Thing
from lorepath.search.indexing.other_names import RECORD_NUMBER

# A name or thing with more holders than this implies no links.
MOST = 20
# The lower limit for a title of two everyday words, which texts often have by chance.
_MOST_WITH_A_WEAK_NAME = 5
# A long text names many things in passing, so it counts as several memories that name a thing.
_LONG_TEXT, _LONG_TEXT_WEIGHT = 4_000, 3

# How many of a name's places in one text are looked at.
PLACES_TRIED = 10
_TEXT_WORK = 15
_CHARACTERS_PER_WORK = 100

Place = TypeVar("Place")


class Holders:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._of_names: dict[tuple[str, Text, str | None], dict[Text, list[int]]] = {}
        self._of_things: dict[tuple[str, str | None], dict[Text, list[Thing]]] = {}

    def projects(self, name: str, own: Text) -> list[str | None]:
        """Return the projects within which a name may link this memory. None is the global one."""
        others = [key for key in self._texts.candidates(name) or () if key != own.key]
        if not others:
            return []
        return [own.project] if own.project else self._texts.projects_of(others)

    def of_name(self, name: str, target: Text, project: str | None) -> dict[Text, list[int]] | None:
        """Return where other memories have this name of the target. None if it can't be known."""
        keys = self._texts.candidates_in(project, name)
        if keys is None:
            return None
        if (name, target, project) not in self._of_names:
            weight = MOST / most_with_name(name)
            self._of_names[name, target, project] = self._within_limit(
                [key for key in keys if key != target.key],
                project,
                places_of(name),
                lambda text: weight,
            )
        return self._of_names[name, target, project]

    def of_thing(self, thing: Thing, project: str | None) -> dict[Text, list[Thing]]:
        """Return how each memory spells a thing, or another file with the same name."""
        if (thing.name, project) not in self._of_things:
            self._of_things[thing.name, project] = self._within_limit(
                self._texts.candidates_in(project, thing.name) or [],
                project,
                partial(_spellings_in, thing),
                thing_weight,
            )
        return self._of_things[thing.name, project]

    def _within_limit(
        self,
        keys: list[int],
        project: str | None,
        places_in: Callable[[Text], list[Place]],
        weight: Callable[[Text], float],
    ) -> dict[Text, list[Place]]:
        found = {}
        count = 0.0
        for text in self._texts.read(keys):
            if text.project in (project, None):
                self._texts.spend(_TEXT_WORK + len(text.whole) // _CHARACTERS_PER_WORK)
                if places := places_in(text):
                    found[text] = places
                    count += weight(text)
                    if count > MOST:
                        return {}
        return found


def most_with_name(name: str) -> int:
    is_weak = not name.startswith(IN_BRACKETS) and everyday.is_weak(name)
    return _MOST_WITH_A_WEAK_NAME if is_weak else MOST


def thing_weight(text: Text) -> int:
    return _LONG_TEXT_WEIGHT if len(text.whole) > _LONG_TEXT else 1


def places_of(name: str) -> Callable[[Text], list[int]]:
    """Return a function that finds the first few places where a text has this name."""
    words = fold_in_place(name.removeprefix(IN_BRACKETS)).split()
    pattern = r"\s+".join(map(re.escape, words))
    needle = max(words, key=len, default="")
    is_whole = not ids.is_uuid_prefix(name)
    if name.startswith(IN_BRACKETS):
        pattern, needle, is_whole = rf"\[\[\s*{pattern}\s*[\]|#]", "[[", False
    elif number := RECORD_NUMBER.fullmatch(name):
        prefix = (number[1] or number[2]).lower()
        pattern, needle, is_whole = rf"{prefix}[-_ ]?#?0*{int(number[3])}(?!\d)", prefix, False

    def places_in(text: Text) -> list[int]:
        found = re.finditer(pattern, text.folded) if needle in text.folded else ()
        alone = (
            one for one in found if not is_whole or mentions.stands_alone(text.whole, *one.span())
        )
        return [one.start() for one in islice(alone, PLACES_TRIED)]

    return places_in


def listed_files(text: Text) -> Iterator[Thing]:
    return filter(None, map(things.file, map(masked, text.memory.files)))


def _spellings_in(thing: Thing, text: Text) -> list[Thing]:
    """Return the things in a text that have this one's name. It reads only the chunks with that."""
    found = [one for one in listed_files(text) if one.name == thing.name]
    whole, needle = text.set_apart, thing.needle
    at = whole.find(needle) if needle else -1
    while at >= 0 and len(found) < PLACES_TRIED:
        rest = whole[at : at + things.LONGEST_CHUNK + 1].split(None, 1)[0]
        chunk = whole[max(0, at - things.LONGEST_CHUNK) : at + len(rest)].rsplit(None, 1)[-1]
        found += (one for one in things.in_chunk(chunk) if one.name == thing.name)
        at = whole.find(needle, at + len(rest))
    return list(dict.fromkeys(found))

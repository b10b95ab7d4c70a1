"""Anchors: what a memory referred to in the code, as that was when the memory was written."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Definition:
    """A function, method, constant or class that a memory names."""

    name: str
    path: str
    # The class that it is in, and whether the memory names it as that class's.
    owner: str = ""
    is_qualified: bool = False
    # One for each overload. A class has none.
    fingerprints: tuple[str, ...] = ()
    # A checksum of the whole file. While that holds, the file need not be parsed.
    checksum: str = ""
    # Whether the file had changes that were not committed.
    is_uncommitted: bool = False
    # For an anchor from before format 4, which has none of those: the commit to look it up in.
    commit: str | None = None


@dataclass
class Anchors:
    """The files and code names that a memory referred to. Paths are relative to the checkout."""

    commit: str | None = None
    files: tuple[str, ...] = ()
    # Maps each name that was found in the memory's `files` to the files that contained it.
    names: dict[str, list[str]] = field(default_factory=dict)
    # For a memory with no files: maps each name to a few files that contained it, to search first.
    loose_names: dict[str, list[str]] = field(default_factory=dict)
    # None before format 4, which did not look for any. See `all_definitions`.
    definitions: tuple[Definition, ...] | None = None

    @property
    def points_at_code(self) -> bool:
        return bool(self.files or self.loose_names)

    @property
    def all_definitions(self) -> tuple[Definition, ...]:
        """The recorded definitions or, failing those, the places that may have had one."""
        if self.definitions is not None or not self.commit:
            return self.definitions or ()
        places = (self.names | self.loose_names).items()
        return tuple(
            Definition(name, path, commit=self.commit) for name, paths in places for path in paths
        )

    def still_in(self, text: str) -> "Anchors":
        """Return the anchors that a memory still mentions, as after an edit with no checkout."""
        files = tuple(path for path in self.files if path.rpartition("/")[2] in text)
        names = {name: [one for one in paths if one in files] for name, paths in self.names.items()}
        return self._with(
            files,
            {name: paths for name, paths in names.items() if paths and name in text},
            {name: paths for name, paths in self.loose_names.items() if name in text},
            lambda one: one.path in files or one.name in self.loose_names,
        )

    def keeping(self, is_kept: Callable[[str], bool]) -> "Anchors":
        """Return the anchors whose paths and names pass a test."""

        def kept(places: dict[str, list[str]]) -> dict[str, list[str]]:
            return {name: list(filter(is_kept, places[name])) for name in filter(is_kept, places)}

        return self._with(
            tuple(filter(is_kept, self.files)),
            kept(self.names),
            kept(self.loose_names),
            lambda one: is_kept(one.path) and (not one.owner or is_kept(one.owner)),
        )

    def in_files(self, is_kept: Callable[[str], bool]) -> "Anchors":
        """Return the anchors into the files that pass a test."""

        def kept(places: dict[str, list[str]]) -> dict[str, list[str]]:
            found = {name: list(filter(is_kept, paths)) for name, paths in places.items()}
            return {name: paths for name, paths in found.items() if paths or not places[name]}

        files = tuple(filter(is_kept, self.files))
        names, loose_names = kept(self.names), kept(self.loose_names)
        return self._with(files, names, loose_names, lambda one: is_kept(one.path))

    def _with(
        self,
        files: tuple[str, ...],
        names: dict[str, list[str]],
        loose_names: dict[str, list[str]],
        is_kept: Callable[[Definition], bool],
    ) -> "Anchors":
        """Return other anchors, with the definitions of their names that pass a test."""
        definitions = self.definitions and tuple(
            one
            for one in self.definitions
            if (one.name in names or one.name in loose_names) and is_kept(one)
        )
        return Anchors(self.commit, files, names, loose_names, definitions)

    @staticmethod
    def joined(*several: "Anchors | None") -> "Anchors | None":
        """Combine several memories' anchors. Earlier arguments take precedence."""
        given = [one for one in several if one]
        if len(given) < 2:
            return next(iter(given), None)
        joint = Anchors(
            commit=given[0].commit,
            files=tuple(dict.fromkeys(path for one in given for path in one.files)),
            names={name: paths for one in given[::-1] for name, paths in one.names.items()},
            loose_names={name: at for one in given[::-1] for name, at in one.loose_names.items()},
        )
        if all(one.definitions is None and one.commit == joint.commit for one in given):
            return joint
        # If two texts saw different versions of a function, one of them is out of date.
        distinct: dict[Definition, Definition] = {}
        for definition in (definition for one in given for definition in one.all_definitions):
            distinct.setdefault(replace(definition, checksum="", is_uncommitted=False), definition)
        return replace(joint, definitions=tuple(distinct.values()))

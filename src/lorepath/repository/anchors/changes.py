"""What has become of the definitions that memories name, and which commit changed them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from lorepath.domain.anchors import Definition
from lorepath.repository.anchors import defining
from lorepath.repository.anchors.commits import SUBJECT_SHOWN, Commits, Edit
from lorepath.repository.anchors.defining import Parser
from lorepath.repository.anchors.tree import Tree

if TYPE_CHECKING:
    from lorepath.repository.code.definitions import Defined

LONGEST_CAUSE = SUBJECT_SHOWN + len("'' (a1b2c3d)")

_FILES_READ = 500
_EDITS_PER_READ = 8
# A definition is unchanged if its text is, together with this much of what follows it.
_FOLLOWING = 200


class Fate(NamedTuple):
    kind: Literal["same", "changed", "gone", "unknown"]
    # The definition, with the path and the owner that it has now.
    now: Definition


class Changed(NamedTuple):
    now: Definition
    # The file that it was in when the memory was written.
    old_path: str


class Changes:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._parser = Parser()
        self._commits = Commits(tree)
        self._blobs: dict[str, bytes] = {}

    def at_their_commits(
        self, texts: Mapping[int, str], listed: Mapping[int, Collection[Definition]]
    ) -> dict[int, list[Definition]]:
        """Turn anchors from before format 4 into definitions, by parsing their commit's files."""
        places = [one for some in listed.values() for one in some if one.commit]
        self._read([f"{one.commit}:{one.path}" for one in places])
        found = {}
        for key, some in listed.items():
            found[key] = [one for one in some if not one.commit]
            by_name: dict[str, dict[str, bytes]] = {}
            for one in some:
                if data := one.commit and self._blobs[f"{one.commit}:{one.path}"]:
                    by_name.setdefault(one.name, {})[one.path] = data
            for name, files in by_name.items():
                if any(self._tree.data(path) != data for path, data in files.items()):
                    found[key] += self._parser.meant(texts[key], name, files)
        return found

    def fate(self, old: Definition, path: str) -> Fate:
        """Look for a definition in the file that now has this path."""
        data = self._tree.data(path)
        if defining.checksum(data) == old.checksum:
            return Fate("same", replace(old, path=path))
        if self._tree.exists(path) and not self._tree.is_readable(path):
            return Fate("unknown", old)
        return self._in(replace(old, path=path), data)

    def elsewhere(self, old: Definition, paths: list[str], commit: str | None) -> Fate:
        """Look for a moved definition in those of `paths` that did not have it at `commit`."""
        files = {path: self._tree.data(path) for path in paths[:_FILES_READ]}
        fates = [
            self._in(replace(old, path=path), files[path])
            for path in defining.likely_first(files, old.name, [old.owner])
        ]
        for fate in sorted(fates, key=lambda fate: fate.kind != "same"):
            if fate.kind in ("same", "changed") and not self._was_there(fate.now, commit):
                return fate
        return Fate("gone", old)

    def _was_there(self, now: Definition, commit: str | None) -> bool:
        name = f"{commit}:{now.path}"
        self._read([name] if commit else [])
        found = self._parser.defined(now.path, self._blobs.get(name, b""), now.name)
        return any(one.owner == now.owner for one in found or ())

    def _in(self, old: Definition, data: bytes) -> Fate:
        found = self._parser.defined(old.path, data, old.name)
        if found is None:
            return Fate("unknown", old)
        own = [one for one in found if one.owner == old.owner]
        if not own and not old.is_qualified:
            # Its class may have been renamed, or it may have moved to a base class.
            alike = [one for one in found if one.fingerprint in old.fingerprints]
            own = alike or (found if len({one.owner for one in found}) == 1 else [])
        own = own or [one for one in found if defining.inherits(data, [old.owner], one.owner)]
        if not own:
            return Fate("gone", old)
        is_same = {one.fingerprint for one in own}.issuperset(old.fingerprints)
        return Fate("same" if is_same else "changed", replace(old, owner=own[0].owner))

    def causes(self, changed: Collection[Changed], after: str | None) -> dict[Changed, str]:
        """Say what last changed each definition, if that was after this commit."""
        self._read([f"HEAD:{path}" for one in changed for path in (one.now.path, one.old_path)])
        causes = {}
        for one in changed:
            at_head = self._blobs[f"HEAD:{one.now.path}"] or self._blobs[f"HEAD:{one.old_path}"]
            if self._differs(one.now, at_head, self._tree.data(one.now.path)):
                causes[one] = "uncommitted"
        committed = [one for one in changed if one not in causes]
        paths = {path for one in committed for path in (one.now.path, one.old_path)}
        edits = self._commits.edits(paths, after) if paths else []
        self._read_edits(list({edit.path: edit for edit in reversed(edits)}.values()))
        for one in committed:
            own = [edit for edit in edits if edit.path in (one.now.path, one.old_path)]
            if latest := self._latest(one, own):
                causes[one] = f"'{latest.commit.subject}' ({latest.commit.short})"
        return causes

    def _latest(self, changed: Changed, edits: list[Edit]) -> Edit | None:
        for at, edit in enumerate(edits):
            if edit.old_blob not in self._blobs or edit.new_blob not in self._blobs:
                self._read_edits(edits[at : at + _EDITS_PER_READ])
            old, new = self._blobs[edit.old_blob], self._blobs[edit.new_blob]
            if self._tree.is_out_of_time:
                return None
            if new and self._differs(changed.now, old, new):
                # A file's first version, as in a shallow clone, doesn't show what it changed.
                return edit if old else None
        return None

    def _differs(self, definition: Definition, old: bytes, new: bytes) -> bool:
        def found_in(data: bytes) -> list["Defined"]:
            found = self._parser.defined(definition.path, data, definition.name) or []
            return [one for one in found if one.owner == definition.owner]

        if old == new:
            return False
        # Most commits to a file leave this part of it alone, which needs no parsing to see.
        present = self._tree.data(definition.path)
        texts = [present[one.start : one.end + _FOLLOWING] for one in found_in(present)]
        if all(text in old and text in new for text in texts):
            return False
        before, after = ({one.fingerprint for one in found_in(data)} for data in (old, new))
        return before != after

    def _read_edits(self, edits: list[Edit]) -> None:
        self._read([blob for edit in edits for blob in (edit.old_blob, edit.new_blob)])

    def _read(self, names: list[str]) -> None:
        if unread := [name for name in names if name not in self._blobs]:
            self._blobs |= dict.fromkeys(unread, b"") | self._tree.blobs(unread)

"""Checkouts: those that a call can read, and where each project has been worked on."""

import os
import shlex
from contextlib import suppress
from functools import cached_property
from typing import TypedDict

from lorepath.base.canonical import folder_form, remote_form
from lorepath.base.text import one_line, printable
from lorepath.repository import git, naming, selecting
from lorepath.repository.git import Repository
from lorepath.stores.meta import CHECKOUTS
from lorepath.stores.protocol import MetaRows, Store


class AtHand:
    """In this order: a folder that the call names, the current project's, the working folder."""

    def __init__(self, asked: object, current: Repository | None) -> None:
        self._asked = asked
        self._current = current

    @property
    def has_any(self) -> bool:
        return bool(self._by_project)

    def checkout_of(self, project: str | None) -> Repository | None:
        return self._by_project.get(project) if project else None

    def all(self) -> list[Repository]:
        return list(self._by_project.values())

    @cached_property
    def _by_project(self) -> dict[str, Repository]:
        asked = naming.read(self._asked, "project_path")
        checkouts = [
            naming.checkout(asked) if asked and asked != naming.CURRENT else None,
            self._current,
        ]
        with suppress(FileNotFoundError):
            checkouts.append(git.around(os.getcwd()))
        found: dict[str, Repository] = {}
        for checkout in dict.fromkeys(filter(None, checkouts)):
            found.setdefault(checkout.name, checkout)
        # Without git, no memory is anchored or checked.
        return found if found and git.is_installed() else {}


_FOLDERS_KEPT = 10
_NAME_SHOWN = 200


class _Seen(TypedDict):
    # The main folders of its repositories, the latest last.
    folders: list[str]
    first_commit: str | None


def meta_for(store: Store, project: str, checkout: Repository) -> MetaRows:
    """What a write must set in `meta` as it stores a memory of this project from this checkout."""
    seen: _Seen = CHECKOUTS.get(store, project, _Seen(folders=[], first_commit=None))
    folder = folder_form(str(checkout.home))
    if folder in seen["folders"] and seen["first_commit"]:
        return {}
    folders = [*(other for other in seen["folders"] if other != folder), folder]
    new = _Seen(folders=folders[-_FOLDERS_KEPT:], first_commit=checkout.first_commit())
    return {} if new == seen else CHECKOUTS.put(project, new)


def meta_after_renaming(store: Store, old: str, new: str | None) -> MetaRows:
    rows = CHECKOUTS.remove([old])
    if new:
        rows |= CHECKOUTS.put(new, CHECKOUTS.get(store, new) or CHECKOUTS.get(store, old))
    return rows


def earlier_name_note(store: Store, project: str, checkout: Repository) -> str | None:
    """A note that names a project which this checkout seems to have been, and how to rename it."""
    names = selecting.names(store)
    others = names - {project}
    if not others:
        return None
    known: dict[str, _Seen] = CHECKOUTS.read(store)
    seen = {naming.of_key(name): one for name, one in known.items()}
    for name, sign in _signs(
        checkout, {name: seen.get(name) for name in others}, seen.get(project)
    ):
        # A fork and its upstream may both be worked on, each in a checkout of its own.
        if project in names and name in seen and _is_still_in_use(name, seen[name]):
            continue
        old, new = (printable(one_line(text, _NAME_SHOWN)) for text in (name, project))
        return (
            f"This repository may have been the project {old}, which {sign}. To bring its memories "
            f"here, run: lorepath projects rename {shlex.quote(old)} {shlex.quote(new)}"
        )
    return None


def _signs(
    checkout: Repository, others: dict[str, _Seen | None], own: _Seen | None
) -> list[tuple[str, str]]:
    """Each sign that another project is this checkout's, with its name. The surest come first."""
    folder = folder_form(str(checkout.home))
    seen = {name: one for name, one in sorted(others.items()) if one}
    signs = [(name, "had this folder") for name, one in seen.items() if folder in one["folders"]]
    remotes = map(remote_form, checkout.remotes().values())
    signs += [(name, "is another of its remotes") for name in remotes if name and name in others]
    if seen and (first := (own and own["first_commit"]) or checkout.first_commit()):
        alike = [name for name, one in seen.items() if one["first_commit"] == first]
        signs += [(name, "has the same first commit") for name in alike]
    return signs


def _is_still_in_use(name: str, seen: _Seen) -> bool:
    return any(os.path.isdir(folder) and naming.named(folder) == name for folder in seen["folders"])

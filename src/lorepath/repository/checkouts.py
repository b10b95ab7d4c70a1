"""The checkouts available to a call, and the stored record of each project's checkouts."""

import os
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
    """The checkouts available locally to one call, by project.

    In priority order: a folder that the call names, the current project's, the working directory.
    """

    def __init__(self, project_path: object, current: Repository | None) -> None:
        self._project_path = project_path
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
        project_path = naming.read(self._project_path, "project_path")
        checkouts = [
            naming.checkout(project_path)
            if project_path and project_path != naming.CURRENT
            else None,
            self._current,
        ]
        with suppress(FileNotFoundError):
            checkouts.append(git.around(os.getcwd()))
        found: dict[str, Repository] = {}
        for checkout in dict.fromkeys(filter(None, checkouts)):
            found.setdefault(checkout.name, checkout)
        # Without git, no memory is anchored or checked.
        return found if found and git.program() else {}


_FOLDERS_KEPT = 10
_NAME_SHOWN = 200


class _CheckoutRecord(TypedDict):
    # The main working trees of the project's repositories, most recent last.
    folders: list[str]
    first_commit: str | None


def meta_for(store: Store, project: str, checkout: Repository) -> MetaRows:
    """Return the meta rows that record this checkout for the project. Empty if up to date."""
    seen: _CheckoutRecord = CHECKOUTS.get(
        store, project, _CheckoutRecord(folders=[], first_commit=None)
    )
    folder = folder_form(str(checkout.home))
    if folder in seen["folders"] and seen["first_commit"]:
        return {}
    folders = [*(other for other in seen["folders"] if other != folder), folder]
    new = _CheckoutRecord(folders=folders[-_FOLDERS_KEPT:], first_commit=checkout.first_commit())
    return {} if new == seen else CHECKOUTS.put(project, new)


def meta_after_renaming(store: Store, old: str, new: str | None) -> MetaRows:
    rows = CHECKOUTS.remove([old])
    if new:
        rows |= CHECKOUTS.put(new, CHECKOUTS.get(store, new) or CHECKOUTS.get(store, old))
    return rows


def earlier_name_note(store: Store, project: str, checkout: Repository) -> str | None:
    """Return a note suggesting a rename, if this checkout's project seems to have changed name."""
    names = selecting.names(store)
    others = names - {project}
    if not others:
        return None
    known: dict[str, _CheckoutRecord] = CHECKOUTS.read(store)
    seen = {naming.of_key(name): one for name, one in known.items()}
    for name, sign in _evidence(
        checkout, {name: seen.get(name) for name in others}, seen.get(project)
    ):
        # Skip a project that still has its own checkout, as with a fork and its upstream.
        if project in names and name in seen and _is_still_in_use(name, seen[name]):
            continue
        import shlex

        old, new = (printable(one_line(text, _NAME_SHOWN)) for text in (name, project))
        return (
            f"This repository may have been the project {old}, which {sign}. To bring its memories "
            f"here, run: lorepath projects rename {shlex.quote(old)} {shlex.quote(new)}"
        )
    return None


def _evidence(
    checkout: Repository, others: dict[str, _CheckoutRecord | None], own: _CheckoutRecord | None
) -> list[tuple[str, str]]:
    """Return (project, evidence) for projects that may be this checkout's, strongest first."""
    folder = folder_form(str(checkout.home))
    seen = {name: one for name, one in sorted(others.items()) if one}
    evidence = [(name, "had this folder") for name, one in seen.items() if folder in one["folders"]]
    remotes = map(remote_form, checkout.remotes().values())
    evidence += [(name, "is another of its remotes") for name in remotes if name and name in others]
    if seen and (first := (own and own["first_commit"]) or checkout.first_commit()):
        alike = [name for name, one in seen.items() if one["first_commit"] == first]
        evidence += [(name, "has the same first commit") for name in alike]
    return evidence


def _is_still_in_use(name: str, seen: _CheckoutRecord) -> bool:
    return any(os.path.isdir(folder) and naming.named(folder) == name for folder in seen["folders"])

"""The checkouts that one call can look into."""

import os
from contextlib import suppress
from functools import cached_property

from lorepath.repository import git, naming
from lorepath.repository.git import Repository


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

"""What the parts of `Graph` share."""

import os
from typing import TYPE_CHECKING

from lorepath.settings import Settings
from lorepath.upgrade import StoreHandle

if TYPE_CHECKING:
    from lorepath.search.semantic import SemanticSearch

Place = str | os.PathLike[str]


class Base:
    def __init__(self, handle: StoreHandle, settings: Settings) -> None:
        self._handle = handle
        self._settings = settings
        self._semantic: SemanticSearch | None = None
        if settings.semantic:
            from lorepath.search import semantic

            self._semantic = semantic.SemanticSearch(settings.model)

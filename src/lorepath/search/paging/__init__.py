"""Stable pagination, with no repeated or skipped rows. docs/search.md explains the rules."""

from lorepath.search.paging.pager import Pager, PageRequest, Paging
from lorepath.search.paging.ranks import Rank

__all__ = ["PageRequest", "Pager", "Paging", "Rank"]

"""Exact pagination of any list. docs/search.md gives the rules and the reasons."""

from lorepath.search.paging.pager import Pager, PageRequest, Paging
from lorepath.search.paging.ranks import Rank

__all__ = ["PageRequest", "Pager", "Paging", "Rank"]

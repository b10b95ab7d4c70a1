"""Exact pagination of any list. docs/search.md gives the rules and the reasons."""

from lorepath.paging.pager import Pager, PageRequest
from lorepath.paging.ranks import Rank

__all__ = ["PageRequest", "Pager", "Rank"]

"""Bringing a store of an older format up to today's, on any back end."""

from lorepath.upgrade.handle import StoreHandle

__all__ = ["StoreHandle"]

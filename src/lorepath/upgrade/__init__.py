"""Upgrading a store from an older format to the current one, on any back end."""

from lorepath.upgrade.handle import StoreHandle

__all__ = ["StoreHandle"]

"""Opening a store for use, which upgrades it and imports any data that MemoryGraph left there."""

from contextlib import closing

from lorepath.errors import StoreError
from lorepath.maintenance import takeover
from lorepath.model import Progress
from lorepath.stores.target import Target
from lorepath.upgrade import StoreHandle, step


def open_target(
    target: Target, *, read_only: bool, write_timeout: float, progress: Progress
) -> StoreHandle:
    memorygraph_file = None
    if target.backend.takes_over_by_copy:
        memorygraph_file, target = takeover.redirect(target)
    if memorygraph_file and read_only:
        # A MemoryGraph file is read through our copy, so create that copy even in read-only mode.
        with closing(StoreHandle(target, write_timeout=write_timeout)) as copy:
            takeover.by_copy(copy, memorygraph_file, only_if_new=target.default)

    handle = StoreHandle(
        target,
        read_only=read_only,
        write_timeout=write_timeout,
        conversion=None if target.backend.takes_over_by_copy else takeover.in_place(read_only),
    )
    try:
        handle.prepare(progress)
        if memorygraph_file and not read_only:
            takeover.by_copy(handle, memorygraph_file, only_if_new=target.default)
    except BaseException:
        handle.close()
        raise
    return handle


def open_as_it_is(target: Target, *, write_timeout: float | None = None) -> StoreHandle | None:
    """Open a store without upgrading or copying. Return None if its file is missing.

    It is read-only, unless `write_timeout` is given.
    """
    if target.backend.takes_over_by_copy:
        _, target = takeover.redirect(target)
    if target.backend.server is None and not target.path.exists():
        return None
    handle = StoreHandle(target, read_only=True)
    if not step.is_current(handle.original) or takeover.is_all_foreign(handle.original):
        handle.close()
        raise StoreError(f"The store at {target} needs an upgrade. Run `lorepath status` to do it.")
    if write_timeout is None:
        return handle
    handle.close()
    return StoreHandle(target, write_timeout=write_timeout)

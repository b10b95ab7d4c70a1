"""Progress bars and stage names, on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from lorepath.cli.console import tell
from lorepath.model import Progress, unwatched

if TYPE_CHECKING:
    import rich.progress


@contextmanager
def shown(*, verbose: bool = False, after: float = 0) -> Iterator[Progress]:
    """Yield a progress callback: bars on a terminal, otherwise stage names if `verbose`.

    With `after`, it is silent for that many seconds, and then verbose.
    """
    if sys.stderr.isatty():
        with closing(_Bars()) as bars:
            yield _delayed(bars, after)
    elif verbose or after:
        yield _delayed(_StageNames(), after)
    else:
        yield unwatched


def _delayed(watch: Progress, seconds: float) -> Progress:
    start = time.monotonic() + seconds
    return lambda *state: watch(*state) if time.monotonic() >= start else None


class _StageNames:
    def __init__(self) -> None:
        self._named: set[str] = set()

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if stage not in self._named:
            self._named.add(stage)
            tell(f"{stage}...")


class _Bars:
    """A progress bar for each stage. It imports rich lazily, since most commands show none."""

    def __init__(self) -> None:
        self._display: rich.progress.Progress | None = None
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if self._display is None:
            self._display = _new_display()
            self._display.start()
        if stage not in self._tasks:
            self._tasks[stage] = self._display.add_task(stage, total=total)
        self._display.update(self._tasks[stage], completed=done, total=total)

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()


def _new_display() -> "rich.progress.Progress":
    import rich.console
    import rich.progress

    return rich.progress.Progress(
        rich.progress.TextColumn("{task.description}"),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeElapsedColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

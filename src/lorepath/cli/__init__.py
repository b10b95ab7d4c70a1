"""The command line. Each command parses its options, calls `Graph`, and prints the result."""

import gc
import io
import sys
from typing import NoReturn

import click

from lorepath.cli import signals
from lorepath.cli.console import fail, prepare_streams, tell
from lorepath.cli.root import root
from lorepath.errors import LorepathError

__all__ = ["main", "root", "run"]


def main() -> None:
    """Set up the process, and run the command in `sys.argv`."""
    prepare_streams()
    signals.unwind_on_termination()
    # Importing data creates millions of objects without reference cycles, so run the GC rarely.
    gc.set_threshold(50_000)
    # Freezing stops the GC from scanning the loaded modules, which is slow at exit.
    gc.freeze()
    run(sys.argv[1:])


def run(arguments: list[str]) -> NoReturn:
    """Run a command and exit: 0 on success, 1 on an error, 2 on wrong usage, 130 on Ctrl-C."""
    try:
        status = root.main(arguments, prog_name="lorepath", standalone_mode=False)
        sys.exit(status)
    except click.ClickException as error:
        # The message may quote an argument, so print it with `tell`, which masks secrets.
        error.show(message := io.StringIO())
        tell(message.getvalue().rstrip("\n"))
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(signals.INTERRUPTED)
    except signals.Terminated as termination:
        signals.exit_by_signal(termination.number)
    except LorepathError as error:
        fail(error)
    except Exception as error:
        import logging

        logging.getLogger("lorepath").debug("The command failed", exc_info=True)
        fail(error)

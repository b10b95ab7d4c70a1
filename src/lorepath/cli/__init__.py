"""The command line: commands that read their options, call the graph, and print."""

import gc
import sys
from typing import NoReturn

import click

from lorepath.cli import signals
from lorepath.cli.console import fail, prepare_streams
from lorepath.cli.root import root
from lorepath.errors import LorepathError

__all__ = ["main", "root", "run"]


def main() -> None:
    """Set up the process, and run the command line that it was started with."""
    prepare_streams()
    signals.unwind_on_termination()
    # An import makes millions of objects in no cycles, so the collector need not look often.
    gc.set_threshold(50_000)
    # Freezing keeps the collector from scanning the modules, which is slow at exit.
    gc.freeze()
    run(sys.argv[1:])


def run(arguments: list[str]) -> NoReturn:
    """Exit with 0 for any answer, 1 for an error, 2 for wrong usage and 130 for Ctrl-C."""
    try:
        status = root.main(arguments, prog_name="lorepath", standalone_mode=False)
        sys.exit(status)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(signals.INTERRUPTED)
    except signals.Terminated as termination:
        signals.die_of(termination.number)
    except LorepathError as error:
        fail(error)
    except Exception as error:
        import logging

        logging.getLogger("lorepath").debug("The command failed", exc_info=True)
        fail(error)

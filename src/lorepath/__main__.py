"""The `lorepath` command, and `python -m lorepath`."""

import gc
import sys


def main() -> None:
    # Loading the modules makes no garbage, and a short command would spend a tenth of its time in
    # looking for some.
    gc.disable()
    # The user waits for the hook at every prompt, and no option may make it fail.
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        from lorepath.agents.hooks import running

        running.main(sys.argv[2:])
    from lorepath import cli

    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()

"""The `lorepath` command, and `python -m lorepath`."""

import gc
import sys


def main() -> None:
    # Imports create no garbage, yet collection during them would take a tenth of a short command's
    # time.
    gc.disable()
    # The hook bypasses the CLI: it delays every prompt, and must not fail on a bad option.
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        from lorepath.agents.hooks import running

        running.main(sys.argv[2:])
    from lorepath import cli

    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()

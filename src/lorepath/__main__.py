"""The `lorepath` command, and `python -m lorepath`."""

import gc


def main() -> None:
    # Loading the modules makes no garbage, and a short command would spend a tenth of its time in
    # looking for some.
    gc.disable()
    from lorepath import cli

    gc.enable()
    cli.main()


if __name__ == "__main__":
    main()

"""Lets `python -m lorepath` stand in for the executable."""

from lorepath.cli import main

main()

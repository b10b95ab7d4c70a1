"""Lorepath beside its peers. Prints Markdown tables; docs/performance.md gives the method.

The quick size takes under five minutes. Stores are built once, and kept in .bench/.
"""

import argparse

from benchmarks import agent, growth, importing, limits, paging, paths, planning, vault, worst
from benchmarks.measure import hardware

SECTIONS = {
    "agent": agent.run,
    "paths": paths.run,
    "planning": planning.run,
    "paging": paging.run,
    "import": importing.run,
    "vault": vault.run,
    "worst": worst.run,
    "limits": limits.run,
    "growth": growth.run,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default all")
parser.add_argument(
    "--full", action="store_true", help="up to a million memories; about half an hour"
)
parser.add_argument(
    "--on", metavar="TARGET", action="append", help="only time this empty server, which is filled"
)
options = parser.parse_args()
print(hardware())
if options.on:
    growth.on_servers(options.on, options.full)
for name in [] if options.on else options.sections or SECTIONS:
    SECTIONS[name](options.full)

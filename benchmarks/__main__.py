"""Lorepath beside its peers. Prints Markdown tables; docs/performance.md gives the method.

The quick size takes about ten minutes. Stores are built once, and kept in .bench/.
"""

import argparse

from benchmarks import (
    agent,
    growth,
    hook,
    implied,
    importing,
    limits,
    million,
    overview,
    paging,
    paths,
    planning,
    release,
    stale,
    sync,
    vault,
    worst,
)
from benchmarks.measure import hardware

SECTIONS = {
    "agent": agent.run,
    "release": release.run,
    "million": million.run,
    "paths": paths.run,
    "implied": implied.run,
    "overview": overview.run,
    "planning": planning.run,
    "paging": paging.run,
    "import": importing.run,
    "stale": stale.run,
    "hook": hook.run,
    "sync": sync.run,
    "vault": vault.run,
    "worst": worst.run,
    "limits": limits.run,
    "growth": growth.run,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default all")
parser.add_argument("--full", action="store_true", help="up to a million memories; over an hour")
parser.add_argument(
    "--on", metavar="TARGET", action="append", help="only time this server, which must be empty"
)
options = parser.parse_args()
print(hardware())
for target in options.on or ():
    release.on_server(target, options.full)
for name in [] if options.on else options.sections or SECTIONS:
    SECTIONS[name](options.full)

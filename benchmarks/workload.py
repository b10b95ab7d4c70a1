"""Run under any release of Lorepath: time the calls that come on stdin, a JSON line each.

It uses only the public interface, and answers with the milliseconds and what the call gave.
"""

import json
import sys
import time
from typing import Any

import lorepath


def digest(result: Any) -> object:
    """Enough of an answer to compare it with another release's."""
    if isinstance(result, lorepath.PaginatedResult):
        return {"total": result.total_count, "ids": [row.id for row in result.results]}
    if type(result).__name__ in ("ImportReport", "ExportReport"):
        return {"memories": result.memories, "relationships": result.relationships}
    return None


def main() -> None:
    graph = None
    for line in sys.stdin:
        method, arguments, options = json.loads(line)
        started = time.perf_counter()
        if method == "open":
            graph = result = lorepath.open(*arguments)
        else:
            result = getattr(graph, method)(*arguments, **options)
        took = (time.perf_counter() - started) * 1000
        print(json.dumps([took, digest(result)]), flush=True)


if __name__ == "__main__":
    main()

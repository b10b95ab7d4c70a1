"""Finding the stored problems that a failed command's output shows. Ordinary failures match none.

A log is mostly progress and stack frames, so only its error lines count. A problem matches if it
quotes one of them, or has nearly all of its words, or has its rare error code.
"""

import re
from collections.abc import Iterator
from heapq import nlargest
from itertools import filterfalse, islice

from lorepath.base.batches import batched
from lorepath.base.folding import fold
from lorepath.base.patterns import regex
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import PROBLEM_TYPES
from lorepath.search import matching, suggestions
from lorepath.search.implied import things
from lorepath.search.indexing import analyzer
from lorepath.search.indexing.stems import stem
from lorepath.search.paging import Pager, PageRequest
from lorepath.search.question import STOP_WORDS
from lorepath.search.suggestions import Suggestion
from lorepath.stores.protocol import Filter, Store

# The characters read from an output's start, where a compiler's main error is, and from its end.
_HEAD, _TAIL = 4_000, 40_000
_LINE = 400
_MOST_LINES = 12
_LAST_LINES = 2
_MOST_WORDS = 100
_CANDIDATES = 20
_KEYS_PER_QUERY = 500
_CHARACTERS_READ = 20_000
_SHORTEST_CLAUSE = 4
_SHORT_MESSAGE = 3
_SHARE_NEEDED = 0.7
_MOST_WITH_ONE_CODE = 3

_ESCAPE = regex(r"\x1b\[[0-9;?]*[A-Za-z]")
_SAYS_ERROR = regex(
    r"(?i:error|exception|fatal|panic|fail|cannot|can't|could ?n.t|unable|denied|refused|invalid"
    r"|not found|no such|timed? ?out|undefined|unresolved|unexpected|violat|deadlock|exceeded"
    r"|\berr\b|expected .* found)|^E  |\bE[A-Z]{4,}\b"
)
# Stack frames, quoted source, warnings, and tests that passed.
_NOT_AN_ERROR = regex(
    r"""\s*(?:at \S.*(?::\d+|\))|File ".*", line \d|\d+ *\||raise |throw |except |[✓✔]|ok\b|PASS"""
    r"|(?i:(?:npm |\[)?warn))|.*(?:PASSED|\.\.\. ok\b)"
)
# Folders and ids differ from one run to the next.
_VARYING = regex(r"""(?<!\S)["'(]?(?:[A-Z]:)?[/\\~][^\s"']*[/\\]|\b[0-9a-f]{12,}\b""")
# The words of any failure. They count as part of a quotation, but don't make a line distinctive.
_ORDINARY = """
    abort aborting access argument assert assertion assertionerror attribute attributeerror bash bin
    build call cannot cargo cat changes closed code collect2 command commit compilation compile
    complete completed could defined denied detail directory due else elifecycle enoent eof err
    error exception exist exit expected fail failure false fatal file filenotfounderror find found
    git got grep help import importerror information invalid keyerror last ld lifecycle line log ls
    make match mismatched missing module modulenotfounderror more most name nameerror near no node
    non none nonetype nothing npm null object option parent pass path permission previous process
    property py pytest python read reading received recent referenceerror repository result returned
    rule run runtimeerror script see sh short skipped status stderr stdout stop such suite summary
    syntax syntaxerror target terminated test timed timeout token total traceback true try type
    typeerror undefined unexpected unknown unrecognized usage use valueerror warning zero zsh
"""
# Error codes that are just as common, and compilers' and linters' rule numbers.
_ORDINARY_CODE = regex(r"(?i)E(?:NOENT|ACCES|EXIST|INVAL|ISDIR|PERM|PIPE)|(?:[CEFW]|CS|TS)\d{3,4}")
_EXCEPTION = regex(r"\w+(?:Error|Exception): .*")
_QUOTED_NAME = regex(r"""(?<!\w)[`'"‘]([^\s`'"’]+)[`'"’]""")


class _Line:
    """An error line, as the stems of its words."""

    def __init__(self, text: str, ordinary: frozenset[str]) -> None:
        self.text = _VARYING.sub(" ", text)
        self.words = _stems(self.text)
        self.distinctive = {
            word
            for word in self.words
            if len(word) > 1 and word not in ordinary and not _ORDINARY_CODE.fullmatch(word)
        }
        self._names = set(_stems(" ".join(_QUOTED_NAME.findall(self.text))))
        self._exception = _stems("".join(_EXCEPTION.findall(self.text)))
        self._last_clause = _stems(re.split(r": |\] ", self.text.strip())[-1])
        self.codes = set(filterfalse(_ORDINARY_CODE.fullmatch, things.error_codes(text)))

    def strength_in(self, words: list[str], present: set[str]) -> float:
        """Return how many of its distinctive words a memory has, or 0 if that may be chance."""
        shared = self.distinctive & present
        # A short message about another name is another failure.
        if len(shared) <= _SHORT_MESSAGE and self._names and self._names.isdisjoint(present):
            return 0
        if len(shared) >= 3 and len(shared) >= _SHARE_NEEDED * len(self.distinctive):
            return len(shared)
        joined = f" {' '.join(words)} " if shared else ""
        runs = self._quotations(shared) if shared else ()
        return len(shared) if any(f" {' '.join(run)} " in joined for run in runs) else 0

    def _quotations(self, shared: set[str]) -> Iterator[list[str]]:
        """Yield the runs of its words that count as a quotation, given the `shared` words."""
        if len(self._last_clause) >= _SHORTEST_CLAUSE and shared.intersection(self._last_clause):
            yield self._last_clause
        if shared.intersection(self._exception):
            yield self._exception
        # By a run's length: the distinctive words that it needs. Fewer if most of the line matches.
        needed = {4: 3, 5: 2}
        if 2 * len(shared) > len(self.distinctive):
            needed[4] = 1 if shared == self.distinctive else 2
        for length, fewest in needed.items():
            for at in range(max(1, len(self.words) - length + 1)):
                run = self.words[at : at + length]
                if len(run) > 1 and len(shared.intersection(run)) >= fewest:
                    yield run


def suggested(store: Store, output: str, ours: Filter) -> list[Suggestion]:
    """Return the problems and errors that this output shows, best first, with their solutions."""
    ordinary = frozenset(map(stem, [*_ORDINARY.split(), *STOP_WORDS]))
    lines = [_Line(text, ordinary) for text in _error_lines(output)]
    phrase = analyzer.query(" ".join(line.text for line in lines))
    words = [word for word in phrase.words if word.stem not in ordinary and not word.is_number]
    if not words:
        return []
    matches = matching.match_words(store, words[:_MOST_WORDS], Pager(store, PageRequest(1), None))
    problems = ours.replace(memory_types=PROBLEM_TYPES)
    scores = matching.add_up(matches.found)
    best_first = sorted(scores, key=scores.__getitem__, reverse=True)
    passing = (
        key
        for batch in batched(best_first, _KEYS_PER_QUERY)
        for key in sorted(store.narrow(batch, problems), key=scores.__getitem__, reverse=True)
    )
    memories = store.memories(list(islice(passing, _CANDIDATES)), chars=_CHARACTERS_READ)
    strengths = _strengths(lines, {key: _text(one) for key, one in memories.items()})
    best = max(strengths.values(), default=0)
    strong = [key for key, strength in strengths.items() if strength >= best * _SHARE_NEEDED]
    strong = nlargest(suggestions.MOST, strong, key=lambda key: (strengths[key], scores[key], key))
    return suggestions.with_solutions(store, strong, ours, matches.found)


def _strengths(lines: list[_Line], texts: dict[int, str]) -> dict[int, float]:
    strengths = {}
    for key, text in texts.items():
        words = _stems(_VARYING.sub(" ", text))
        present = set(words)
        strengths[key] = max(line.strength_in(words, present) for line in lines)
    for code in set().union(*(line.codes for line in lines)):
        having = [key for key, text in texts.items() if re.search(rf"\b{code}\b", text)]
        if len(having) <= _MOST_WITH_ONE_CODE:
            for key in having:
                strengths[key] += 1
    return {key: strength for key, strength in strengths.items() if strength}


def _error_lines(output: str) -> list[str]:
    """Return the distinct lines that report an error, and the last few, from the end backwards."""
    if len(output) > _HEAD + _TAIL:
        output = f"{output[:_HEAD]}\n{output[-_TAIL:]}"
    lines = [line[:_LINE] for line in _ESCAPE.sub("", output).splitlines() if line.strip()]
    lines = [line for line in lines if not _NOT_AN_ERROR.match(line)]
    errors = list(dict.fromkeys(_reporting(lines)))
    chosen = [*errors[::-1][: _MOST_LINES - 2], *errors[:2], *lines[::-1][:_LAST_LINES]]
    return list(dict.fromkeys(chosen))


def _reporting(lines: list[str]) -> Iterator[str]:
    for at, line in enumerate(lines):
        if _SAYS_ERROR.search(line):
            # After a line such as "panicked at src/main.rs:4:", the message is on the next.
            yield from lines[at : at + 1 + line.rstrip().endswith(":")]


def _text(memory: MemoryRecord) -> str:
    return f"{memory.title}\n{memory.summary or ''}\n{memory.content}"


def _stems(text: str) -> list[str]:
    """Return the stems of a text's words, in order. Skip numbers, and don't split identifiers."""
    return [stem(word) for word in re.findall(r"\w+", fold(text)) if not word[0].isdigit()]

"""Passages and sections, solved problems, and what a hook offers for a prompt or a failure."""

import pytest

import lorepath
from lorepath.graph.internal import Internals
from lorepath.search.offers import Offers
from tests.contract.building import ids, link, load, memory
from tests.test_secret_shapes import AWS

FILLER = "Welcome to our shop, a pleasant place for everyone.\n" * 60
GUIDE = (
    f"# Guide\n\n{FILLER}\n## Refunds\n\nA voucher refund expires after 45 days.\n\n"
    f"```sh\n# Not a heading\n```\n\n### Cash\n\nNever.\n\n## Shipping\n\n{FILLER}"
)
ORDINARY_FAILURES = [
    "Exit code 1",
    "Exit code 127\nbash: line 1: pytets: command not found",
    "cat: /work/shop/notes.txt: No such file or directory",
    "FAILED tests/test_cart.py::test_total - AssertionError: assert 3 == 4\n1 failed, 20 passed",
    "Traceback (most recent call last):\nNameError: name 'x' is not defined",
    "npm ERR! code ELIFECYCLE\nnpm ERR! Test failed.  See above for more details.",
    "fatal: not a git repository (or any of the parent directories): .git",
    "make: *** No rule to make target 'tset'.  Stop.",
    "error: could not compile `shop` (bin) due to 1 previous error",
    "TypeError: Cannot read properties of undefined (reading 'length')",
    "ModuleNotFoundError: No module named 'requests'",
    "Command timed out after 2m 0s",
]


def offered(graph, ask, text):
    with Internals(graph).snapshot() as store:
        return ask(Offers(store, None, lambda id: True), text)


@pytest.mark.parametrize(
    "text",
    [
        GUIDE,
        GUIDE.replace("\n", "\r\n"),
        f"Guide\n=====\n\n{FILLER}\nRefunds\n-------\n\nA voucher refund expires after 45 days.\n",
        f"= Guide\n\n{FILLER}\n== Refunds\n\nA voucher refund expires after 45 days.\n",
    ],
    ids=["Markdown", "CRLF", "reStructuredText", "AsciiDoc"],
)
def test_a_row_names_the_section_that_matched_and_get_gives_only_that(graph, text):
    load(graph, [memory("guide", "Guide", text)])
    for page in (graph.search("voucher"), graph.recall("when does a shop voucher expire?")):
        (hit,) = page
        assert hit.section == "Refunds" and "45 days" in hit.snippet
    part = graph.get("guide", section="refunds")
    assert part.section == "Refunds" and "45 days" in part.content and "Welcome" not in part.content
    assert graph.search().results[0].section is None


def test_a_section_has_its_subsections_and_an_unknown_one_is_refused(graph):
    changes = "".join(f"# 1.{n}\n\n## Fixed\n\nThe widget{n}.\n\n" for n in range(5))
    load(graph, [memory("guide", content=GUIDE), memory("log", content=changes)])
    assert graph.get("guide", section="## Refunds").content.endswith("### Cash\n\nNever.")
    with pytest.raises(lorepath.NotFoundError, match=r"headings: Guide; Refunds; Cash; Shipping\."):
        graph.get("guide", section="Not a heading")
    odd = "# \U0001f469\u200d\U0001f4bb **Set** up\n\nRun it.\n# C\n# C#"
    load(graph, [memory("odd", content=odd)])
    for shown in ("\U0001f469\U0001f4bb Set up", "Set u…"):
        assert graph.get("odd", section=shown).content.endswith("Run it.")
    assert graph.get("odd", section="c#").content == "# C#"
    (hit,) = graph.search("widget3")
    assert graph.get("log", section=hit.section).content == "## Fixed\n\nThe widget3."


def test_a_long_text_with_the_passage_outranks_many_weak_short_ones(graph):
    words = ("voucher", "refund", "expire")
    weak = [memory(f"{word}{n}", content=f"A {word}.") for word in words for n in range(40)]
    load(graph, [*weak, memory("guide", "Guide", GUIDE)])
    first = graph.recall("when does a voucher refund expire?", limit=100)
    rest = graph.recall("when does a voucher refund expire?", limit=100, cursor=first.next_cursor)
    assert ids(first)[0] == "guide" and len({*ids(first), *ids(rest)}) == first.total_count == 121


def test_a_prompt_gets_the_passage_and_scattered_words_get_nothing(storing_secrets, graph):
    scattered = f"A zeppelin. {FILLER} Quartz. {FILLER} Marmalade."
    guide = GUIDE.replace("45 days.", f"45 days, says {AWS}.")
    load(graph, [memory("guide", "Guide", guide), memory("other", "Other", scattered)])
    (found,) = offered(graph, Offers.for_prompt, "when does a voucher refund expire?")
    assert found.section == "Refunds" and found.content.startswith("A voucher refund expires")
    assert AWS not in found.content and "Welcome" not in found.content
    assert offered(graph, Offers.for_prompt, "zeppelin quartz marmalade") == []


def test_a_problem_is_solved_by_a_solution_or_a_finished_task(graph):
    rows = [memory("bug", type="problem"), memory("task", type="task")]
    load(graph, rows, [link("task", "SOLVES", "bug")])

    def solvers():
        (hit,) = graph.search(memory_types=["problem"])
        assert hit.solved_by == graph.get("bug").solved_by
        assert bool(hit.solved_by) == ("bug" not in ids(graph.search(status="open")))
        return [node.id for node in hit.solved_by or ()]

    assert solvers() == []
    graph.update("task", status="done")
    assert solvers() == ["task"]
    assert "End that link" in graph.update("bug", status="open").note
    load(graph, [memory("better")], [link("better", "REPLACES", "task")])
    assert solvers() == ["better"]
    graph.delete("task")
    assert solvers() == []


PROBLEMS = {
    "pool": "psycopg.OperationalError: FATAL: remaining connection slots are reserved (port 5432)",
    "yaml": "ModuleNotFoundError: No module named 'yaml'",
    "reset": "Uploads end in ECONNRESET behind the proxy.",
    "key": "KeyError: 'discount_code'",
    "link": "undefined reference to `sqrt'\ncollect2: error: ld returned 1 exit status",
    "types": "error[E0308]: mismatched types, expected `Duration`, found `u64`",
    "tests": "The cart test failed with an AssertionError when no such file was found.",
}


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("\x1b[31mE   FATAL: remaining connection slots are reserved (port 6543)", ["pool", "fix"]),
        ("ModuleNotFoundError: No module named 'yaml'", ["yaml"]),
        ("Error: read ECONNRESET\n    at TCP.onStreamRead (node:net:217:20)", ["reset"]),
        ("E       KeyError: 'discount_code'", ["key"]),
        ("undefined reference to `foo'\ncollect2: error: ld returned 1 exit status", []),
        ("error[E0308]: mismatched types\n  | ^^^ expected `u32`, found `&str`", []),
        ("error[E0308]: mismatched types\n  | ^^^ expected `Duration`, found `u64`", ["types"]),
        *((text, []) for text in ORDINARY_FAILURES),
    ],
)
def test_a_failure_brings_the_problem_that_quotes_it(graph, ending, expected):
    rows = [memory(id, "A problem", text, type="problem") for id, text in PROBLEMS.items()]
    load(graph, [*rows, memory("fix", type="solution")], [link("fix", "SOLVES", "pool")])
    log = "tests/test_proxy.py::test_uploads_behind_the_proxy PASSED\n" * 2_000
    found = offered(graph, Offers.for_failure, f"{log}{ending}\nDone in 3s\nCleaning up\nBye")
    assert [one.id for one in found] == expected

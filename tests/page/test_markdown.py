"""What the page's reading of Markdown keeps of a text, and what it takes for markup."""

import pytest

from lorepath.graph.page import markdown


def seen(text, is_note=False):
    return " ".join(markdown.plain(text, is_note=is_note).split())


@pytest.mark.parametrize(
    "text",
    [
        "if [[ -f x || -d y ]]; then",
        "[[1,2],[3,4]] and [[1]]",
        "src/**/*.py and lib/**/*.js",
        "2*3*4 in __init__.py",
        r"C:\Users\me\_private\*.txt on \\server, by \d+\.\d+",
        "[TODO]: rotate-keys",
        "[1]: https://example.com/source",
        "[^1]: a footnote",
        "<b>$a_1 * b_1 * c$</b> for $5 and $6",
    ],
)
def test_what_is_not_meant_as_markup_stays(text):
    assert seen(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("# A **bold**, *slanted* and ***loud*** (**word**)", "A bold, slanted and loud (word)"),
        ("这是**粗体**字", "这是粗体字"),
        ("[[Page|label]], [web](https://example.com) &amp; `code`", "label, web & code"),
        ("| a | b |\n|-|-|\n| 1 | cat x | grep y |", "a b 1 cat x | grep y"),
        ("- [ ] open\n- [x] done", "☐ open ☑ done"),
        ("> [!tip] Rest", "Tip: Rest"),
        (r"a \* star", "a * star"),
    ],
)
def test_a_notes_markup_goes(text, shown):
    assert seen(text, is_note=True) == shown

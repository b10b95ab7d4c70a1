"""What the page's reading of Markdown keeps of a text, and what it takes for markup."""

import random
import re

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


def nodes(text, is_note=False):
    return markdown.tree(text, lambda target, _: None if target else "self", is_note=is_note)


def elements(tree):
    for node in tree:
        if not isinstance(node, str):
            yield node
            yield from elements(node[2:])


@pytest.mark.parametrize(
    "text",
    [
        "handlers[name](event) and [a](b) or ![alt](x.png)",
        '[web](https://example.com "a title")',
        "grid[0][1]\n\n[1]: x",
        "- old\n+ new",
        "+ added\n\n- removed\n\n* starred",
        "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a *b*\n+c",
        "404. missing\n500. broken\n7) odd",
        "&amp; &#35; &copy;",
        "make \\\n  all",
        ">>> 1 + 1\n>= 2",
        "name\n====",
        "# a #",
        "<std::vector> from <a@example.com>",
        "[[:alpha:]] df[[name]] [[a|b]] ![[c]]",
        "_private and name_, *.py or x*, **kwargs and x**2",
        "a ==b== c %%d%% e^[f g] ^h",
        "std:: is a namespace",
        "~~~ a\nb",
    ],
)
def test_an_agents_code_stays_as_typed(text):
    assert seen(text) == " ".join(text.split())


def test_an_agents_markup_is_still_rendered():
    text = "# A\n\n**b** *c* `d` ~~e~~ [f](https://example.com)\n\n- g\n\n> h\n\n|i|\n|-|\n|j\\|k|"
    assert seen(text) == "A b c d e f - g h i j\\|k"
    tags = {node[0] for node in elements(nodes(text))}
    assert tags >= {"h2", "strong", "em", "code", "s", "a", "li", "blockquote", "td"}


def test_a_diff_and_indentation_keep_their_shape():
    diff = "- old\n  same\n+ new\n"
    assert nodes(f"It changed:\n{diff}Done")[1] == ["pre", {}, ["code", {}, diff]]
    assert ["span", {"kind": "spaces"}, "    "] in nodes("if x:\n    y")[0]


CODE = [
    *"""handlers[name](event) a[0][1] [x](y) ![p](q) [[r|s]] [[t]] [^1] [u]: &lt; &#9; <v:w>
    __init__ _x y_ 2*3*4 src/**/*.py a~~b~~c \\ \\\\ \\[ $a$ == %% ^id => >= >>> #tag === + +++
    @@ 1. 22) - word Z é 猫 [ ] ( ) ! < & : " ; =""".split(),  # noqa: SIM905
]
MARKUP = ["*", "**", "`", "```", "~~", "#", "##", ">", "|", "|-|-|", "---", "[f](https://e.com)"]


def random_text(chance, pieces):
    gaps = ["", " ", " ", " ", "\n", "\n", "\n\n", "\n  ", "\n    ", "\t", "\r\n"]
    return "".join(
        chance.choice(pieces) + chance.choice(gaps) for _ in range(chance.randint(1, 14))
    )


def shown_characters(tree):
    """What a reader can see, with the address of each link that has a label."""
    for node in tree:
        if isinstance(node, str):
            yield node.replace("☐", "[ ]").replace("☑", "[x]")
            continue
        _, attributes, *children = node
        inside = "".join(shown_characters(children))
        href = attributes.get("href", inside)
        yield attributes.get("marker", "") + (inside if href == inside else f"[{inside}]({href})")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("pieces", "may_go"), [(CODE, ""), (CODE + MARKUP, "*`~#>|-:")])
def test_rendering_never_drops_or_merges_an_agents_characters(seed, pieces, may_go):
    """Only the signs of real markup may go, and all else comes out in its order."""
    chance = random.Random(seed)
    kept = re.compile(rf"[^\s{re.escape(may_go)}]").findall
    for _ in range(1000):
        text = random_text(chance, pieces)
        tree = nodes(text)
        is_marked_up = any(node[0] in ("hr", "em", "strong", "s") for node in elements(tree))
        if may_go or not is_marked_up:
            assert kept("".join(shown_characters(tree))) == kept(text), repr(text)


@pytest.mark.parametrize("is_note", [False, True])
@pytest.mark.parametrize("opening", ["> ", "- "])
def test_the_text_survives_any_nesting(opening, is_note):
    assert seen(opening * 300 + "deep\n\nafter", is_note).endswith("deep after")


@pytest.mark.parametrize("is_note", [False, True])
@pytest.mark.parametrize("piece", ["[", "[ ", "![", "[a", "^["])
def test_open_brackets_are_not_searched_for_their_end(piece, is_note, monkeypatch):
    monkeypatch.delattr("markdown_it.parser_inline.ParserInline.skipToken")
    assert seen(piece * 2000, is_note) == (piece * 2000).strip()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a ==b **c**== if x==1 or y==2", "a b c if x==1 or y==2"),
        ("a %%b%% c `%%d%%` 5%%", "a c %%d%% 5%%"),
        ("a %%b\n\n- c\n\nd%% e\n```\n%%f%%\n```", "a e %%f%%"),
        ("a ^one\n\n- b ^two\n\n^three\n\n2^8", "a b 2^8"),
        ("![[a.png|100]] ![b|10x20](b.png) ![250](c.png) [[d|100]]", "[a.png] [b] [picture] 100"),
        ("a[^1] [^x] ^[a-z] b^[aside]\n\n[^1]: c", "a1 [^x] ^[a-z] b aside 1 c"),
        ("> [!faq]- Why **so**?\n> Because", "Faq: Why so? Because"),
        ("> [!my-kind]\n> Text", "My-kind Text"),
        ("handlers[name](event)", "handlers[name](event)"),
    ],
)
def test_obsidians_additions_are_not_shown_raw(text, shown):
    assert seen(text, is_note=True) == shown

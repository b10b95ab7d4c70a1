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


def code(text):
    return ["pre", {}, ["code", {}, text]]


HUNK = "@@ -1,6 +1,5 @@\n set -e\n \n # clean up\n \n-    echo `date`\n     done\n"


@pytest.mark.parametrize(
    "diff",
    [
        HUNK,
        HUNK.replace("\n \n", "\n\n"),
        HUNK.replace("\n \n", "\n\n").replace("-1,6 +1,5", "-1,1 +1,9"),
        f"diff --git a/x b/x\nnew file mode 100644\nindex 0..1\n--- a/x\n+++ b/x\n{HUNK}\n{HUNK}",
        " # one\n-a *b*\n \n+c\n",
        "2c2\n< old\n---\n> new\n4a5,6\n> # more\n>\n",
        "def f():\n    if a:\n        x()\n\n    y()\n",
        "    a\n      b\n",
        "| x | y |\n|-|-|\n| a || b | c |\n",
        "| x | y | z |\n|-|-|-|\n| a || b |\n",
    ],
)
def test_a_diff_or_other_code_is_one_block(diff):
    assert nodes(f"Before\n\n{diff}\nAfter") == [
        ["p", {}, "Before"],
        code(diff),
        ["p", {}, "After"],
    ]
    assert seen(diff) == " ".join(diff.split())


def test_a_diff_ends_with_its_hunk_and_may_be_in_a_list():
    assert [node[0] for node in nodes(f"{HUNK}\n- a bullet")] == ["pre", "ul"]
    indented = "".join(f"  {line}\n" for line in HUNK.splitlines())
    assert code(HUNK) in elements(nodes(f"- It changed:\n{indented}- Next"))


@pytest.mark.parametrize(
    "text",
    [
        "find . -name '*test*'",
        'grep "*error*" log',
        'echo "a *b* c"',
        "ls *test* or find . -name *test*",
        "KEYS user:*name* and a-*b* or {*c*,*d*}",
        "char *p = (char*) q",
        "SELECT count(*), t.* FROM t WHERE a LIKE '*b*'",
        "sort in \\\n  > out.txt",
        "sort in\n> out",
        "> app@1.0 build\n> tsc",
        "> a + b\n3",
        "> a\n>>> b",
        "< old\n---\n> new",
        "---\nkey: value\n---\nother: value",
        "a:\n  # why\n  b: c",
        "#!/bin/sh\n# Clean up\nrm x",
        "# clean up\nrm x",
        "df[[Py]] f()[[Py]] x = [[Py]] if [[ Py ]]",
        '[[bin]]\nname = "x"',
        "x[[#a|b]] [[#a|b]]",
        "see [0](#1)",
        "* * * * * /bin/job",
        "* 5 * * 1 /bin/job",
        "- - a",
        "a.rb:1:in `f'\n  from a.rb:2:in `g'",
        "undefined reference to `f' in `g'",
        "now=`date`",
        "  two spaces in",
        "$$\na  *b*\n$$",
    ],
)
def test_shell_and_its_kin_stay_whole_where_every_title_names_a_memory(text):
    tree = markdown.tree(text, lambda *_: "id", is_note=False)
    assert {node[0] for node in elements(tree)} <= {"p", "br", "span"}
    assert "".join(shown_characters(tree)) == text
    assert seen(text) == " ".join(text.split())


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("# Title\nText", "h2"),
        ("Text\n## part\nText", "h3"),
        ("Ada said:\n> No\n> way", "blockquote"),
        ("a\n\n---\n\nb", "hr"),
        ("It is *not* so (*really*)", "em"),
        ("**Note:** use --force **only** here", "strong"),
        ("See ([[Py]])", "a"),
        ("[go](#the-end)\n\n## The end", "a"),
    ],
)
def test_clear_markup_is_not_taken_for_code(text, tag):
    tree = markdown.tree(text, lambda *_: "id", is_note=False)
    assert tag in {node[0] for node in elements(tree)}


@pytest.mark.parametrize("is_note", [False, True])
@pytest.mark.parametrize(
    "text",
    ["` `` " * 4000, "- a\n" * 11_000, "|a" * 200 + "\n" + "|-" * 200 + "\n" + "|b\n" * 60],
    ids=["code", "bullets", "table"],
)
def test_a_text_with_too_many_elements_is_shown_as_typed(text, is_note):
    assert nodes(text, is_note) == [["pre", {"kind": "typed-text"}, text]]

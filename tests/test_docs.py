"""The manual is true: its examples run, its links lead somewhere, its reference is the code's."""

import json
import re
import shlex
from pathlib import Path

import click
import pytest

import lorepath
from lorepath.cli import demo, root
from lorepath.server.mcp.tools import TOOLS
from lorepath.version import FORMAT, __version__
from scripts import reference
from tests.repositories import git, repository
from tests.running import run

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
SOURCE = "".join(
    path.read_text(encoding="utf-8")
    for pattern in ("*.py", "*.js")
    for path in (ROOT / "src").rglob(pattern)
)
EXAMPLES = {
    name: re.findall(r"(?ms)^```(console|python|json)\n(.*?)^```", text)
    for name, text in TEXTS.items()
}


def transcript(command, status):
    """What a terminal would show for a command."""
    words = shlex.split(command)
    start = words.index("lorepath")
    variables = dict(word.split("=") for word in words[:start])
    return run(*words[start + 1 :], status=status, **variables).transcript


def pattern(shown):
    """A line of `...` stands for any lines, and `...` within a line for any part of it."""
    return "".join(
        r"(?:.*\n)*" if line == "...\n" else ".*".join(map(re.escape, line.split("...")))
        for line in shown.splitlines(keepends=True)
    )


def checkout(folder):
    """A clone that has `cart.py`. Its remote, beside it, has a later commit that edits `total`."""
    first = repository(folder / "first")
    (first / "cart.py").write_text("def total(prices):\n    return round(sum(prices))\n")
    git(first, "add", ".")
    git(first, "commit", "-m", "Add the cart")
    git(folder, "clone", "--bare", first, "shop.git")
    git(folder, "clone", "shop.git", "shop")
    (first / "cart.py").write_text("def total(prices):\n    return int(sum(prices))\n")
    git(first, "commit", "-am", "Truncate totals")
    git(first, "push", folder / "shop.git", "HEAD")
    return folder / "shop"


@pytest.mark.parametrize("page", [name for name in PAGES if EXAMPLES[name]])
def test_the_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "\n$ git " in TEXTS[page]:
        monkeypatch.chdir(checkout(tmp_path))
        monkeypatch.delenv("LOREPATH_PROJECT")
    Path("workspace.json").write_text(json.dumps(demo.tana_export()))
    for language, text in EXAMPLES[page]:
        if language == "python":
            exec(text, {})
        elif language == "json":
            assert json.loads(text)
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
            if command.startswith("git "):
                git(Path.cwd(), *shlex.split(command)[1:])
                continue
            said = transcript(command, status=shown.startswith("Error:"))
            assert re.fullmatch(pattern(shown), said), said


def anchor(title):
    return re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")


def test_links_lead_to_pages_and_headings_that_exist():
    for name, text in TEXTS.items():
        prose = re.sub(r"`[^`\n]+`", "code", text)
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = PAGES[name].parent / (file or name)
            assert target.exists(), (name, file)
            titles = re.findall(r"(?m)^#+ (.*)", TEXTS.get(target.name, ""))
            assert not heading or heading in map(anchor, titles), (name, heading)
    assert [name for name in PAGES if f"{name})" not in TEXTS["README.md"]] == ["README.md"]


def test_the_pages_that_the_source_names_exist():
    assert set(re.findall(r"docs/([a-z-]+\.md)", SOURCE)) <= PAGES.keys()


def test_the_commands_that_are_only_mentioned_have_those_options():
    commands = root.every_command()
    for name, text in TEXTS.items():
        lines = "\n".join(re.findall(r"(?ms)^```sh\n(.*?)^```", text))
        calls = re.findall(r"(?m)(?:^|&& )lorepath ([a-z][^#&\n]*)", lines)
        for call in calls + re.findall(r"`lorepath ([a-z][^`]*)`", text):
            verb, *words = call.split()
            assert verb in commands, (name, call)
            settings = root.context_settings | commands[verb].context_settings
            options = commands[verb].get_params(click.Context(commands[verb], **settings))
            known = {spelling for one in options for spelling in one.opts + one.secondary_opts}
            assert {word for word in words if word.startswith("--")} <= known, (name, call)


def test_the_messages_to_look_up_are_the_codes():
    messages = re.findall(r"(?m)^\| `(.*?)` \|", TEXTS["troubleshooting.md"])
    parts = [part.strip() for one in messages for part in re.split(r"\.\.\.|\d+ \w+", one)]
    assert parts and [part for part in parts if part not in SOURCE] == []


def test_the_format_is_todays():
    assert f"`format`, which is {FORMAT}." in TEXTS["import-export.md"]
    assert f"writes format {FORMAT}." in TEXTS["troubleshooting.md"]


def test_the_reference_is_up_to_date():
    for path, text in reference.pages().items():
        assert TEXTS[path.name] == text, "run `make docs`"


def described(page, name):
    """A reference page's section, with the shared sections that it links to."""
    sections = dict(re.findall(r"(?ms)^#+ ([^\n]+)\n(.*?)(?=^#|\Z)", TEXTS[page]))
    anchors = {anchor(title): text for title, text in sections.items()}
    links = re.findall(r"\]\(#([^)]+)\)", sections[name])
    return sections[name] + "".join(anchors[link] for link in links)


def test_the_reference_has_every_option_of_every_command():
    for name, command in {"lorepath": root, **root.every_command()}.items():
        text = described("commands.md", name) + described("commands.md", "Shared options")
        options = [one for one in command.params if isinstance(one, click.Option)]
        spellings = {spelling for one in options if not one.hidden for spelling in one.opts}
        assert spellings <= set(re.findall(r"--[\w-]+", text)), name


def test_the_reference_has_every_argument_and_result_of_every_tool():
    for name, tool in TOOLS.items():
        text = described("tools.md", name)
        item = tool.gives["properties"].get("results", {}).get("items", {})
        names = {*tool.takes["properties"], *tool.gives["properties"], *item.get("properties", ())}
        assert names <= set(re.findall(r"`(\w+)`", text)), name


def test_the_changelog_begins_with_this_version():
    assert re.findall(r"(?m)^## (.*)", TEXTS["CHANGELOG.md"])[0] == __version__


def test_every_setting_and_every_method_is_documented():
    assert [
        name
        for name in re.findall(r'"((?:LOREPATH|MEMORY)_[A-Z_4]+)"', SOURCE)
        if name not in TEXTS["settings.md"]
    ] == []
    assert [
        name
        for name in dir(lorepath.Graph)
        if name[0] != "_" and f"`{name}`" not in TEXTS["library.md"]
    ] == []


def test_the_methods_and_errors_that_the_manual_lists_exist():
    tables = "".join(re.findall(r"(?m)^\|.*", TEXTS["library.md"]))
    names = set(re.findall(r"`(\w+)`", tables)) - {"expected_updated_at"}
    assert names and names - {*lorepath.__all__, *dir(lorepath.Graph)} == set()

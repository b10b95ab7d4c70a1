"""Notes as Logseq, Dendron and Notion write them."""

import pytest

from tests.contract.mirrors.vaults import Vault


def day(memory):
    return memory.created_at.date().isoformat()


def test_logseq(graph, vault):
    page = """title:: Road map
alias:: Plan, [[The plan]]
tags:: steering wheel, [[Motor]] #v2
Type:: [[Feature]]
quote:: "[[Not a link]]"

## Heading
\t\t- In [[work/Q1?]] with #ada and #[[big idea]], on [[Dec 5th, 2020]] in [[C#]]
\t\t  id:: 6356e902-3b7b-4cb2-8c3e-6a904c813c40
- [see](((6356e902-3b7b-4cb2-8c3e-6a904c813c40))) ((6356e902)) [label]([[work/Q2]])
- #+BEGIN_QUERY
  {:query [[?b]]}
  #+END_QUERY
"""
    files = {
        "pages/roadmap": page,
        "pages/work___Q1%3F": "- q",
        "pages/Ada": "- alias:: A\n- b:: c",
    }
    files |= {"journals/2020_12_05": "- [[the plan]] [[A]]", "logseq/bak/pages/Ada": "old"}
    settings = '{;; :hidden ["pages"]\n :hidden ["/secret"]}'
    report = vault.mirror(files | {"logseq/config.edn": settings, "secret/a": "x"})
    assert (report.dialect, vault.mirror().dialect) == ("Logseq", "Logseq")
    plan = graph.get("roadmap")
    assert (plan.title, plan.tags) == ("Road map", ["steering wheel", "motor", "v2", "ada"])
    assert vault.placeholders() == sorted(
        ["C#", "Feature", "Motor", "big idea", "steering wheel", "v2", "work/Q2"]
    )
    written = {"pages/work___Q1%3F.md", "pages/Ada.md", "journals/2020_12_05.md"}
    assert vault.leads_to("Plan") == written | set(vault.placeholders())
    assert [hit.id for hit in graph.search(fields={"type": "feature"})] == [plan.id]
    assert vault.leads_to("2020_12_05") == {"pages/roadmap.md", "pages/Ada.md"}
    assert day(graph.get("Dec 5th, 2020")) == "2020-12-05" and report.memories == 11


def test_logseq_journals_follow_the_formats_in_its_settings(graph, vault):
    vault.mirror({"journals/2021-03-02": "- x"})
    id = graph.get("2021-03-02").id
    formats = ':journal/page-title-format "EEE, dd.MM.yyyy" :journal/file-name-format "yyyy-MM-dd"'
    vault.mirror({"logseq/config.edn": f"{{{formats}}}"})
    assert (graph.get(id).title, day(graph.get(id))) == ("Tue, 02.03.2021", "2021-03-02")


def test_dendron(graph, vault):
    settings = "workspace:\n  vaults:\n  - fsPath: one\n  - {fsPath: two, name: Second}"
    links = "[[Label|lang.json#part]] ![[dendron://Second/root]] [[root]] [[lang.*]] [[x|lang.txt]]"
    standup = f"---\ntitle: Standup\ncreated: 1595003088839\n---\n{links}"
    files = {"one/team.standup": standup, "one/lang.json.md": "", "dendron.yml": settings}
    assert vault.mirror(files | {"one/root": "", "two/notes/root": ""}).dialect == "Dendron"
    note = graph.get("team.standup")
    assert (note.title, day(note)) == ("Standup", "2020-07-17")
    assert vault.leads_to(note.id) == {
        *("one/lang.json.md", "two/notes/root.md", "one/root.md", "lang.txt")
    }


def test_notion(graph, vault):
    top, page, lost = (digit * 32 for digit in "abc")
    links = f"[C#](Top%20{top}/C#%20tips%20{page}.md#part) [x](Lost%20{lost}.md) [y](a#1/b.png)"
    files = {f"Top {top}": f"# Top: all\n\n{links}", f"Top {top}/C# tips {page}": "Text"}
    assert vault.mirror(files).dialect == "Notion"
    assert graph.get("Top").title == graph.get(f"Top {top}").title == "Top: all"
    assert vault.leads_to("Top") == {f"Top {top}/C# tips {page}.md", "Lost"}
    id = graph.get("C# tips").id
    vault.remove(f"Top {top}/C# tips {page}")
    vault.mirror({f"Other {page}": "All new"})
    assert graph.get(id).title == "Other"


@pytest.mark.parametrize(
    ("properties", "expected"),
    [("Date: 2021/2/3", "2021-02-03"), ("date: 2021-02-03\ncreated: 2020-01-01", "2020-01-01")],
)
def test_a_date_stands_in_for_created(graph, vault, properties, expected):
    assert vault.mirror({"a": f"---\n{properties}\n---\n"}).dialect is None
    assert day(graph.get("a")) == expected


def test_a_title_that_two_notes_have_leads_to_neither(vault):
    titled = "---\ntitle: Intro\n---\n"
    vault.mirror({"a": titled, "b": titled, "c": "[[Intro]]"})
    assert vault.leads_to("c") == {"Intro"}


def test_claude_code_links_by_the_name_property(graph, vault):
    files = {
        "a": "[[plan-first]] [[deploy]] [[colon]] [file](deploy.md)",
        "feedback_plan": "---\nname: plan-first\n---\nPlan.",
        "deploy": "---\nname: old-deploy\n---\nOld.",
        "project_deploy": "---\nname: deploy\n---\nNew.",
        "broken": "---\nname: colon\ndescription: Rule: a colon\n---\nText.",
    }
    vault.mirror(files)
    assert vault.placeholders() == ["colon", "plan-first"]
    assert vault.mirror({"MEMORY": "- [A](a.md)"}).dialect == "Claude Code"
    assert vault.leads_to("a") == {f"{name}.md" for name in files} - {"a.md"}
    assert vault.placeholders() == []


def test_only_a_name_property_beats_a_file_name(graph, vault):
    files = {"MEMORY": "x", "Ada": "y", "Bob": "z", "other": "---\naliases: [Ada]\nname: Bob\n---"}
    vault.mirror(files)
    vault.mirror({"a": "[[Ada]] [[Bob]]"})
    assert vault.leads_to("a") == {"Ada.md", "other.md"}
    assert vault.mirror({".obsidian/app.json": "{}"}).dialect == "Obsidian"
    assert vault.leads_to("a") == {"Ada.md", "Bob.md"}


def test_serena(graph, tmp_path):
    (tmp_path / ".serena").mkdir()
    vault = Vault(tmp_path / ".serena/memories", graph)
    core = "Read `mem:web/core`, then mem:style. Not `mem:`, shmem:x or\n```\nmem:code\n```"
    assert vault.mirror({"core": core, "web/core": "`mem:core`", "style": "x"}).dialect == "Serena"
    assert vault.leads_to(graph.search("then").results[0].id) == {"web/core.md", "style.md"}
    vault.mirror({"a": "`mem:house rules`, `mem:web/*`, mem:web/ `mem:x y/*`", "house rules": "x"})
    assert vault.leads_to("a") == {"house rules.md"}
    assert vault.placeholders() == []


def test_a_no_break_space_is_a_space(graph, vault):
    links = "[[Big\u00a0outage]] [[Pool size]] [[No\u202fone]] [[No one]] ![[a\u00a0b.xyz]]"
    files = {"a": links, "Big outage": "x", "Pool\u00a0size": "y", "a\u00a0b.xyz": "", ".b.md": ""}
    assert vault.mirror(files).left_out == {
        ".xyz files, which are not read": 1,
        "files and folders whose name begins with a dot": 1,
    }
    assert vault.leads_to("a") == {"Big outage.md", "Pool\u00a0size.md", "No one"}

"""The Plan view on large plans, imported lists and other projects."""

import pytest

from tests.contract.building import chain, link, load, memory

pytestmark = pytest.mark.external


def test_an_imported_list_is_ordered(page, graph, expect):
    load(graph, links=chain(["app", "lib", "libc"]))
    page.goto("/#/plan")
    page.get_by_role("link", name="Order all types").click()
    expect(page.locator(".card .title")).to_have_text(["libc", "lib", "app"])


def test_a_goal_of_another_project_is_shown(page, graph, expect):
    load(graph, [memory("Launch", type="task", project="blog"), memory("Other", project="shop")])
    page.goto("/#/plan?project=shop&goal=Launch")
    expect(page.locator(".stages li")).to_have_text(["Launch"])


def test_a_large_plan_leads_with_its_deadlock_and_a_task_can_be_found(page, graph, expect):
    steps = [f"step {n}" for n in range(60)]
    tasks = [memory(name, type="task") for name in (*steps, "Hen", "Egg", "Paint the fence")]
    loop = [link("Hen", "DEPENDS_ON", "Egg"), link("Hen", "BLOCKS", "Egg")]
    load(graph, tasks, [*chain(["Paint the fence", *steps]), *loop])
    page.goto("/#/plan")
    expect(page.get_by_role("heading", name="1 deadlock")).to_be_in_viewport()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".card.repeat")).to_have_count(1)

    page.get_by_label("Find").fill("fence")
    page.keyboard.press("Enter")
    expect(page.locator(".stages li")).to_have_text(["Paint the fencewaits for step 0"])
    expect(page.locator(".answer > .stage .link")).to_have_count(1)

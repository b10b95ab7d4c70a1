"""How the key of `lorepath view` reaches a browser, and what the page does without it."""

import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.contract.building import load
from tests.running import serving

pytestmark = pytest.mark.external
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's way to open a browser")


@pytest.fixture
def context(browser, graph):
    load(graph, ["Pool size"])
    with browser.new_context() as context:
        yield context


def visit(context, address):
    page = context.new_page()
    page.goto(address)
    return page


def test_tabs_share_the_key_and_one_that_lacked_it_recovers(context, target, expect):
    with serving("view", "--no-browser", "--db", target) as address:
        url = address.partition("?")[0]
        early = visit(context, url)
        expect(early.get_by_role("alert")).to_contain_text("This page needs its key")
        expect(visit(context, address).locator(".hits")).to_contain_text("Pool size")
        expect(early.locator(".hits")).to_contain_text("Pool size")
        later = visit(context, f"{url}#/memory?id=Pool size")
        later.get_by_role("button", name="Confirm").click()
        expect(later.locator("#outcome")).to_contain_text("Confirmed")
        assert context.cookies() == []


def test_an_earlier_runs_key_is_refused_and_does_not_replace_the_new_one(context, target, expect):
    command = ("view", "--no-browser", "--db", target)
    with serving(*command) as old:
        page = visit(context, old)
        expect(page.locator(".hits")).to_be_visible()
    with serving(*command, port=urlsplit(old).port) as new:
        expect(page.get_by_role("alert")).to_contain_text("new for each run")
        expect(visit(context, new).locator(".hits")).to_be_visible()
        for tab in (page, visit(context, old), visit(context, new.partition("?")[0])):
            expect(tab.locator(".hits")).to_be_visible()


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """A pipe that gets the argument of the desktop's browser, `xdg-open`."""
    os.mkfifo(pipe := tmp_path / "opened")
    # Python may call a browser again if it exits at once, and the pipe is read only once.
    script = f'#!/bin/sh\n[ -e "$0.ran" ] && exit\n: >"$0.ran"\nprintf %s "$1" >"{pipe}"\n'
    (tmp_path / "xdg-open").write_text(script)
    (tmp_path / "xdg-open").chmod(0o700)
    for name, value in {"PATH": str(tmp_path), "DISPLAY": "none", "BROWSER": ""}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("WSL_DISTRO_NAME", raising=False)
    return pipe


@linux
def test_the_key_is_not_on_the_browsers_command_line(context, target, opened, expect):
    with serving("view", "--db", target) as address:
        link = opened.read_text()
        file = Path(urlsplit(link).path)
        assert address.partition("=")[2] not in link
        assert file.stat().st_mode & 0o077 == file.parent.stat().st_mode & 0o077 == 0
        expect(visit(context, link).locator(".hits")).to_contain_text("Pool size")
    assert not file.parent.exists()


@linux
def test_a_browser_that_the_user_names_gets_the_address(target, opened):
    with serving("view", "--db", target, BROWSER=str(opened.with_name("xdg-open"))) as address:
        assert opened.read_text() == address

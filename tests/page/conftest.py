"""The web page, in real Chromium. Any error in the browser's console fails a test."""

import os
import shutil
from contextlib import contextmanager

import pytest

import lorepath
from tests.contract.building import ids
from tests.running import serving

TOKEN = "a-long-and-secret-token"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import sync_playwright

    program = (
        os.environ.get("LOREPATH_TEST_CHROMIUM")
        or shutil.which("chromium")
        or shutil.which("chromium-browser")
    )
    assert program, "needs Chromium on the PATH, or in LOREPATH_TEST_CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    return expect


@contextmanager
def tab(browser, address, **options):
    """A tab that has been to the address, and so has any key that is in it."""
    url = address.partition("?")[0]
    credentials = {"username": "", "password": TOKEN}
    with browser.new_context(base_url=url, http_credentials=credentials, **options) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda message: "status of 4" in message.text or faults.append(message.text)
        )
        page.on(
            "request",
            lambda request: request.url.startswith((url, "blob:")) or faults.append(request.url),
        )
        if address != url:
            # The key is saved before this request. On a busy machine the network is idle earlier.
            with page.expect_request("**/api/store*"):
                page.goto(address)
            page.wait_for_load_state("networkidle")
            page.goto("about:blank")
        yield page
        assert faults == []


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def stop_polling(page):
    page.route("**/api/mark*", lambda route: route.fulfill(json={"mark": "never moves"}))


class Held:
    """Holds back the requests to an address until `release`."""

    def __init__(self, page, address):
        self.routes, self.is_holding = [], True
        page.route(address, self._hold)

    def _hold(self, route):
        if self.is_holding:
            self.routes.append(route)
        else:
            route.continue_()

    def release(self):
        self.is_holding = False
        for route in self.routes:
            route.continue_()


def import_notes(graph, tmp_path, texts):
    """Import a folder that has these texts, by path. Returns the notes' ids, by path too."""
    for path, text in texts.items():
        (tmp_path / "notes" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "notes" / path).write_text(text, encoding="utf-8")
    graph.import_file(tmp_path / "notes")
    notes = map(graph.get, ids(graph.search(memory_types=["note"])))
    return {note.context.get("source_path"): note.id for note in notes}


@pytest.fixture
def graph(target):
    """An agent's hold on the store that `page` shows."""
    with lorepath.open(target, allow_cycles=True) as opened:
        yield opened


@pytest.fixture
def page(browser, target, graph):
    with (
        serving("view", "--no-browser", "--db", target) as url,
        tab(browser, url, timezone_id="Pacific/Auckland") as page,
    ):
        yield page

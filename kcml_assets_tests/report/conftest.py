import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright

from kcml_assets.report import report_path
from kcml_assets.report.page import write_report


class Reader:
    """The report, open in a browser."""

    def __init__(self, tab):
        self.tab, self.faults = tab, []
        tab.on("pageerror", lambda error: self.faults.append(error))
        tab.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        tab.on("dialog", lambda dialog: (self.faults.append("a dialog"), dialog.dismiss()))
        tab.on(
            "request",
            lambda sent: sent.url.startswith(("file:", "data:", "blob:")) or self.faults.append(sent.url),
        )

    def open(self, study):
        page = report_path(study.folder)
        if not page.exists():
            write_report(study.folder, page, "edited")
        self.tab.goto(page.as_uri())
        self.tab.wait_for_selector("main[aria-busy=false]")
        return self

    def after(self, act):
        """Act, and wait for the page that it leads to."""
        self.tab.evaluate("() => document.querySelector('h1').classList.add('before')")
        act()
        self.tab.wait_for_selector("h1:not(.before)")
        return self

    def go(self, **place):
        change = "(place) => { location.hash = new URLSearchParams(place) }"
        return self.after(lambda: self.tab.evaluate(change, place))

    def search(self, text):
        self.tab.fill("#search", text)
        return self.after(lambda: self.tab.press("#search", "Enter"))

    def text(self, selector="main"):
        return self.tab.locator(selector).first.inner_text()

    def sections(self):
        return self.tab.eval_on_selector_all("section", "(all) => all.map((section) => section.id)")

    def rows(self, section):
        cells = "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
        return self.tab.eval_on_selector_all(f"#{section} tbody tr", cells)

    def download(self, section):
        with self.tab.expect_download() as started:
            self.tab.locator(f"#{section}").get_by_text("Download CSV").first.click()
        with started.value.path().open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def traces(self, section):
        """Each plot's traces, once it has been scrolled to and drawn."""
        for plot in (plots := self.tab.locator(f"#{section} .plot")).all():
            plot.scroll_into_view_if_needed()
            plot.locator(".main-svg").first.wait_for()
        return plots.evaluate_all("(plots) => plots.map((plot) => plot.data)")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def reader(browser):
    """Whatever a test does, the page must raise no error and ask the network for nothing."""
    with browser.new_page(offline=True) as tab:
        reader = Reader(tab)
        yield reader
    assert reader.faults == []

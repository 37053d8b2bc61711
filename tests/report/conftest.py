import shutil

import pytest
from support import waveprof


@pytest.fixture(scope="session")
def browser():
    pytest.importorskip("selenium")
    if not shutil.which("chromedriver"):
        pytest.skip("Chromium's driver is not installed")
    from report.browser import start_chromium

    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(browser):
    """`page.open()` takes the arguments of `report`, and the view to open on."""
    from report.browser import Page

    class ReportPage(Page):
        def open(self, *arguments, view=""):
            waveprof("report", *arguments)
            self.load("report.html", view and f"view={view}")

    yield ReportPage(browser)
    assert browser.get_log("browser") == []

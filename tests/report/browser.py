"""Drives the HTML report in headless Chromium, as a reader would. bench/page.py uses it too."""

import json
import os
import re
import shutil
from pathlib import Path

from selenium import webdriver

Keys = webdriver.Keys
# The page is ready once it has unpacked its events and drawn a frame.
UNTIL_DRAWN = """
const drawn = () => requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())));
const wait = () => (document.querySelector("main") ? drawn() : setTimeout(wait, 5));
wait();
"""


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = "gpu quic background-networking component-update sync dev-shm-usage"
    for flag in ["headless", "no-first-run", *(f"disable-{name}" for name in quiet.split())]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    unsanitized = {**os.environ, "LD_PRELOAD": ""}
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"), env=unsanitized)
    return webdriver.Chrome(service=service, options=options)


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.resize(1300, 900)
        self.prefer_theme("light")

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def prefer_theme(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def load(self, path, address=""):
        """Returns the milliseconds until it was drawn."""
        uri = Path(path).resolve().as_uri()
        # The browser would only jump within a page that it has.
        if self.driver.current_url.startswith(uri):
            self.driver.get("about:blank")
        self.driver.get_log("performance")
        self.driver.get(uri + (address and f"#{address}"))
        return self.settle()

    def settle(self):
        return self.driver.execute_async_script(UNTIL_DRAWN)

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.script(script, selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def box(self, selector):
        return self.script(
            "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector
        )

    def with_text(self, selector, text):
        script = """return [...document.querySelectorAll(arguments[0])]
                      .find(e => e.textContent.includes(arguments[1]))"""
        found = self.script(script, selector, text)
        assert found, f"no {selector} has {text!r}: {self.texts(selector)}"
        return found

    def click(self, selector, text=""):
        self.with_text(selector, text).click()
        self.settle()

    def type(self, selector, text):
        """Replaces what the box holds."""
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text)
        self.settle()

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        self.settle()

    def mouse(self, kind, x, y, **more):
        event = {"type": kind, "x": x, "y": y, **more}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def drag(self, x, y, to_x, **more):
        """It is a click if it ends where it began."""
        button = {"button": "left", "clickCount": 1, **more}
        self.mouse("mousePressed", x, y, **button)
        self.mouse("mouseMoved", to_x, y, buttons=1, **button)
        self.mouse("mouseReleased", to_x, y, **button)
        self.settle()

    def requests(self):
        log = self.driver.get_log("performance")
        events = [json.loads(line["message"])["message"] for line in log]
        return [e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")]

    def view(self):
        return self.text("header [aria-current]")

    def facts(self, within=".panel"):
        """Each heading with its value, in their order."""
        return dict(zip(self.texts(f"{within} dt"), self.texts(f"{within} dd"), strict=True))

    def rows(self, table):
        script = """return [...document.querySelectorAll(arguments[0] + " tbody tr")]
                      .map(row => [...row.cells].map(cell => cell.textContent))"""
        return self.script(script, table)

    def is_in_sight(self, selector):
        """Whether a click on its middle would hit it."""
        script = """const wanted = document.querySelector(arguments[0]);
                    const { x, y, width, height } = wanted.getBoundingClientRect();
                    return wanted.contains(document.elementFromPoint(x + 9, y + height / 2))"""
        return self.script(script, selector)

    def window(self):
        """The times that the timeline shows, as its export command has them."""
        return [int(time) for time in re.findall(r"--\w+ (\d+)", self.text("#timeline code"))]

    def place(self, track, time):
        """Where the first row of a track of the timeline is at a time."""
        start, end = self.window()
        canvas = self.box(".stage canvas")
        top = self.with_text(".track", track).rect["y"]
        return canvas["x"] + canvas["width"] * (time - start) / (end - start), top + 11

    def pixel(self, x, y, canvas=".stage canvas"):
        script = """const canvas = document.querySelector(arguments[0]);
                    const { x, y } = canvas.getBoundingClientRect();
                    const copy = new OffscreenCanvas(1, 1).getContext("2d");
                    const [left, top] = [x - arguments[1], y - arguments[2]].map(Math.ceil);
                    copy.drawImage(canvas, left, top);
                    return [...copy.getImageData(0, 0, 1, 1).data]"""
        return self.script(script, canvas, x, y)

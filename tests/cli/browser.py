"""Uses a page in headless Chromium, through tests/browser/drive.js."""
import json
import subprocess
import unittest

import support


class Browser:
    """One Chromium with one window. Creating it skips the test when a tool is absent."""

    def __init__(self):
        if support.SANITIZED:
            raise unittest.SkipTest("the page is the same from the sanitized build")
        command = [support.need("node"), support.ROOT / "tests/browser/drive.js", support.need("chromium")]
        if not (support.ROOT / "build/node_modules/playwright-core").is_dir():
            support.missing("playwright-core (see scripts/node-tools)")
        self.driver = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def close(self):
        self.driver.communicate(timeout=support.HANG_SECONDS)

    def ask(self, action, *args):
        """Runs one of the driver's actions, and returns its value."""
        print(json.dumps([action, *args]), file=self.driver.stdin, flush=True)
        line = self.driver.stdout.readline()
        answer = json.loads(line) if line else {"error": "the driver has ended"}
        if "error" in answer:
            raise AssertionError(f"{action} {args}: {answer['error']}")
        return answer["value"]

    def act(self, action, *args):
        """Runs an action, and waits until the page has drawn its effect."""
        self.ask(action, *args)
        self.ask("settle")

    def open(self, address, **options):
        self.act("open", address, options)

    def click(self, selector, **options):
        self.act("element", selector, "click", options)

    def fill(self, selector, text):
        self.act("element", selector, "fill", text)

    def press(self, *keys):
        for key in keys:
            self.act("press", key)

    def text(self, selector):
        return self.ask("element", selector, "innerText")

    def texts(self, selector):
        return self.ask("element", selector, "allTextContents")

    def address(self):
        return self.ask("evaluate", "location.href")

    def problems(self):
        """The script errors, dialogs and requests to other addresses since the page was opened."""
        return self.ask("problems")


class PageTestCase(support.TestCase):
    """Its tests share one browser. None may cause a script error or a request to another address."""

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.problems(), [])

    def visit(self, address, **window):
        """Opens a trace's page, and fails at once if its script does."""
        self.browser.open(address, **window)
        self.browser.act("element", "body[data-state]", "waitFor")
        self.assertEqual(self.browser.texts("#failure"), [""])

    def show(self, *command, **window):
        """Opens the page that a command of tracemill writes."""
        page = self.tmp / "page.html"
        support.run(*command, "-f", "html", "-o", page)
        self.visit(page.as_uri(), **window)

    def evaluate(self, expression):
        return self.browser.ask("evaluate", expression)

    def value(self, selector):
        """The exact figure behind an element's text."""
        return int(self.browser.ask("element", selector, "getAttribute", "data-value"))

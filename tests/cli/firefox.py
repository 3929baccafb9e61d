"""Uses a page in headless Firefox, through its Marionette protocol on loopback."""
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import support

PREFERENCES = {
    "marionette.port": 0,  # any that is free
    # Without names and proxies, Firefox's own services reach nothing.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "dom.ipc.processPrelaunch.enabled": False,
}
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # WebDriver's key for the id of an element


def wait_for(condition, what):
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + support.HANG_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain for {what}")
        time.sleep(0.05)
    return value


class Firefox:
    """One Firefox with a profile of its own. `add_cleanup` is given what ends it. Its absence skips the test."""

    def __init__(self, add_cleanup):
        if support.SANITIZED:
            raise unittest.SkipTest("the page is the same from the sanitized build")
        program = support.need("firefox-esr")
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        add_cleanup(folder.cleanup)
        self.home = Path(folder.name)
        lines = [f"user_pref({json.dumps(key)}, {json.dumps(value)});\n" for key, value in PREFERENCES.items()]
        (self.home / "user.js").write_text("".join(lines))
        with open(self.home / "log", "wb") as log:
            self.process = subprocess.Popen(
                [program, "--headless", "--marionette", "--no-remote", "--profile", self.home],
                env={"PATH": os.environ["PATH"], "HOME": folder.name, "MOZ_CRASHREPORTER_DISABLE": "1"},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        add_cleanup(self.end)
        connection = socket.create_connection(("127.0.0.1", wait_for(self.port, "Firefox to listen")))
        add_cleanup(connection.close)
        connection.settimeout(support.HANG_SECONDS)
        self.stream = connection.makefile("rwb")
        add_cleanup(self.stream.close)
        self.receive()  # its greeting
        self.ask("NewSession")
        self.ask("SetTimeouts", script=1000 * support.HANG_SECONDS)

    def end(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def port(self):
        if self.process.poll() is not None:
            raise AssertionError(f"Firefox has ended:\n{(self.home / 'log').read_text(errors='replace')}")
        path = self.home / "MarionetteActivePort"
        return path.exists() and int(path.read_text() or 0)

    def receive(self):
        """A message is its length, a colon and JSON."""
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        if not length:
            raise AssertionError("Firefox has closed the connection")
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise AssertionError(f"{command} {parameters}: {error['message']}")
        return result.get("value") if isinstance(result, dict) else result

    def evaluate(self, expression):
        return self.ask("ExecuteScript", script=f"return {expression};", args=[])

    def wait_until(self, expression):
        wait_for(lambda: self.evaluate(expression), expression)

    def open(self, address):
        self.ask("Navigate", url=address)
        self.wait_until("document.body.dataset.state")

    def find(self, selector):
        return self.ask("FindElement", using="css selector", value=selector)[ELEMENT]

    def click(self, selector):
        self.ask("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.ask("ElementSendKeys", id=self.find(selector), text=text)

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent")

"""The command that advice gives for each thing that a trace lacks, by the system that the trace comes from."""
import re

import support
from builders import clr
from builders.nettrace import Recording
from support import run

DEFAULT = ("cpu", "alloc", "contention", "exceptions", "gc-induced")
ADDED = ("wall", "latency", "live", "waits", "heap", "retained", "lock-holders")


class Advice(support.TestCase):
    def advised(self, system, *words):
        path = self.write("t.nettrace", Recording().add(1, clr.process_info("app", system)).bytes())
        return re.search(r"To record \w+: (.*)", run(*words, path, status=1).stderr)[1]

    def test_on_linux_it_is_record(self):
        for profile in DEFAULT:
            self.assertEqual(self.advised("Linux", "top", "-p", profile), "tracemill record PID")
        for profile in ADDED:
            self.assertEqual(self.advised("Linux", "top", "-p", profile), f"tracemill record PID -p {profile}")
        self.assertEqual(self.advised("Linux", "jit"), "tracemill record -- COMMAND")

    def test_an_event_is_named_as_the_shell_takes_it(self):
        for pattern, option in (("GC/Join", "-p event:GC/Join"), ("Shop/Pa*", "-p 'event:Shop/Pa*'"),
                                ("Shop/a,b", "--providers Shop:0xFFFFFFFFFFFFFFFF:5")):
            self.assertEqual(self.advised("Linux", "top", "-p", f"event:{pattern}"), f"tracemill record PID {option}")

    def test_where_tracemill_cannot_record_it_is_one_of_microsofts_tools(self):
        for system in ("Windows", "macOS"):
            for profile in (*DEFAULT, *ADDED, "event:GC/Join"):
                self.assertRegex(self.advised(system, "top", "-p", profile), "^dotnet-(trace|gcdump) collect -p PID")
            self.assertRegex(self.advised(system, "jit"), "^dotnet-trace collect --providers .* -- COMMAND$")

    def test_providers_with_quotes_are_one_word_for_the_shell(self):
        self.assertRegex(self.advised("macOS", "requests"), "--providers '[^']*TplEventSource[^']*'$")

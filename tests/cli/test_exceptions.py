"""The messages of exceptions, and rethrows."""
import json
import struct

import support
from builders import clr
from builders.event import Event, utf16
from builders.nettrace import Recording
from support import folded, run, trace


def top(path, *args):
    return json.loads(run("top", path, "--json", "--names", "short", *args).stdout)


class Throws(support.TestCase):
    def save(self, recording):
        return self.write("t.nettrace", recording.bytes())

    def test_real_messages_stay_text(self):
        rows = top(trace("locks"), "-p", "exceptions")["by_message"]
        self.assertEqual([(row["type"], row["message"], row["weight"]) for row in rows],
                         [("System.FormatException", '=bad, "price"\nline two', 300),
                          ("System.TimeoutException", "card", 100)])
        self.assertNotIn("\nline two", run("top", trace("locks"), "-p", "exceptions").stdout)

    def test_a_common_message_is_found_after_a_flood_of_unique_ones(self):
        recording = Recording().add(1, *(clr.exception("E", f"order {n}") for n in range(10_000)), stack="App.Fail")
        path = self.save(recording.add(2, *[clr.exception("E", "late")] * 500, stack="App.Fail"))
        rows = top(path, "-p", "exceptions")["by_message"]
        self.assertEqual([row["message"] for row in rows[:2]], ["[other messages]", "late"])
        self.assertAlmostEqual(rows[1]["weight"], 500, delta=5)
        self.assertIn("56.2% of the throws", run("top", path, "-p", "exceptions").stderr)

    def test_rethrows_can_be_left_out(self):
        core, first = "System.Private.CoreLib!System.Runtime.", clr.exception("E")
        passed_on = f"{core}ExceptionServices.ExceptionDispatchInfo.Throw"
        flagged = Event(clr.RUNTIME, 80, 1, (utf16("E"), utf16(""), 0, struct.pack("<IH", 0, 0x14), clr.INSTANCE))
        recording = Recording().add(1, first, stack="App.Fail").add(2, flagged, stack="App.Catch")
        recording.add(3, first, stack=f"App.Await;{passed_on};{core}EH.DispatchEx")
        recording.add(4, first, stack=f"App.Await;{passed_on};App.Finally")
        stacks = folded(self.save(recording), "-p", "exceptions", "--no-rethrows", "--names", "short")
        self.assertEqual({stack.split(";")[-2]: count for stack, count in stacks.items()},
                         {"App.Fail": 1, "App.Finally": 1})

"""The lock-holders profile: which stack held a lock while others waited."""
import json
import random

import support
from builders import clr
from builders.nettrace import Recording
from support import folded, info, run, trace, weight_under

UNKNOWN = "[unknown holder]"


def top(path, *args):
    return json.loads(run("top", path, "--json", "--names", "short", *args).stdout)


class Holders(support.TestCase):
    def save(self, recording):
        return self.write("t.nettrace", recording.bytes())

    def holders(self, recording, *args):
        return folded(self.save(recording), "-p", "lock-holders", "--names", "short", *args)

    @staticmethod
    def relay(**options):
        """Thread 1 holds a lock until 20 ms and thread 2 until 50 ms, while thread 3 waits for both."""
        recording = Recording(**options)
        for ms in range(1, 60):
            recording.add(ms, clr.sample(), stack="App.First" if ms <= 20 else "App.Later", tid=1, capture=99)
            recording.add(ms, clr.sample(), stack="App.Second", tid=2, capture=99)
            if ms == 10:
                recording.add(10.5, clr.contention_start(owner=1), stack="App.Second", tid=2)
                recording.add(10.5, clr.contention_start(owner=1), stack="App.Third", tid=3)
            if ms in (20, 50):
                recording.add(ms + 0.5, clr.contention_stop((ms - 10) * 1e6), tid=2 if ms == 20 else 3)
        return recording

    def test_a_lock_that_changes_hands_is_charged_to_each_holder(self):
        for pointer_size in (4, 8):
            self.assertEqual(self.holders(self.relay(pointer_size=pointer_size)),
                             {"App.First": 20_000, "App.Second": 30_000})
        self.assertEqual(self.holders(self.relay(), "--thread", "1"), {"App.First": 20_000})

    def test_top_pairs_holders_with_the_chosen_waiters(self):
        report = top(self.save(self.relay()), "-p", "contention", "--include", "Third")
        self.assertEqual([(row["holder"], row["waiter"], row["weight"]) for row in report["by_holder_and_waiter"]],
                         [("App.Second", "App.Third", 30_000), ("App.First", "App.Third", 10_000)])

    def test_a_thread_that_has_left_the_locking_function_is_not_blamed(self):
        recording = Recording().add(1, clr.contention_start(owner=1), stack="App.Read", tid=2)
        recording.add(1, clr.contention_start(owner=1), stack="App.Read", tid=3)
        recording.add(2, clr.sample(), stack="App.Write").add(5, clr.contention_stop(4e6), tid=2)
        recording.add(6, clr.sample(), stack="App.Other", tid=2).add(8, clr.contention_stop(7e6), tid=3)
        self.assertEqual(self.holders(recording), {"App.Write": 8000, UNKNOWN: 3000})

    def test_a_format_that_has_only_timelines_says_what_it_leaves_out(self):
        result = run("convert", self.save(self.relay()), "-p", "lock-holders", "-f", "chromium", "-o", "-")
        self.assertIn("lock-holders has no timeline", result.stderr)

    def test_a_real_holder_is_named(self):
        path = trace("service-routes")
        holders = folded(path, "-p", "lock-holders")
        self.assertEqual(sum(holders.values()), sum(folded(path, "-p", "contention").values()))
        self.assertGreater(weight_under(holders, "Inventory.CallWarehouse"), 0.9 * sum(holders.values()))
        self.assertIn("lock-holders", info(path)["profiles"])

    def test_the_totals_are_those_of_contention_whatever_the_events(self):
        for seed in range(10):
            rng, recording = random.Random(seed), Recording()
            for step in range(300):
                event = rng.choice([clr.sample(), clr.contention_stop(rng.uniform(0, 9e6)),
                                    clr.contention_start(lock=rng.randrange(3), owner=rng.randrange(5))])
                recording.add(step * 0.37, event, stack=f"App.M{rng.randrange(4)}", tid=rng.randrange(1, 5))
            path = self.save(recording)
            for args in ((), ("--weight", "count"), ("--from", "20ms", "--to", "70ms")):
                self.assertEqual(sum(folded(path, "-p", "lock-holders", *args).values()),
                                 sum(folded(path, "-p", "contention", *args).values()), (seed, args))

    def test_an_unknown_holder_is_marked_and_the_warning_says_what_to_record(self):
        for start, cause in ((clr.contention_start(1), ".NET 8"), (clr.contention_start(owner=2), "no samples")):
            recording = Recording().add(1, start, stack="App.Wait").add(4, clr.contention_stop(3e6))
            self.assertEqual(self.holders(recording), {UNKNOWN: 3000})
            warning = run("top", self.save(recording), "-p", "lock-holders").stderr
            for part in ("100.0%", cause, "tracemill record PID -p lock-holders"):
                self.assertIn(part, warning)

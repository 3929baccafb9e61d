"""Figures of memory around background collections, against what the recorded process measured."""
import json
import re

from support import TestCase, folded, gc_rows, printed, run, trace

PINNED_BYTES = 10_000_000


def measured(name):
    return {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", printed(name))}


def in_background(rows):
    chosen = [row for row in rows if row["final_pause_ms"]]
    assert len(chosen) >= 3
    return chosen


def end_ms(row):
    return float(row["start_ms"]) + float(row["duration_ms"])


class Allocation(TestCase):
    def test_the_rows_add_up_to_the_runtimes_count(self):
        # The workload allocates a little after its last collection.
        for name, error in (("churn", 0.08), ("churn-server", 0.08), ("churn-live", 0.01), ("churn-random", 0.02),
                            ("gc-server", 0.08)):
            with self.subTest(name):
                total = sum(int(row["allocated_bytes"]) for row in gc_rows(trace(name)))
                self.assertAlmostEqual(total / measured(name)["allocated_bytes"], 1, delta=error)

    def test_with_ticks_each_row_is_right(self):
        self.check_running_total("churn-live", 3_000_000)

    def test_with_random_samples_each_row_is_near(self):
        self.check_running_total("churn-random", 10_000_000)

    def check_running_total(self, name, error):
        counts, total, compared = measured(name), 0, 0
        for row in gc_rows(trace(name)):
            total += int(row["allocated_bytes"])
            if count := counts.get(f"allocated_{row['number']}"):
                self.assertAlmostEqual(total, count, delta=error, msg=row)
                compared += 1
        self.assertGreater(compared, 10)

    def test_the_rate_is_the_runtimes(self):
        counts = measured("churn-server")
        first, *_, last = gc_rows(trace("churn-server"))
        seconds = (float(last["start_ms"]) - float(first["start_ms"])) / 1000
        rate = (counts["allocated_bytes"] - int(first["allocated_bytes"])) / seconds
        process, = json.loads(run("gc", trace("churn-server"), "--json").stdout)["processes"]
        self.assertAlmostEqual(process["allocated_bytes_per_second"] / rate, 1, delta=0.08)


class Survival(TestCase):
    def test_a_heap_that_is_all_alive_survives_though_its_pinned_part_is_not_promoted(self):
        for name in ("churn", "churn-server"):
            with self.subTest(name):
                last = gc_rows(trace(name))[-1]
                self.assertGreater(float(last["survival_percent"]), 99)
                self.assertAlmostEqual(int(last["promoted_bytes"]), measured(name)["alive_bytes"] - PINNED_BYTES,
                                       delta=100_000)


class SurvivalEvents(TestCase):
    def test_the_final_pause_is_the_second_of_three(self):
        listed = run("events", trace("churn-live"), "-f", "jsonl", "--match", "*/GC/SuspendEEStart",
                     "--match", "*/GC/RestartEEStop").stdout
        events = [json.loads(line) for line in listed.splitlines()]
        for row in in_background(gc_rows(trace("churn-live"))):
            inside = [event for event in events if float(row["start_ms"]) < event["time_ms"] < end_ms(row)]
            second, _third = (event for event in inside if event["fields"].get("Reason") == 6)
            restart = next(event for event in inside
                           if event["tid"] == second["tid"] and event["time_ms"] > second["time_ms"])
            self.assertAlmostEqual(float(row["final_pause_ms"]), restart["time_ms"] - second["time_ms"], delta=0.01)

    def test_live_after_a_background_collection_is_what_blocking_ones_find(self):
        rows, alive = gc_rows(trace("churn-live")), measured("churn-live")["alive_bytes"]
        built = float(next(row for row in rows if row["reason"] == "Induced")["start_ms"])
        for row in [*in_background([row for row in rows if float(row["start_ms"]) > built]), rows[-1]]:
            live = folded(trace("churn-live"), "-p", "live", "--to", f"{end_ms(row) + 0.002:.3f}ms").total()
            self.assertAlmostEqual(live / alive, 1, delta=0.1, msg=row)

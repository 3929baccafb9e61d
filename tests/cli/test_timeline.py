"""The timeline command, against the totals of other commands."""
import json

from support import TestCase, corpus, folded, gc_rows, parse_csv, run, trace
from test_text_reports import on_terminal, width


def timeline(path, *args):
    return json.loads(run("timeline", path, "--json", *args).stdout)


def column(path, key, *args):
    return [row[key] for row in timeline(path, *args)["intervals"]]


class Totals(TestCase):
    def assert_adds_up(self, path, key, profile, unit=1, weight=(), filters=()):
        whole = sum(folded(path, "-p", profile, *weight, *filters).values()) / unit
        for every in ("7ms", "1s"):
            with self.subTest(key=key, every=every):
                self.assertAlmostEqual(sum(column(path, key, "--every", every, *filters)), whole, delta=whole / 1000)

    def test_columns_add_up_to_their_profiles(self):
        self.assert_adds_up(trace("cpu"), "cpu_ms", "cpu", 1000, ("--weight", "time"))
        self.assert_adds_up(trace("clocks-busy-counters"), "cpu_ms", "cpu", 1000, ("--weight", "time"))
        self.assert_adds_up(trace("gc"), "alloc_bytes", "alloc")
        self.assert_adds_up(trace("locks"), "contention_ms", "contention", 1000)
        self.assert_adds_up(trace("service-routes"), "exceptions", "exceptions")

    def test_no_interval_has_more_cpu_than_the_two_processors_had(self):
        self.assert_adds_up(trace("service-paths"), "cpu_ms", "cpu", 1000, ("--weight", "time"))
        for every in ("1ms", "100ms"):
            for row in timeline(trace("service-paths"), "--every", every)["intervals"]:
                self.assertLessEqual(row["cpu_ms"], 2 * row["duration_ms"] + 0.001)
                self.assertLessEqual(row["top_cpu_ms"] or 0, row["cpu_ms"])

    def test_kernel_samples_add_up(self):
        self.assert_adds_up(corpus("filtrace-etw.etl"), "cpu_ms", "cpu", 1000, ("--weight", "time"))

    def test_filters_apply(self):
        self.assert_adds_up(trace("cpu"), "cpu_ms", "cpu", 1000, ("--weight", "time"),
                            ("--from", "330ms", "--to", "710ms", "--include", "Burn"))
        self.assertEqual(column(trace("cpu"), "start_ms", "--from", "330ms", "--to", "710ms", "--every", "200ms"),
                         [330, 400, 600])
        self.assertEqual(set(column(trace("cpu"), "cpu_ms", "--include", "NoSuchFrame")), {0})

    def test_pauses_add_up_to_those_of_the_collections(self):
        for name in ("gc", "gc-server"):
            whole = sum(float(row["pause_ms"]) for row in gc_rows(trace(name)))
            self.assertAlmostEqual(sum(column(trace(name), "gc_pause_ms")), whole, delta=whole / 200)


class Rows(TestCase):
    def test_the_default_interval_is_round_and_rows_follow_each_other(self):
        answer = timeline(trace("gc"))
        rows = answer["intervals"]
        self.assertIn(answer["every_ms"], (10, 20, 50, 100, 200, 500))
        self.assertTrue(20 <= len(rows) <= 50, len(rows))
        self.assertEqual([row["start_ms"] for row in rows], [i * answer["every_ms"] for i in range(len(rows))])

    def test_too_many_rows_get_an_interval_that_works(self):
        message = run("timeline", trace("cpu"), "--every", "1us", status=2).stderr
        self.assertIn("the limit is 100000; give --every 1ms", message)
        run("timeline", trace("cpu"), "--every", "1ms")

    def test_what_the_trace_lacks_is_null(self):
        self.assertEqual(set(column(trace("cpu"), "requests")), {None})
        self.assertRegex(run("timeline", trace("cpu")).stdout, "Not in the trace .*requests")
        self.assertNotIn("requests", run("timeline", trace("cpu")).stderr)

    def test_csv_has_what_json_has(self):
        path = trace("clocks-busy-counters")
        rows = timeline(path, "--every", "1s")["intervals"]
        lines = parse_csv(run("timeline", path, "--every", "1s", "-f", "csv").stdout)
        self.assertEqual(len(rows), len(lines))
        self.assertTrue(any(row["counters"]["cpu-usage"] for row in rows))
        for row, line in zip(rows, lines):
            row.update(row.pop("counters"))
            self.assertEqual(list(row), list(line))
            self.assertEqual(row.pop("top") or "", line.pop("top"))
            self.assertEqual(row, {key: float(text) if text else None for key, text in line.items()})

    def test_increments_add_up_whatever_the_interval(self):
        def allocated(every):
            rows = column(trace("clocks-busy-counters"), "counters", "--every", every)
            return sum(row["alloc-rate"] or 0 for row in rows)
        self.assertGreater(allocated("1m"), 0)
        self.assertEqual(allocated("100ms"), allocated("1m"))

    def test_only_a_terminal_gets_bars(self):
        self.assertNotIn("█", run("timeline", trace("cpu")).stdout)
        for columns in (40, 80, 120):
            lines = on_terminal(columns, "timeline", trace("service-routes"))
            self.assertIn("█", "".join(lines))
            self.assertLessEqual(max(map(width, lines)), columns)

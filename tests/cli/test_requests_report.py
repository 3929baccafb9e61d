"""The requests command: its keys, limits and text, and how its figures agree with the other commands."""
import json
import re

from support import TestCase, folded, run, trace, weight_under
from test_text_reports import on_terminal, width

SERVICE = trace("service-routes")


def report(*args):
    return json.loads(run("requests", SERVICE, "--json", *args).stdout)


class Figures(TestCase):
    def test_routes_are_by_total_time_and_add_up(self):
        answer = report()
        totals = [row["total_ms"] for row in answer["routes"]]
        self.assertEqual(totals, sorted(totals, reverse=True))
        self.assertEqual(sum(row["count"] for row in answer["routes"]), answer["count"])
        for row in answer["routes"]:
            self.assertTrue(row["p50_ms"] <= row["p99_ms"] <= row["max_ms"] <= row["total_ms"], row)
            self.assertLessEqual(row["await_ms"] + row["blocked_ms"] + row["gc_ms"], row["total_ms"] + 0.1, row)

    def test_costs_are_those_of_the_profiles_by_request(self):
        answer = report()
        for key, unit, args in (("cpu_ms", 1000, ("cpu", "--weight", "time", "--exclude", r"\[recorder\]")),
                                ("recorder_ms", 1000, ("cpu", "--weight", "time", "--include", r"\[recorder\]")),
                                ("alloc_bytes", 1, ("alloc",)), ("exceptions", 1, ("exceptions",))):
            stacks = folded(SERVICE, "--by", "request", "-p", *args)
            self.assertAlmostEqual(answer["no_request"][key], weight_under(stacks, "[no request]") / unit, delta=0.1)
            for row in answer["routes"]:
                wanted = weight_under(stacks, f"[request] {row['route']};") / unit
                self.assertAlmostEqual(row[key], wanted, delta=0.1, msg=(key, row["route"]))

    def test_the_timeline_counts_the_same_requests(self):
        for filters in ((), ("--request", "*/checkout/*"), ("--from", "1s", "--to", "2s")):
            rows = json.loads(run("timeline", SERVICE, "--json", *filters).stdout)["intervals"]
            self.assertEqual(sum(row["requests"] for row in rows), report(*filters)["count"])

    def test_a_slow_request_is_split_into_kinds_of_time(self):
        for row in report()["slowest"]:
            times = {kind: row[f"{kind}_ms"] for kind in ("running", "await", "blocked", "gc", "other")}
            self.assertAlmostEqual(sum(times.values()), row["duration_ms"], delta=0.1)
            self.assertEqual(row["mostly"], max(times, key=times.get))

    def test_the_printed_times_choose_the_request_again(self):
        slowest = report()["slowest"][0]
        line = run("requests", SERVICE).stdout.split("Slowest requests\n")[1].splitlines()[1]
        start, end = re.findall(r"[\d.]+ms", line)
        again = report("--from", start, "--to", end)["slowest"][0]
        self.assertEqual((again["path"], again["duration_ms"]), (slowest["path"], slowest["duration_ms"]))


class Words(TestCase):
    def test_limits_are_stated(self):
        self.assertIn(f"{len(report()['routes']) - 2} more routes", run("requests", SERVICE, "-n", "2").stdout)
        self.assertEqual(len(report("--slowest", "100")["slowest"]), 100)
        self.assertIn("at most 100", run("requests", SERVICE, "--slowest", "101", status=2).stderr)

    def test_what_has_no_request_gets_a_warning_with_its_share(self):
        self.assertRegex(run("requests", SERVICE).stderr, r"[\d.]+% of cpu.* could not be tied to a request")

    def test_a_trace_without_requests_gets_the_command_that_records_them(self):
        self.assertRegex(run("requests", trace("cpu"), status=1).stderr, "tracemill record PID -p latency")
        self.assertIn("the filters leave no", run("requests", SERVICE, "--to", "1us", status=1).stderr)

    def test_it_fits_a_terminal(self):
        for columns in (40, 80, 120):
            self.assertLessEqual(max(map(width, on_terminal(columns, "requests", SERVICE))), columns)

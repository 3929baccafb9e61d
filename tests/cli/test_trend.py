"""trend: real recordings, dated anew, as the days of a small fleet."""
import json
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import support
from builders import nettrace
from support import parse_csv, run

START_OFFSET = 53  # of the year, month, day of the week, day and hour in a nettrace's header
OLD, NEW = "service", "clocks-mixed"
ODD_HOST = "=c<&>"
HOSTS = {
    "a": [OLD] * 6,
    "b": [OLD] * 3 + [NEW] * 3,
    ODD_HOST: [OLD] * 3 + [NEW] + [OLD] * 2,
}


def dated(name, day, hour=0):
    """Hosts need an hour each, or their traces would be copies of one recording."""
    data = bytearray(subprocess.check_output(["zstd", "-dc", support.trace(name)]))
    struct.pack_into("<5H", data, START_OFFSET, 2026, 3, (day - 1) % 7, day, hour)
    return data


class Trend(support.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="tracemill-test-")
        cls.addClassCleanup(folder.cleanup)
        root = Path(folder.name)
        for hour, (host, names) in enumerate(HOSTS.items()):
            (root / "in" / host).mkdir(parents=True)
            for day, name in enumerate(names, 1):
                (root / "in" / host / f"{day}.nettrace").write_bytes(dated(name, day, hour))
        cls.out = root / "out"
        run("batch", root / "in", "-o", cls.out, "--label-from", "{host}/*")
        top = json.loads(run("top", support.trace(OLD), "-p", "cpu", "--weight", "time", "--names", "source",
                             "--json").stdout)
        cls.heaviest = top["by_self"][0]

    def trend(self, *args):
        return json.loads(run("trend", self.out, "--by", "host", "--json", *args).stdout)

    def test_a_step_is_found_and_a_spike_is_not(self):
        for args in ([], ["--focus", self.heaviest["name"]], ["-p", "gc"]):
            with self.subTest(args):
                changes = self.trend(*args)["changes"]
                self.assertEqual({(each["group"], each["since_utc"][:10]) for each in changes}, {("b", "2026-03-04")})

    def test_rows_agree_with_top(self):
        rows = self.trend("-p", "cpu", "--focus", self.heaviest["name"])["rows"]
        self.assertEqual(len(rows), 18)
        for row in rows:
            if row["group"] == "a":
                self.assertAlmostEqual(row["percent"], self.heaviest["total_percent"], delta=0.02)

    def test_an_interval_adds_up_its_traces(self):
        done = run("trend", self.out, "-p", "gc", "--every", "1000d", "-f", "csv")
        self.assertEqual([(row["group"], row["traces"]) for row in parse_csv(done.stdout)], [("all", "18")])
        self.assertIn("too few to show a step", done.stderr)

    def test_labels_stay_text(self):
        plot = self.tmp / "a.svg"
        done = run("trend", self.out, "-p", "gc", "--by", "host", "-f", "csv", "--plot", plot)
        self.assertIn("'" + ODD_HOST, {row["group"] for row in parse_csv(done.stdout)})
        lines = ElementTree.parse(plot).findall(".//*[@class='share']")
        self.assertEqual({line[0].text for line in lines}, set(HOSTS))

    def test_fail_above(self):
        done = run("trend", self.out, "--by", "host", "-p", "gc", "--fail-above", 0, status=3)
        self.assertIn("in b since 2026-03-04", done.stderr)
        run("trend", self.out, "--by", "host", "-p", "gc", "--fail-above", 100)

    def test_a_change_of_method_is_no_regression(self):
        out = shutil.copytree(self.out, self.tmp / "out", ignore=shutil.ignore_patterns(".index*"))
        manifest = out / "manifest.jsonl"
        entries = [json.loads(line) for line in manifest.read_text().splitlines()]
        for entry in entries:
            entry.pop("check", None)
            if entry.get("start_utc", "9999") < "2026-03-04":
                del entry["method"]
        manifest.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        done = run("trend", out, "-p", "cpu", "--by", "host", "--json", "--fail-above", 0)
        self.assertEqual({each["method_changed"] for each in json.loads(done.stdout)["changes"]}, {True})
        self.assertIn("9 of 18 results come from an older tracemill", done.stderr)

    def test_what_is_not_there_is_named(self):
        for args, message in ((["--by", "rack"], "takes: host"), (["--focus", "Nowhere"], "'Nowhere'"),
                              (["--own", "Nowhere"], "--own Nowhere"), (["-p", "live"], "choose from")):
            with self.subTest(args):
                self.assertIn(message, run("trend", self.out, *args, status=1).stderr)


class Histories(support.TestCase):
    """One host, with a trace a day."""

    def batch(self, names, *options, cut=()):
        (self.tmp / "in").mkdir()
        for day, name in enumerate(names, 1):
            data = dated(name, day)
            (self.tmp / "in" / f"{day}.nettrace").write_bytes(data[:len(data) // 2] if day in cut else data)
        run("batch", self.tmp / "in", "-o", self.tmp / "out", *options)
        return self.tmp / "out"

    def rises(self, out, *args):
        changes = json.loads(run("trend", out, "--json", *args).stdout)["changes"]
        return sorted((each["since_utc"][8:10], each["until_utc"] and each["until_utc"][8:10])
                      for each in changes if each["after_percent"] > each["before_percent"])

    def test_a_regression_that_was_fixed_is_listed_and_fails_nothing(self):
        out = self.batch([OLD] * 3 + [NEW] * 3 + [OLD] * 3)
        self.assertEqual(self.rises(out, "-p", "gc"), [("04", "07")])
        self.assertIn("(until 2026-03-07)", run("trend", out, "-p", "gc", "--fail-above", 0).stdout)

    def test_a_regression_that_came_back_fails_since_then(self):
        out = self.batch(([OLD] * 3 + [NEW] * 3) * 2)
        self.assertEqual(self.rises(out, "-p", "gc"), [("04", "07"), ("10", None)])
        self.assertIn("since 2026-03-10", run("trend", out, "-p", "gc", "--fail-above", 0, status=3).stderr)

    def test_a_share_that_creeps_up_is_one_drift_everywhere(self):
        """Its samples grow by 10 a day, of 1,000. Two hosts that start on different days have the same drift."""
        for hour, (host, first_day) in enumerate((("a", 1), ("b", 3))):
            (self.tmp / "in" / host).mkdir(parents=True)
            for day in range(first_day, 21):
                trace = nettrace.Recording(start=(2026, 3, (day - 1) % 7, day, hour, 0, 0, 0))
                grown = 190 + 10 * day
                trace.samples(*[["App.Cache.Scan"]] * grown, *[["App.Web.Serve"]] * (1000 - grown))
                (self.tmp / "in" / host / f"{day}.nettrace").write_bytes(trace.bytes())
        out = self.tmp / "out"
        run("batch", self.tmp / "in", "-o", out, "-p", "wall", "-f", "html", "--label-from", "{host}/*")
        changes = json.loads(run("trend", out, "--json").stdout)["changes"]
        drift, = (each for each in changes if "Scan" in each["function"])
        self.assertEqual((drift["kind"], drift["since_utc"][:10], drift["end_utc"][:10], drift["until_utc"]),
                         ("drift", "2026-03-01", "2026-03-20", None))
        self.assertAlmostEqual(drift["before_percent"], 20, delta=0.5)
        self.assertAlmostEqual(drift["after_percent"], 39, delta=0.5)
        self.assertRegex(run("trend", out, "--fail-above", 15, status=3).stdout, "drift +2026-03-01 to 2026-03-20")
        findings = json.loads(run("summary", out, "--json").stdout)["findings"]
        message, = (each["message"] for each in findings if each["kind"] == "drift" and "Scan" in each["message"])
        self.assertRegex(message, "^Between 2026-03-01 and 2026-03-20, .* drifted up from 20")
        self.assertIn(message, (out / "index.html").read_text())

    def test_cut_traces_are_no_regression(self):
        out = self.batch([OLD] * 9, cut=(7, 8, 9))
        done = run("trend", out, "--json", "--fail-above", 0)
        self.assertEqual(json.loads(done.stdout)["changes"], [])
        self.assertIn("3 of 9 traces were cut or damaged, and are left out", done.stderr)

    def test_cut_traces_count_where_there_are_no_others(self):
        done = run("trend", self.batch([OLD] * 2, cut=(1, 2)))
        self.assertIn("2 of 2 traces were cut or damaged, and count", done.stderr)

    def test_the_onset_of_collections_is_found(self):
        """`locks` recorded the collector's events and had no collection, while `aot-locks` did not record them."""
        out = self.batch(["aot-locks"] + ["locks"] * 3 + [NEW] * 3)
        done = run("trend", out, "-p", "gc", "--json")
        changes = json.loads(done.stdout)["changes"]
        self.assertEqual([(each["since_utc"][:10], each["before_percent"]) for each in changes], [("2026-03-05", 0)])
        self.assertIn("1 of 7 traces do not show that they recorded collections", done.stderr)

    def test_lost_events_are_mentioned(self):
        run("batch", support.trace("linux-gc-lossy"), "-o", self.tmp / "out")
        self.assertIn("1 of 1 traces lost events", run("trend", self.tmp / "out", "-p", "gc").stderr)

    def test_the_default_profile_is_that_of_top(self):
        out = self.batch([OLD], "-p", "wall,cpu")
        top, trend = (json.loads(run(command, out, "--json").stdout)["profile"] for command in ("top", "trend"))
        self.assertEqual(trend, top)

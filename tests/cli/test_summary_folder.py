"""The summary of a batch's folder: real recordings, dated anew, as a small fleet."""
import json
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import support
from support import parse_csv, run
from test_trend import NEW, OLD, dated

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
ODD = "it's [1]*.nettrace"


def make_batch(root, traces, *options):
    """`traces` has a recording, a day and an hour for each path. They are deleted afterwards."""
    for path, trace in traces.items():
        (root / "in" / path).parent.mkdir(parents=True, exist_ok=True)
        (root / "in" / path).write_bytes(dated(*trace))
    run("batch", root / "in", "-o", root / "my out", *options)
    shutil.rmtree(root / "in")
    return root / "my out"


def summary(folder, *options):
    return json.loads(run("summary", folder, "--json", *options).stdout)


class Folder(support.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="tracemill-test-")
        cls.addClassCleanup(folder.cleanup)
        root = Path(folder.name)
        days = {f"{host}/{day}.nettrace": (NEW if host == "b" and day > 3 else OLD, day, hour)
                for hour, host in enumerate("abc") for day in range(1, 7)}
        cls.stepped = make_batch(root / "stepped", days, "--label-from", "{host}/*")
        peers = {f"{hour}.nettrace": ("planted-hot-code", 1, hour) for hour in range(4)}
        cls.mixed = make_batch(root / "mixed", {**peers, ODD: ("planted-contention", 1, 4)},
                               "-p", "cpu,alloc,contention")

    def check_text(self, folder):
        """It is short, and each of its commands runs."""
        text = run(folder).stdout
        self.assertLessEqual(len(text.splitlines()), 40)
        commands = re.findall(r"^ +\$ tracemill (.*)$", text, re.MULTILINE)
        self.assertTrue(commands)
        for command in commands:
            run(*shlex.split(command))
        return text

    def test_steps_are_those_of_trend(self):
        steps = summary(self.stepped)["steps"]
        self.assertEqual((steps[0]["by"], steps[0]["group"], steps[0]["since_utc"][:10]), ("host", "b", "2026-03-04"))
        keys = ("group", "function", "since_utc", "before_percent", "after_percent")
        for command in {step["command"] for step in steps}:
            changes = json.loads(run(*shlex.split(command)[1:], "--json").stdout)["changes"]
            for step in steps:
                if step["command"] == command:
                    self.assertIn([step[key] for key in keys], [[each[key] for key in keys] for each in changes])
        self.assertIn("Steps and drifts\n- host=b: on 2026-03-04", self.check_text(self.stepped))

    def test_the_trace_that_waits_for_locks_stands_out(self):
        answer = summary(self.mixed)
        self.assertEqual({each["trace"] for each in answer["outliers"]}, {ODD})
        waits = next(each for each in answer["outliers"] if each["figure"] == "contention_ms_per_s")
        entry = next(line for line in map(json.loads, (self.mixed / "manifest.jsonl").read_text().splitlines())
                     if line["name"] == ODD)
        self.assertEqual(entry["units"]["contention"], "microseconds")
        self.assertAlmostEqual(waits["value"], entry["totals"]["contention"] / entry["covered_ms"], delta=0.1)
        self.assertIn(ODD + " has", self.check_text(self.mixed))

    def test_peers_that_may_lack_the_events_are_not_compared(self):
        peers = {f"{hour}.nettrace": ("cpu", 1, hour) for hour in range(4)}
        folder = make_batch(self.tmp, {**peers, ODD: ("locks", 1, 4)}, "-p", "cpu,contention,exceptions")
        self.assertEqual(summary(folder)["outliers"], [])

    def test_shares_are_those_of_top(self):
        first = json.loads(run("top", self.stepped, "-p", "cpu", "--names", "source", "--json").stdout)["by_self"][0]
        message = next(each["message"] for each in summary(self.stepped)["findings"]
                       if (each["kind"], each["profile"]) == ("sum", "cpu"))
        self.assertIn(f"{first['self_percent']:.0f}% is in {first['name']}", message)

    def test_a_uniform_fleet_raises_no_alarm(self):
        answer = summary(make_batch(self.tmp, {f"{day}.nettrace": ("locks", day) for day in range(1, 8)}))
        self.assertEqual((answer["compared"], answer["steps"], answer["outliers"]), (7, [], []))
        self.assertEqual({each["alarm"] for each in answer["findings"]}, {False})

    def test_it_names_the_figures_that_were_not_stored(self):
        self.assertEqual(summary(self.stepped)["not_stored"], ["alloc", "contention", "exceptions"])
        self.assertIn("-p cpu,alloc,contention,exceptions", run(self.stepped).stdout)
        self.assertEqual(summary(self.mixed)["not_stored"], ["exceptions"])

    def test_formats(self):
        messages = [each["message"] for each in summary(self.stepped)["findings"]]
        self.assertEqual([row["message"] for row in parse_csv(run(self.stepped, "-f", "csv").stdout)], messages)
        lines = run(self.stepped, "-f", "jsonl").stdout.splitlines()
        self.assertEqual([json.loads(line)["message"] for line in lines], messages)
        self.assertIn("`tracemill trend ", run(self.stepped, "-f", "markdown").stdout)
        self.assertEqual(summary(self.stepped)["traces"][0]["labels"], {"host": "a"})

    def test_earlier_folders(self):
        for name in ("manifest-v1/profiles", "manifest-v2"):
            with self.subTest(name):
                folder = shutil.copytree(TESTDATA / name, self.tmp / name)
                self.assertIn("cpu, in ", self.check_text(folder))
                self.assertIn("--strict", run(folder, "--strict", status=1).stderr)

    def test_other_inputs_get_a_next_step_that_works(self):
        traces = self.tmp / "my traces"
        traces.mkdir()
        files = [shutil.copy(support.trace(name), traces) for name in ("cpu", "locks")]
        for number, (inputs, status) in enumerate((([traces], 1), (files, 2), ([self.stepped, self.mixed], 2))):
            advice = re.search(r"`tracemill (.*?) -o results`", run("summary", *inputs, status=status).stderr)
            run(*shlex.split(advice[1]), "-o", self.tmp / str(number))
            self.assertIn("A batch of", run(self.tmp / str(number)).stdout)

    def test_options_of_one_trace_are_refused(self):
        for option in (["--process", "x"], ["--from", "1s"], ["--names", "full"]):
            self.assertIn("cannot act", run(self.mixed, *option, status=2).stderr)

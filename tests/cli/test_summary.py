"""The summary as a whole: how it is called, its inputs and formats, and its silence on healthy programs."""
import json
import shlex
import shutil
import subprocess

import support
from support import parse_csv, run, trace


def summary(*args, **options):
    return json.loads(run("summary", *args, "--json", **options).stdout)


def commands(answer):
    return [shlex.split(finding["command"]) for finding in answer["findings"] if finding["command"]]


def blind_spots(path):
    return {spot["command"]: spot["subject"] for spot in summary(path)["cannot_tell"]}


class Calling(support.TestCase):
    def test_a_trace_alone_is_its_summary(self):
        self.assertEqual(run(trace("locks"), "-f", "markdown").stdout,
                         run("summary", trace("locks"), "-f", "markdown").stdout)

    def test_a_plain_word_is_a_trace_only_if_it_is_a_file_and_no_command(self):
        for name in ("mine", "info"):
            shutil.copy(trace("locks"), self.tmp / name)
        self.assertIn("Recorded:", run("mine", cwd=self.tmp).stdout)
        self.assertIn("info takes", run("info", cwd=self.tmp, status=2).stderr)
        self.assertIn("no command 'tpo'; the commands are", run("tpo", "mine", cwd=self.tmp, status=2).stderr)
        self.assertIn("gone.nettrace: ", run("gone.nettrace", cwd=self.tmp, status=1).stderr)

    def test_commands_run_in_a_shell_whatever_the_name(self):
        name = "-it's a $trace `x`.nettrace.zst"
        shutil.copy(trace("holders-9"), self.tmp / name)
        findings = json.loads(run("summary", "--json", "--", name, cwd=self.tmp).stdout)["findings"]
        self.assertTrue(findings)
        for finding in findings:
            line = finding["command"].replace("tracemill", shlex.quote(str(support.BINARY)), 1)
            done = subprocess.run(["sh", "-c", line], cwd=self.tmp, capture_output=True)
            self.assertEqual(done.returncode, 0, (line, done.stderr))

    def test_commands_repeat_the_filters(self):
        answer = summary(trace("cpu"), "--from", "1s", "--to", "3s", "--process", "Workload")
        self.assertEqual(answer["duration_ms"], 2000)
        self.assertTrue(commands(answer))
        for words in commands(answer):
            self.assertIn("--from 1s --to 3s --process Workload", " ".join(words))
            run(*words[1:])

    def test_an_own_prefix_that_matches_nothing_is_told(self):
        self.assertIn("--own Nobody matches no frame", run(trace("cpu"), "--own", "Nobody").stderr)


class Inputs(support.TestCase):
    def test_a_pipe_gives_the_same_findings_without_commands(self):
        piped = summary("-", stdin=trace("holders-9").read_bytes())
        self.assertEqual([finding["message"] for finding in piped["findings"]],
                         [finding["message"] for finding in summary(trace("holders-9"))["findings"]])
        self.assertEqual(commands(piped), [])

    def test_a_cut_trace_says_so_in_the_text(self):
        whole = subprocess.check_output([support.need("zstd"), "-dc", trace("cpu")])
        self.assertIn("- Not whole: ", run(self.write("cut.nettrace", whole[:len(whole) // 2])).stdout)

    def test_a_stored_profile_names_the_method_that_its_trace_does(self):
        method = summary(trace("cpu"))["findings"][0]["function"]
        for name in ("a.pb.gz", "a.folded"):
            run("convert", trace("cpu"), "-p", "cpu", "-o", self.tmp / name)
            done = run(self.tmp / name)
            self.assertIn(method, done.stdout)
            self.assertIn("a stored profile", done.stdout)
            self.assertNotIn("allocation:", done.stdout)

    def test_a_stored_profile_refuses_filters(self):
        path = self.write("a.folded", "a;b 1\n")
        self.assertIn("--from needs the events", run(path, "--from", "1s", status=1).stderr)

    def test_without_findings_the_largest_part_is_named(self):
        answer = summary(support.TESTDATA / "leak.gcdump.zst")
        self.assertEqual((answer["findings"], answer["heaviest"]["name"]), ([], "Shop.Session"))

    def test_other_recorders(self):
        for path in (support.TESTDATA / "perf-c.tar.zst", support.TESTDATA / "perf-c.txt.zst", trace("linux-gc")):
            with self.subTest(path.name):
                self.assertLessEqual(len(run(path).stdout.splitlines()), 40)
                for words in commands(summary(path)):
                    run(*words[1:])


class Output(support.TestCase):
    def test_rows_are_the_findings(self):
        messages = [finding["message"] for finding in summary(trace("locks"))["findings"]]
        lines = run(trace("locks"), "-f", "jsonl").stdout.splitlines()
        self.assertTrue(messages)
        self.assertEqual([json.loads(line)["message"] for line in lines], messages)
        self.assertEqual([row["message"] for row in parse_csv(run(trace("locks"), "-f", "csv").stdout)], messages)

    def test_a_host_is_not_taken_for_own_code(self):
        slow = summary(trace("service-routes"))["findings"][0]
        self.assertRegex(slow["message"], r"awaiting `127.0.0.1:\d+` in Shop.Checkout.ChargeAsync")

    def test_topics_that_have_nothing_do_not_warn(self):
        for name in ("cpu", "gc", "locks", "sources"):
            self.assertEqual(run(trace(name)).stderr, "", name)

    def test_it_says_what_was_not_recorded(self):
        self.assertEqual(blind_spots(trace("gc"))["tracemill record PID"],
                         "which code is busy, whether locks are contended, whether exceptions are thrown")
        self.assertIn("tracemill record PID -p lock-holders", blind_spots(trace("locks")))
        self.assertEqual(list(blind_spots(trace("planted-healthy-requests"))), ["tracemill record PID -p live"])
        self.assertNotIn("tracemill record PID -p live", blind_spots(trace("leak")))

    def test_our_own_recording_can_tell_that_nothing_happened(self):
        self.assertNotIn("tracemill record PID", blind_spots(trace("clocks-denied")))


class Healthy(support.TestCase):
    def test_no_alarm(self):
        for name in ("planted-healthy-worker", "planted-healthy-requests", "cpu", "clocks-idle", "clocks-busy-counters",
                     "names", "perf-recycle"):
            with self.subTest(name):
                self.assertEqual([found["message"] for found in summary(trace(name))["findings"] if found["alarm"]], [])

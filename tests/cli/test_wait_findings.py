"""The findings `hot-code`, `contention`, `starvation` and `exceptions`."""
import shlex

import support
from builders import clr
from builders.nettrace import Recording
from support import run
from test_start_up import findings, measured, planted
from test_suspensions import report

ALARMS = {"contention", "starvation", "exceptions"}
WORK_ITEM = "System.Threading.ThreadPoolWorkQueue.Dispatch"
SLEEP = "System.Threading.Thread.Sleep"


class Case(support.TestCase):
    def finding(self, path, kind, *parts):
        """It has those parts in its message, and a command that runs and shows its function."""
        found = findings(path)[kind]
        for part in parts:
            self.assertIn(part, found["message"])
        words = shlex.split(found["command"])[1:]
        if words[0] != "record":
            self.assertIn(found["function"] or "", run(*words).stdout)
        return found

    def stored(self, name, profile):
        path = self.write("stored.pb.gz", b"")
        run("convert", planted(name), "-p", profile, "-o", path)
        return path

    def built(self, recording):
        return self.write("app.nettrace", recording.bytes())


class HotCode(Case):
    def test_names_the_own_method_above_native_work(self):
        for path in (planted("hot-code"), self.stored("hot-code", "cpu")):
            found = self.finding(path, "hot-code", "64% of the CPU time (206 ms)", "Rfc2898DeriveBytes.Pbkdf2")
            self.assertEqual(found["function"], "Planted.Accounts.HashPassword")
            self.assertFalse(found["alarm"])

    def test_perf_recordings(self):
        for name, function in (("perf-dotnet", "Shop.Cpu.Burn"), ("perf-c", "stages!mix"),
                               ("perf-c-family", "unnamed code of stages")):
            self.finding(planted("hot-code").with_name(f"{name}.tar.zst"), "hot-code", f"is in {function}")

    def test_the_recorder_is_no_hot_code(self):
        path = self.write("cpu.folded",
                          b"App.Main;App.Log;[recorder] 600\nApp.Main;App.Sum 300\nApp.Main;[unsampled] 100\n")
        self.finding(path, "hot-code", "30% of the profile is in App.Sum")

    def test_a_flat_profile_has_none(self):
        path = self.write("cpu.folded", "".join(f"App.Main;App.Step{n} 100\n" for n in range(30)).encode())
        self.assertNotIn("hot-code", findings(path))


class Culprits(Case):
    PIPELINE = f"{WORK_ITEM};Shop.Timer.Measure;Microsoft.AspNetCore.Routing.EndpointMiddleware.Invoke"

    def starvation(self, *stacks):
        recording = Recording(processors=1)
        for ms in range(1, 400):
            for tid, stack in enumerate(stacks, 1):
                recording.add(ms, clr.sample(False), stack=f"{stack};{SLEEP}", tid=tid, capture=99)
        return self.finding(self.built(recording), "starvation")

    def test_a_middleware_does_not_answer_for_an_inlined_handler(self):
        inlined = f"{self.PIPELINE};dynamicClass.lambda_method10"
        found = self.starvation(inlined, inlined, f"{inlined};Shop.Stock.Read")
        self.assertRegex(found["message"],
                         "67% of it in inlined code of request handlers.* Next is Shop.Stock.Read with 33%")
        self.assertIsNone(found["function"])

    def test_nor_for_the_framework(self):
        self.assertIn("outside your own code", self.starvation(self.PIPELINE, self.PIPELINE)["message"])

    def test_it_answers_for_what_it_calls_itself(self):
        own = f"{self.PIPELINE};Shop.Auth.Invoke;dynamicClass.lambda_method3"
        self.assertEqual(self.starvation(own, own)["function"], "Shop.Auth.Invoke")

    def test_it_is_not_the_caller_of_hot_code(self):
        path = self.write("cpu.folded", f"{self.PIPELINE};dynamicClass.lambda_method2;Shop.Export.Zip 900\n".encode())
        self.assertNotIn("Measure", self.finding(path, "hot-code", "Shop.Export.Zip")["message"])

    def test_scattered_throws_have_no_culprit(self):
        recording = Recording()
        for n in range(100):
            recording.add(n + 1, clr.exception("E", "m"), stack=f"App.Main;App.Step{n}")
        self.assertIsNone(self.finding(self.built(recording), "exceptions", "come from many methods")["function"])

    def test_the_largest_part_has_words_where_it_has_no_name(self):
        self.assertIn("100%, is in unnamed code of Cases.", run(support.trace("aot-locks")).stdout)


class Contention(Case):
    def test_names_the_waiter_and_the_holder(self):
        found = self.finding(planted("contention"), "contention", "Planted.Prices.Quote",
                             "held by Planted.Prices.Refresh")
        self.assertAlmostEqual(found["time_ms"], measured("contention")["waited_ms"], delta=60)

    def test_without_holders_it_says_how_to_get_them(self):
        found = self.finding(self.stored("contention", "contention"), "contention", "Planted.Prices.Quote")
        self.assertIn("-p lock-holders", found["advice"])

    def test_waits_are_judged_by_the_length_of_the_recording(self):
        for waited, length, is_alarm in ((50, 100, False), (300, 1000, True), (300, 10_000, False),
                                         (1500, 60_000, True), (1500, 600_000, False)):
            recording = Recording()
            for start, wait in ((1, waited), (length, 1)):
                recording.add(start, clr.contention_start(), stack="App.Main;App.Get")
                recording.add(start + wait, clr.contention_stop(wait * 1e6))
            self.assertEqual("contention" in findings(self.built(recording)), is_alarm, (waited, length))


class Starvation(Case):
    def test_names_the_method_that_blocks(self):
        path = planted("starvation-sampled")
        found = self.finding(path, "starvation", "21 threads", "31.9 s, 100% of it in Planted.Orders.Load")
        self.assertEqual(measured("starvation-sampled")["threads"], 21)
        self.assertAlmostEqual(found["time_ms"], report("threads", path)["thread_pool"]["blocked_ms"], delta=500)
        self.finding(self.stored("starvation-sampled", "wall"), "starvation", "Planted.Orders.Load")

    def test_a_default_recording_leads_to_one_that_names_the_method(self):
        for name, queue in (("starvation", 30), ("starvation-asleep", 6)):
            found = self.finding(planted(name), "starvation", f"Up to {queue} work items",
                                 f"{measured(name)['threads']:.0f} threads")
            self.assertEqual(found["command"], "tracemill record PID -p wall")
            self.assertEqual(report("threads", planted(name))["thread_pool"]["longest_queue"], queue)

    def test_cpu_samples_may_catch_the_method_on_its_way_into_a_wait(self):
        self.finding(planted("starvation-caught"), "starvation", "caught Planted.Orders.Load entering a wait")

    def test_a_small_pool_on_many_processors(self):
        self.finding(support.corpus("filtrace-threadpool.nettrace.zst"), "starvation", "StarveThreadPool")

    def test_one_blocked_work_item_is_no_alarm(self):
        recording = Recording()
        recording.samples(*[f"{WORK_ITEM};App.Listen;{SLEEP}"] * 2000)
        self.assertNotIn("starvation", findings(self.built(recording)))


class Exceptions(Case):
    def test_names_the_type_and_the_method_that_causes_them(self):
        self.assertEqual(measured("exceptions")["failures"], 300)
        for path in (planted("exceptions"), self.stored("exceptions", "exceptions")):
            self.finding(path, "exceptions", "300 exceptions", "System.FormatException from Planted.Quantities.Parse")
            self.assertNotIn("SECRET", run(path).stdout)

    def test_few_or_rare_ones_are_no_alarm(self):
        for count, gap, is_alarm in ((40, 1, False), (100, 100, True), (100, 1000, False)):
            recording = Recording()
            for n in range(count):
                recording.add(1 + n * gap, clr.exception("App.Failure"), stack="App.Main;App.Get")
            self.assertEqual("exceptions" in findings(self.built(recording)), is_alarm, (count, gap))

    def test_awaits_do_not_multiply_them_but_name_the_own_method(self):
        recording = Recording()
        rethrow = "App.Fetch;System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw"
        for n in range(60):
            recording.add(1 + 2 * n, clr.exception("System.IO.IOException"), stack="System.Net.Sockets.Socket.Fail")
            recording.add(2 + 2 * n, clr.exception("System.IO.IOException"), stack=rethrow)
        found = findings(self.built(recording))["exceptions"]
        self.assertRegex(found["message"], r"^60 exceptions.*Socket\.Fail.*App\.Fetch")


class Healthy(Case):
    def test_brief_locks_a_listener_and_a_few_throws_are_no_alarm(self):
        found = findings(planted("healthy-waits"))
        self.assertFalse(ALARMS & set(found))
        self.assertEqual(found["hot-code"]["function"], "Planted.Renderer.Render")

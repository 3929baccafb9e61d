"""What `jit` says of a start, and the findings `start-up` and `compilation`."""
import shlex

import support
from builders import clr
from builders.event import Event, utf16
from support import run
from test_jit import TIER1, jit_start, loaded
from test_suspensions import Scripted, pick, report

STARTED = (0, clr.runtime_info((10, 0, 0, 0)), {})


def planted(name):
    return support.trace(f"planted-{name}")


def measured(name):
    pairs = (line.split("=") for line in support.printed(f"planted-{name}").split())
    return {key: float(value) for key, value in pairs}


def findings(path, *options):
    return {each["kind"]: each for each in report("summary", path, *options)["findings"]}


def compiling(first, last, number=1, tid=1, **options):
    return [(first, jit_start(number), {"tid": tid, "stack": ["App.Main", "App.Configure"]}),
            (last, loaded(number, f"Lib.Method{number}", **options), {"tid": tid})]


def loading(first, last, name):
    payload = (clr.INSTANCE + utf16(f"{name}, Version=1.0.0.0") + utf16("") * 4,)
    return [(first, Event(clr.RUNTIME, 290, 0, payload), {"stack": ["App.Main"]}),
            (last, Event(clr.RUNTIME, 291, 0, payload), {})]


def sampled(first, last, stack):
    return [(ms, clr.sample(), {"stack": stack, "capture": 99}) for ms in range(first, last)]


class Planted(support.TestCase):
    def test_a_quick_start_has_no_alarm(self):
        self.assertFalse([kind for kind, each in findings(planted("quick-start")).items() if each["alarm"]])

    def test_compiling_is_what_the_runtime_counted(self):
        for name in ("quick-start", "slow-start", "generated-code"):
            start, truth = report("jit", planted(name))["start_up"], measured(name)["compile_ms"]
            self.assertAlmostEqual(start["compiling_ms"], truth, delta=0.03 * truth, msg=name)

    def test_a_slow_start_names_its_cause(self):
        for name, cause in (("static-constructor", "Planted.PrimeTable..cctor took 307 ms"),
                            ("slow-start", "under Planted.Converters.RegisterAll"),
                            ("slow-load", "(Reports 401 ms, for Planted.Plugins.Find)")):
            finding = findings(planted(name))["start-up"]
            self.assertIn(cause, finding["message"])
            self.assertIn("Start-up", run(*shlex.split(finding["command"])[1:]).stdout)

    def test_a_load_takes_as_long_as_the_program_waited(self):
        slowest = report("jit", planted("slow-load"))["start_up"]["assemblies"][0]
        self.assertAlmostEqual(slowest["time_ms"], measured("slow-load")["load_ms"], delta=2)

    def test_generated_code_is_compilation_and_no_slow_start(self):
        found = findings(planted("generated-code"))
        self.assertNotIn("start-up", found)
        self.assertRegex(found["compilation"]["message"], r"under Planted\.Rules\.Matches\. 1,214 .* generated")
        self.assertIn("Keep compiled expressions", found["compilation"]["advice"])


class Built(Scripted):
    def start_up(self, *script):
        return report("jit", self.play([STARTED, *script]), "--names", "short")["start_up"]

    def test_a_trace_of_a_running_process_has_no_start(self):
        path = self.play(compiling(10, 2000))
        self.assertNotIn("start_up", report("jit", path))
        self.assertEqual(set(findings(path)), {"compilation"})

    def test_time_on_several_threads_and_nested_loads_count_once(self):
        start = self.start_up(*compiling(10, 50), *compiling(30, 70, 2, tid=2), *loading(15, 25, "Outer"),
                              *loading(17, 20, "Inner"), *loading(80, 85, "Outer"))
        self.assertEqual(pick([start], "duration_ms", "preparing_ms", "compiling_ms", "loading_ms"), [(85, 65, 80, 15)])
        self.assertEqual(pick(start["assemblies"], "assembly", "loads", "caller"), [("Outer", 2, "App.Main")])

    def test_a_start_ends_with_a_quiet_second(self):
        script = [*compiling(10, 50), *compiling(1100, 3000, 2)]
        self.assertEqual(pick([self.start_up(*script)], "duration_ms", "compilations"), [(50, 1)])
        self.assertNotIn("start-up", findings(self.play([STARTED, *script])))

    def test_optimising_in_the_background_delays_no_start(self):
        found = findings(self.play([STARTED, *compiling(10, 20), *compiling(30, 2000, 2, tid=2, tier=TIER1)]))
        self.assertEqual(set(found), {"compilation"})
        self.assertIn("warms up", found["compilation"]["advice"])

    def test_compiling_is_an_alarm_from_750_ms(self):
        self.assertNotIn("start-up", findings(self.play([STARTED, *compiling(10, 759)])))
        self.assertIn("under App.Configure", findings(self.play([STARTED, *compiling(10, 760)]))["start-up"]["message"])

    def test_a_constructor_that_waits_counts_and_a_lambda_made_in_one_does_not(self):
        script = [*compiling(1, 2),
                  *sampled(10, 210, "App.Main;App.Outer..cctor;App.Config..cctor;System.Threading.Thread.Sleep"),
                  *sampled(210, 600, "App.Main;App.Rules+<>c.<.cctor>b__0_0")]
        self.assertEqual(pick(self.start_up(*script)["constructors"], "constructor", "time_ms", "caller"),
                         [("App.Config..cctor", 200, "App.Outer..cctor")])
        self.assertIn("App.Config..cctor took 200 ms", findings(self.play([STARTED, *script]))["start-up"]["message"])

    def test_a_librarys_constructor_may_take_longer(self):
        def kinds(milliseconds):
            stack = "App.Main;System.Text.Json.JsonSerializer..cctor"
            return findings(self.play([STARTED, *compiling(1, 2), *sampled(10, 10 + milliseconds, stack)]))
        self.assertNotIn("start-up", kinds(290))
        self.assertIn("start-up", kinds(310))

"""The jit command, on events whose every figure is chosen."""
import json

from builders import clr
from builders.event import Event, pack, utf16
from builders.nettrace import Trace
from support import run
from test_suspensions import Scripted, pick, report

TIER0, TIER1 = 3, 4


def jit_start(method):
    return Event(clr.RUNTIME, 145, 1, (pack("QQII", method, clr.MODULE_ID, 0, 10) + utf16("") * 3 + clr.INSTANCE,))


def loaded(method, name, tier=TIER0, flags=8, **options):
    return clr.method_load(method * 0x1000 + tier * 0x100, 64, name, method_id=method, flags=flags | tier << 7,
                           **options)


class Jit(Scripted):
    def nested(self):
        return self.play([(0, clr.module_load("/app/App.dll"), {}), (0, clr.module_load("/app/Lib.dll", 9), {}),
                          (10, jit_start(1), {}), (11, jit_start(3), {}), (12, jit_start(2), {}),
                          (13, jit_start(1), {"tid": 2}), (15, loaded(2, "L.Inner", module_id=9), {}),
                          (20, loaded(1, "A.Outer"), {}), (33, loaded(1, "A.Outer", TIER1), {"tid": 2}),
                          (40, loaded(4, "A.Precompiled", 0, flags=0), {})], Trace)

    def test_nested_time_is_counted_once(self):
        found = report("jit", self.nested())
        self.assertEqual((found["compilations"], found["time_ms"], found["code_bytes"]), (3, 30, 192))
        self.assertEqual(pick(found["methods"], "method", "time_ms", "tiers"),
                         [("App!A.Outer()", 27, ["tier0", "tier1"]), ("Lib!L.Inner()", 3, ["tier0"])])
        self.assertEqual(pick(found["modules"], "module", "time_ms"), [("App", 27), ("Lib", 3)])
        self.assertEqual(pick(found["tiers"], "tier", "time_ms", "compilations"), [("tier1", 20, 1), ("tier0", 10, 2)])

    def test_compilations_that_never_end_do_not_cost_the_outer_one_its_time(self):
        failed = [(11, jit_start(100 + number), {}) for number in range(500)]
        path = self.play([(10, jit_start(1), {}), *failed, (20, loaded(1, "A.Outer"), {})], Trace)
        self.assertEqual(pick([report("jit", path)], "time_ms", "untimed"), [(10, 0)])

    def test_options_choose_what_is_listed(self):
        path = self.nested()
        self.assertEqual(report("jit", path, "--thread", "2")["time_ms"], 20)
        self.assertEqual(report("jit", path, "--from", "11ms")["time_ms"], 23)
        self.assertEqual(pick(report("jit", path, "-n", "1", "--names", "short")["methods"], "method"), [("A.Outer",)])
        self.assertIn("filters", run("jit", path, "--from", "35ms", status=None).stderr)

    def test_a_load_without_a_start_has_no_time(self):
        done = run("jit", self.play([(1, loaded(1, "A.B"), {})], Trace), "--json")
        self.assertEqual(pick([json.loads(done.stdout)], "compilations", "untimed", "time_ms"), [(1, 1, None)])
        self.assertIn("tracemill record -- COMMAND", done.stderr)

    def test_a_trace_without_them_says_how_to_record(self):
        done = run("jit", self.play([(1, clr.sample(), {})]), status=None)
        self.assertNotEqual(done.status, 0)
        self.assertIn("tracemill record -- COMMAND", done.stderr)

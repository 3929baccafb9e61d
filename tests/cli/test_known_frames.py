"""What the runtime's frames mean to `cpu` and the reports, on a recording of tests/programs/spinners on .NET 11."""
import json
import subprocess

import support
from support import folded, run, weight_under

SPINNERS = ("Pause", "GiveWay", "Restless")
SLEEPERS = ("BackOff", "Until", "Block")
BLOCKED_MS = 2 * 400

# The types in which .NET 11 waits, each with a name of the same length that no runtime has.
NEW_IN_11 = {
    "LowLevelThreadBlocker": "UnheardOfThreadKeeper", "LowLevelFutex": "UnheardOfWord",
    "WaitSubsystem": "NextSubsystem", "Threading.Condition": "Threading.Situation",
    "LowLevelLifoSemaphore": "UnheardOfStackOfIdler",
}


class OnNet11:
    def cpu_ms(self):
        stacks = folded(self.trace, "-p", "cpu", "--weight", "time", "--names", "short")
        return {stack: microseconds / 1000 for stack, microseconds in stacks.items()}

    def test_a_thread_that_spins_in_the_programs_code_works(self):
        truth = dict(line.split("=") for line in support.printed("spinners").splitlines())
        stacks = self.cpu_ms()
        for method in SPINNERS:
            true_ms = float(truth[method])
            self.assertAlmostEqual(weight_under(stacks, f"Program.{method}"), true_ms, delta=0.2 * true_ms, msg=method)

    def test_a_thread_that_sleeps_after_spinning_waits(self):
        stacks = self.cpu_ms()
        for method in SLEEPERS:
            self.assertLess(weight_under(stacks, f"Program.{method}"), 20, method)

    def test_an_idle_pool_is_idle(self):
        wall = folded(self.trace, "-p", "wall", "--weight", "time", "--names", "short")
        self.assertGreater(weight_under(wall, "WorkerThreadStart"), 4_000_000)
        self.assertLess(weight_under(self.cpu_ms(), "PortableThreadPool"), 30)

    def test_starvation_has_its_culprit(self):
        pool = json.loads(run("threads", self.trace, "--json", "--names", "short").stdout)["thread_pool"]
        self.assertTrue(pool["starvation"])
        self.assertEqual(pool["blockers"][0]["name"], "Spinners.Program.Block")
        self.assertAlmostEqual(pool["blocked_ms"], BLOCKED_MS, delta=0.05 * BLOCKED_MS)


class AsRecorded(OnNet11, support.TestCase):
    trace = support.trace("spinners")


class WithFramesThatTheTableLacks(OnNet11, support.TestCase):
    """No row fits the renamed frames, so the recording is like one of a runtime that is newer than the table."""

    def setUp(self):
        super().setUp()
        data = subprocess.check_output([support.need("zstd"), "-dc", support.trace("spinners")])
        for name, other in NEW_IN_11.items():
            self.assertEqual(len(name), len(other))
            data = data.replace(name.encode("utf-16-le"), other.encode("utf-16-le"))
        self.trace = self.write("newer.nettrace", data)

    def test_most_waits_end_in_a_renamed_frame(self):
        wall = folded(self.trace, "-p", "wall", "--names", "short")
        renamed = sum(count for stack, count in wall.items()
                      if any(other in stack.rpartition(";")[2] for other in NEW_IN_11.values()))
        self.assertGreater(renamed, sum(wall.values()) / 2)

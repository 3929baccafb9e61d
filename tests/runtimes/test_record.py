"""Records work whose stacks are hard to walk with `record`, on each runtime, against the threads' own CPU clocks.

Every trace is read after the program and its runtime have been removed.
"""
import re

import recording
import settings
from checking import RuntimeTest, disturbance, named, on_each_runtime, profile, under

# The frames that lead to each kind of work, and from it to the code that does it. A space stands for any frames.
CALLERS = {
    "Divide": "Program.Main Stacks.Round Stacks.Repeat Stacks.Divide;",
    "Pack": r"Program.Main Stacks.Round Stacks.Repeat Stacks.Pack; libz[^;]*!deflate",
    "Archive": r"Program.Main Stacks.Round Stacks.Repeat Stacks.Archive; !CompressionNative_Deflate",
    "Sign": r"Program.Main Stacks.Round Stacks.Repeat Stacks.Sign; libcrypto",
    "Deep": r"Program.Main Stacks.Round(;Answers.Stacks.Dive){200};Answers.Stacks.Repeat Stacks.Deep;",
    "Wide": r"Program.Main Stacks.Round(;Answers.Stacks.Spread){24};Answers.Stacks.Repeat Stacks.Wide;",
    "Late": r"^libc libcoreclr Stacks.Latecomer Stacks.Late;",
}


def matching(stacks, frames):
    pattern = re.compile(frames.replace(" ", ".*"))
    return sum(value for stack, value in stacks.items() if pattern.search(stack + ";"))


class Record(RuntimeTest):
    def record_and_check(self, setting, check):
        recording.need_runtime(self.version)
        path = self.tmp / "stacks.nettrace"

        def record():
            setting(self.version, path)
            lost = re.search(r".*\b(lost|dropped)\b.*", recording.read_log(path))
            return lost[0] if lost else disturbance(recording.read_printed(path))

        self.attempt(record, lambda: check(path, named(recording.read_printed(path), "cpu_ms")))

    def check_kernel_samples(self, path, true_ms):
        self.assertNotIn("perf events", recording.read_log(path))
        self.assertEqual(path.stat().st_mode & 0o077, 0, "others may read the trace")
        stacks = profile(path, "cpu", "time")
        self.assertEqual(set(true_ms), set(CALLERS))
        for work, frames in CALLERS.items():
            self.assert_near(f"the time of {work} with whole stacks", matching(stacks, frames), true_ms[work], 0.25)

        # Of 60 samples, a quarter give or take a twentieth are in Once.
        thrice, once = (matching(stacks, f"Stacks.Divide;Answers.Stacks.{leaf};$") for leaf in ("Thrice", "Once"))
        self.assert_near("the time in methods without a frame", thrice + once, true_ms["Divide"], 0.25)
        self.assertGreater(thrice, once)
        self.assertGreater(once, 0)

        self.assertLess(matching(stacks, r"^\[truncated\]"), 0.05 * sum(stacks.values()), "stacks are not whole")
        # Older runtimes do not list the precompiled stub by which a method calls a native library.
        self.assertLess(matching(stacks, r"(^|;)\?;(?!lib)"), 0.05 * sum(stacks.values()), "frames have no name")
        self.assertGreater(matching(stacks, r"!hostfxr_main !coreclr_execute_assembly; Program.Main"),
                           0.5 * sum(true_ms.values()), "the removed runtime's functions have no names")

    def check_clocks(self, path, true_ms):
        said = [line for line in recording.read_log(path).splitlines() if "perf events" in line]
        self.assertEqual(len(said), 1, said)
        stacks = profile(path, "cpu", "time")
        ours = {work: under(stacks, work) for work in true_ms}
        for work in true_ms:
            self.assert_near(f"the time of {work}", ours[work], true_ms[work], 0.3)
        self.assert_near("the time of the work", sum(ours.values()), sum(true_ms.values()), 0.15)

    def test_record_as_root(self):
        self.record_and_check(settings.as_root, self.check_kernel_samples)

    def test_record_as_another_user(self):
        self.record_and_check(settings.as_another_user, self.check_kernel_samples)

    def test_record_in_a_container(self):
        self.record_and_check(settings.in_a_container, self.check_kernel_samples)

    def test_record_without_perf_events(self):
        self.record_and_check(settings.without_perf_events, self.check_clocks)


load_tests = on_each_runtime(Record)

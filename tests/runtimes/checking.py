"""What the tests of each runtime share: reading answers, and telling a wrong one from bad luck."""
import json
import re
import sys
from pathlib import Path

import support

VERSIONS = Path(__file__).with_name("versions").read_text().split()
ATTEMPTS = 3


def report(command, path, *args):
    return json.loads(support.run(command, path, "--json", *args).stdout)


def profile(path, name, weight):
    """Folded stacks in milliseconds, bytes or objects."""
    stacks = support.folded(path, "-p", name, "--weight", weight, "--names", "source")
    scale = 1000 if weight == "time" else 1
    return {stack: value / scale for stack, value in stacks.items()}


def under(stacks, method, leaf=""):
    """The weight under one of the program's methods, in the stacks that have the text `leaf` below it."""
    pattern = re.compile(rf"Answers\.\w+\.{method}\b.*{re.escape(leaf)}")
    return sum(value for stack, value in stacks.items() if pattern.search(stack))


def named(printed, kind):
    """{NAME: value} of the lines KIND.NAME=value."""
    return {key.partition(".")[2]: value for key, value in printed.items() if key.startswith(kind + ".")}


def disturbance(printed):
    """What the program's own clocks show of other work on the machine, or None."""
    cpu_ms = sum(named(printed, "cpu_ms").values())
    # The sampler's suspensions alone keep a working thread off its processor for about a tenth of its time.
    if cpu_ms and printed["off_processor_ms"] > 0.2 * cpu_ms:
        return f"its work of {cpu_ms:.0f} ms was off the processor for {printed['off_processor_ms']:.0f} ms"
    if printed.get("stalled_ms", 0) > 40:
        return f"a sleeping thread woke {printed['stalled_ms']:.0f} ms late in all"
    return None


class RuntimeTest:
    """Becomes a test case for each runtime through `on_each_runtime`."""

    version = None

    @property
    def major(self):
        return int(self.version.partition(".")[0])

    def attempt(self, record, check):
        """Samples are a matter of chance, so it takes two wrong answers, both from undisturbed recordings, to fail.

        `record` returns what disturbed it, or None.
        """
        has_failed = False
        for _ in range(ATTEMPTS):
            cause = None
            try:
                cause = record()
                return check()
            except self.failureException as failure:
                if has_failed and not cause:
                    raise
                has_failed = has_failed or not cause
                print(f"\n{self.id()}: {failure} ({cause or 'it was not disturbed'})", file=sys.stderr)
        self.skipTest(f"the machine disturbed at least {ATTEMPTS - 1} of {ATTEMPTS} recordings")

    def assert_near(self, what, ours, true, share):
        self.assertLessEqual(abs(ours - true), share * true, f"{what} is {ours:,.1f}, and truly {true:,.1f}")


def on_each_runtime(checks):
    """The `load_tests` of a module whose tests are in the class `checks`."""
    def load_tests(loader, tests, pattern):
        for version in VERSIONS:
            members = {"version": version, "__module__": checks.__module__}
            case = type("Net_" + version.replace(".", "_"), (checks, support.TestCase), members)
            tests.addTests(loader.loadTestsFromTestCase(case))
        return tests
    return load_tests

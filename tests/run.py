#!/usr/bin/env python3
"""Runs the command-line tests: TRACEMILL=BINARY tests/run.py [MODULE[.CLASS[.TEST]]...]

Each module runs in a process of its own, as many at once as there are cores.
"""
import json
import os
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent
sys.path[:0] = [str(TESTS / "cli"), str(TESTS)]
sys.dont_write_bytecode = True


class Tally(unittest.TestResult):
    passed = 0

    def addSuccess(self, test):
        self.passed += 1


def run_here(name, report):
    tally = Tally()
    unittest.defaultTestLoader.loadTestsFromName(name).run(tally)
    failed = [(test.id(), text) for test, text in tally.failures + tally.errors + tally.expectedFailures]
    failed += [(test.id(), "was expected to fail") for test in tally.unexpectedSuccesses]
    skipped = [(test.id(), reason) for test, reason in tally.skipped]
    if not (tally.passed or failed or skipped):
        failed = [(name, "holds no tests")]
    Path(report).write_text(json.dumps({"passed": tally.passed, "failed": failed, "skipped": skipped}))


def run_apart(name):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        child = subprocess.run([sys.executable, __file__, "--child", name, report], stdin=subprocess.DEVNULL)
        if child.returncode == 0 and report.exists():
            return json.loads(report.read_text())
    return {"passed": 0, "failed": [(name, f"ended early with status {child.returncode}")], "skipped": []}


def module_name(argument):
    name = Path(argument).stem if argument.endswith(".py") else argument
    return name if name.startswith("test_") else "test_" + name


def main(arguments):
    if arguments[:1] == ["--child"]:
        run_here(*arguments[1:])
        return 0
    names = [module_name(name) for name in arguments] or sorted(path.stem for path in TESTS.glob("cli/test_*.py"))
    passed = failed = skipped = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name, report in zip(names, pool.map(run_apart, names)):
            print(f"{name}: {'FAILED' if report['failed'] else 'ok'} ({report['passed']} passed)")
            for test, reason in report["skipped"]:
                print(f"  skipped {test}: {reason}")
            for test, text in report["failed"]:
                print(f"  FAILED {test}\n{text}")
            sys.stdout.flush()
            passed += report["passed"]
            failed += len(report["failed"])
            skipped += len(report["skipped"])
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed or not names else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

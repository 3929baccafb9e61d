#!/usr/bin/env python3
"""Runs the benchmarks, and fails if a figure is clearly worse than its result in docs/performance.md.

A suite is a file suite_NAME.py in this folder, with a function `run(bench: Bench)`. It has a constant for each
Figure that it reports, or a dict of them.
"""
import argparse
import importlib
import os
import platform
import sys
from pathlib import Path

from measure import ROOT, Bench, BenchError, execute


def main() -> int:
    suites = sorted(path.stem.removeprefix("suite_") for path in Path(__file__).parent.glob("suite_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/tracemill")
    parser.add_argument("--work", type=Path, default=ROOT / "build/bench", help="keeps recordings between runs")
    parser.add_argument("--only", action="append", choices=suites, help="run this suite; repeatable")
    parser.add_argument("--runs", type=int, default=3, help="runs of each command (default: %(default)s)")
    parser.add_argument("--peer", type=Path, help="a built nettraceParser, for the speed suite to compare with")
    parser.add_argument("--baseline", type=Path, help="an earlier tracemill, for the batch suite to compare with")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    for option, program in (("--peer", args.peer), ("--baseline", args.baseline)):
        if program and not (program.is_file() and os.access(program, os.X_OK)):
            parser.error(f"{option}: {program} is not a program")

    args.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.binary.resolve(), args.work.resolve(), args.runs, args.peer and args.peer.resolve(),
                  args.baseline and args.baseline.resolve())
    print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores; median time and top memory of {args.runs} runs")
    try:
        execute([ROOT / "scripts/packages", "bench"])
        for name in args.only or suites:
            suite = importlib.import_module(f"suite_{name}")
            summary = (suite.__doc__ or "").partition("\n")[0]
            print(f"\n== {name}: {summary}", flush=True)
            suite.run(bench)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    for regression in bench.regressions:
        print(f"bench: clearly worse: {regression}", file=sys.stderr)
    return 1 if bench.regressions else 0


if __name__ == "__main__":
    sys.exit(main())

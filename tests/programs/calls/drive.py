#!/usr/bin/env python3
"""Records Calls with `tracemill record -p latency` once it is warm, and prints the figures of its own clock."""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

ROUTES = ("/lines", "/report", "/blocking", "/parallel", "/literals", "/ef-postgres", "/ef-sqlite", "/prices",
          "/http", "/span", "job")
SETTLING_SECONDS = 1  # for the sessions to start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracemill")
    parser.add_argument("program")
    parser.add_argument("trace", type=Path)
    parser.add_argument("postgres", help="a connection string, whose database is created")
    options = parser.parse_args()
    # Without tiers no method is compiled twice, which keeps the trace small.
    environment = {**os.environ, "DOTNET_TieredCompilation": "0", "DOTNET_gcServer": "0"}
    options.trace.unlink(missing_ok=True)
    with subprocess.Popen([options.program, options.postgres, *ROUTES], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, env=environment) as program:
        assert program.stdin and program.stdout
        if program.stdout.readline() != "ready\n":
            return 1
        command = [options.tracemill, "record", str(program.pid), "-p", "latency", "-o", str(options.trace)]
        with subprocess.Popen(command) as recorder:
            while not options.trace.exists() and recorder.poll() is None:
                time.sleep(0.05)
            time.sleep(SETTLING_SECONDS)
            print(file=program.stdin, flush=True)
            for line in program.stdout:
                if line == "done\n":
                    break
                print(line, end="")
            recorder.send_signal(signal.SIGINT)
    return recorder.returncode


if __name__ == "__main__":
    sys.exit(main())

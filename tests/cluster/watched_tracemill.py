#!/usr/bin/env python3
"""Stands in for the binary: notes which executor runs each command, and fails the first if told to."""
import os
import sys
import time
from pathlib import Path

NOTES = Path(os.environ["WATCH_FOLDER"])


def executor():
    """The process id of the executor above this process, or None on the driver."""
    pid = os.getppid()
    while pid > 1:
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
        if b"CoarseGrainedExecutorBackend" in command:
            return pid
        if b"spark_job.py" in command:
            break
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return None


def main():
    command, pid = sys.argv[1], executor()
    if pid:
        (NOTES / f"{command}-on-{pid}").touch()
        try:
            (NOTES / f"fail-{command}").rename(NOTES / f"failed-{command}")
            sys.exit("this attempt was made to fail")
        except FileNotFoundError:
            pass
        # Otherwise the executor that starts first might finish these small tasks alone.
        deadline = time.monotonic() + 30
        while len(list(NOTES.glob("batch-on-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
    os.execv(os.environ["TRACEMILL"], ["tracemill", *sys.argv[1:]])


main()

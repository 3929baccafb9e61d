#!/usr/bin/env python3
"""Starts the shop, warms it up, records it under a seeded load, and prints what it measured meanwhile."""
import argparse
import contextlib
import http.client
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

# `rates` are requests a second. The `rare` request is sent once, half way through, and not while warming up.
Load = namedtuple("Load", "rates rare warm_up_seconds")
LOADS = {
    # Its warm-up is long enough for the runtime to have compiled the busy methods for the last time.
    "cpu": Load(warm_up_seconds=15, rare=None, rates={
        "GET /catalog": 35, "GET /price/{id}": 30, "GET /export": 15, "GET /sign": 20, "GET /search": 20,
        "GET /validate": 20, "GET /stock/{id}": 30, "GET /restock": 4, "GET /legacy": 5, "GET /checkout/{id}": 5}),
    "requests": Load(warm_up_seconds=3, rare="GET /reports/year", rates={
        "GET /catalog": 5, "GET /price/{id}": 8, "GET /validate": 2, "GET /stock/{id}": 20, "GET /restock": 4,
        "GET /legacy": 3, "GET /checkout/{id}": 4, "GET /compare/{id}": 4, "GET /customers/{word}/orders": 6,
        "POST /reviews/{word}": 4, "GET /reports/week": 3}),
}
WORDS = ("amber", "birch", "cedar")
CONNECTIONS = 32
PATIENCE_SECONDS = 60


class Client:
    """Keeps a connection to the shop for each thread that uses it."""

    def __init__(self, port):
        self.port = port
        self.local = threading.local()

    def send(self, request):
        """Sends a request such as "GET /catalog", and returns the answer's text."""
        if not hasattr(self.local, "connection"):
            self.local.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        self.local.connection.request(*request.split())
        response = self.local.connection.getresponse()
        if response.status != 200:
            sys.exit(f"drive: {request} gave status {response.status}")
        return response.read().decode()


def plan(rates, seconds, rare=None):
    """Pairs of a time and a request, the same in every run."""
    dice = random.Random(7)
    requests = [(seconds / 2, rare)] if rare else []
    for pattern, rate in rates.items():
        for number in range(int(rate * seconds)):
            due = dice.uniform(0, seconds)
            requests.append((due, pattern.format(id=dice.randrange(1000), word=WORDS[number % len(WORDS)])))
    return sorted(requests)


def send_load(client, pool, requests):
    start = time.monotonic()
    answers = []
    for due, request in requests:
        time.sleep(max(0, start + due - time.monotonic()))
        answers.append(pool.submit(client.send, request))
    for answer in answers:
        answer.result()


def measure_load(client, pool, requests):
    """Sends the requests, and returns the shop's report on them."""
    client.send("GET /_costs")
    send_load(client, pool, requests)
    return client.send("GET /_costs")


@contextlib.contextmanager
def running(command, **options):
    """Runs a program during the block, and then stops it as Ctrl-C would."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                process.kill()


@contextlib.contextmanager
def serving(program, environment):
    """Runs the shop during the block, and gives its process id and a client."""
    with running([program], cwd=program.parent, env=environment, stdout=subprocess.PIPE) as shop:
        port = urlsplit(shop.stdout.readline().strip()).port
        if not port:
            sys.exit("drive: the shop did not start")
        yield str(shop.pid), Client(port)


@contextlib.contextmanager
def recording(command, output, least_size=0):
    """Runs a recorder during the block, which starts once its file is there with at least that size."""
    output.unlink(missing_ok=True)
    give_up = time.monotonic() + PATIENCE_SECONDS
    with running([*command, "--output", output], stdout=sys.stderr) as recorder:
        while not output.exists() or output.stat().st_size < least_size:
            if recorder.poll() is not None or time.monotonic() > give_up:
                sys.exit(f"drive: {command[0]} did not start to record")
            time.sleep(0.02)
        yield
    if recorder.returncode not in (0, -signal.SIGINT):
        sys.exit(f"drive: {command[0]} gave status {recorder.returncode}")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path, help="the built service")
    parser.add_argument("trace", type=Path, help="the nettrace file to write")
    parser.add_argument("--seconds", type=float, default=8, help="of load (default: %(default)s)")
    parser.add_argument("--load", choices=LOADS, default="cpu", help="the mix of routes (default: %(default)s)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the load's rates")
    parser.add_argument("--dotnet-trace", default="dotnet-trace", help="the path of that tool")
    parser.add_argument("--tracemill", help="record with `record -p latency` of this program instead")
    parser.add_argument("--providers", help="instead of dotnet-trace's default profile")
    parser.add_argument("--perf", type=Path, help="also record with perf, and write the text of `perf script` here")
    return parser.parse_args()


@contextlib.contextmanager
def perf_recording(pid, output):
    data = output.with_suffix(".data")
    record = ["perf", "record", "-g", "--event", "cpu-clock", "--freq", "997", "--no-buildid-cache", "--pid", pid]
    try:
        with recording(record, data):
            yield
        with output.open("w") as text:
            subprocess.run(["perf", "script", "--input", data, "--fields", "comm,period,ip,sym,dso"],
                           stdout=text, check=True)
    finally:
        for leftover in (data, Path(f"/tmp/perf-{pid}.map"), Path(f"/tmp/perfinfo-{pid}.map")):
            leftover.unlink(missing_ok=True)


def main():
    args = parse_arguments()
    # A shell's background job ignores SIGINT, and the programs that we stop by it would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    environment = dict(os.environ)
    if args.perf:
        # Perf reads the names of compiled methods from a map, and only for code in anonymous memory.
        environment.update(DOTNET_PerfMapEnabled="3", DOTNET_EnableWriteXorExecute="0")

    load = LOADS[args.load]
    rates = {pattern: rate * args.scale for pattern, rate in load.rates.items()}
    with contextlib.ExitStack() as stack:
        pid, client = stack.enter_context(serving(args.shop.resolve(), environment))
        pool = stack.enter_context(ThreadPoolExecutor(CONNECTIONS))
        send_load(client, pool, plan(rates, load.warm_up_seconds))

        if args.perf:
            stack.enter_context(perf_recording(pid, args.perf))
        collect = [args.dotnet_trace, "collect", "--process-id", pid]
        if args.tracemill:
            collect = [args.tracemill, "record", pid, "-p", "latency"]
        if args.providers:
            collect += ["--providers", args.providers]
        stack.enter_context(recording(collect, args.trace, least_size=1 if args.tracemill else 0))
        print(measure_load(client, pool, plan(rates, args.seconds, load.rare)), end="")


if __name__ == "__main__":
    main()

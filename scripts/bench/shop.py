"""The service of tests/programs/service as a process that does fixed work."""
import http.client
import os
import random
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from measure import Bench, BenchError

# The requests of one round. /export and /sign work in native libraries, for about two fifths of the time.
ROUND = {"/catalog": 7, "/price/7": 6, "/export": 4, "/sign": 6, "/search": 4, "/validate": 4, "/stock/7": 6}
WARM_UP_ROUNDS = 100


@dataclass(frozen=True)
class Shop:
    pid: int
    connection: http.client.HTTPConnection

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        user_ticks, kernel_ticks = fields[11:13]
        return (int(user_ticks) + int(kernel_ticks)) / os.sysconf("SC_CLK_TCK")


def work(shops: Sequence[Shop], rounds: int) -> None:
    """Sends each request to all shops at once, so that a change in the machine's speed meets them alike."""
    paths = [path for path, count in ROUND.items() for _ in range(count)]
    dice = random.Random(1)
    for path in paths * rounds:
        # The shop that is asked first spends a little more.
        order = dice.sample(shops, len(shops))
        for shop in order:
            shop.connection.request("GET", path)
        for shop in order:
            response = shop.connection.getresponse()
            response.read()
            if response.status != 200:
                raise BenchError(f"the service gave status {response.status} for {path}")


@contextmanager
def serving(bench: Bench, settings: Mapping[str, str] | None = None) -> Iterator[Shop]:
    """A shop that is not yet warm. `settings` are added to its environment."""
    program = bench.dotnet("service/Shop")
    with subprocess.Popen([program], cwd=program.parent, env={**os.environ, **(settings or {})}, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            port = urlsplit(process.stdout.readline().strip()).port
            if not port:
                raise BenchError("the service did not start")
            yield Shop(process.pid, http.client.HTTPConnection("127.0.0.1", port))
        finally:
            process.terminate()

"""Every command either reads each kind of input or refuses it with a message."""
import io
import re
import zipfile

import support
from builders.etl import Recording
from support import run, trace

FOLDED = b"a;b 1\n"
# These read no file: `record` and `watch` attach to a process, and the others print documentation.
WITHOUT_INPUT = {"record", "watch", "generate", "help"}
# These read the folder that `batch` made of the input.
ON_FOLDERS = {"gather", "query", "trend"}
VARIANTS = [["events", "--match", "*"], ["events", "--match", "*", "--stacks"]]
FOLLOWING = [["events", "--follow"], ["events", "--follow", "--stacks"], ["gc", "--follow"]]


class EveryInput(support.TestCase):
    def inputs(self):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as out:
            out.writestr("a.folded", FOLDED)
        return {
            "nettrace": trace("names").read_bytes(),
            "requests": trace("service-paths").read_bytes(),
            "compilations": trace("pressure-buffers").read_bytes(),
            "etl": Recording().sample(10, "App.Main").rundown().bytes(),
            "gcdump": (support.TESTDATA / "leak.gcdump.zst").read_bytes(),
            "pprof": run("convert", "-f", "pprof", "-o", "-", "-", stdin=FOLDED).data,
            "folded": FOLDED,
            "archive": archive.getvalue(),
            "prose": b"Hello\n",
            "empty": b"",
        }

    def commands(self):
        listed = set(re.findall(r"^  ([a-z][a-z-]+)  ", run("--help").stdout, re.MULTILINE))
        self.assertLessEqual({"convert", "events", "batch"}, listed)
        return [[name] for name in sorted(listed - WITHOUT_INPUT)] + VARIANTS

    def check(self, *args, **options):
        """Whether the command read its input. One that does not must say why, and name the input."""
        done = run(*args, status=None, **options)
        self.assertIn(done.status, (0, 1), done.stderr)
        if done.status:
            self.assertIn("standard input" if "stdin" in options else str(self.tmp), done.stderr)
        return done.status == 0

    def test_files(self):
        commands, readers = self.commands(), set()
        for kind, content in self.inputs().items():
            path, folder = self.write(kind, content), self.tmp / f"{kind}.folder"
            run("batch", path, "-o", folder, status=None)
            more = {"diff": [path], "report": ["topN"], "batch": ["-o", f"{path}.batch"],
                    "convert": ["-o", f"{path}.pb.gz"], "merge": [path, "-o", f"{path}.merged.pb.gz"],
                    "lines": ["--focus", "a"], "query": ["select * from functions"],
                    "gather": ["-o", f"{path}.gathered"]}
            for command in commands:
                name = command[0]
                for source in (path, folder) if name in ON_FOLDERS else (path,):
                    with self.subTest(source=source.name, command=command):
                        if self.check(*command, source, *more.get(name, [])):
                            readers.add(name)
        self.assertEqual(readers, {command[0] for command in commands})

    def test_pipes_that_are_followed(self):
        for kind, content in self.inputs().items():
            for command in FOLLOWING:
                with self.subTest(kind=kind, command=command):
                    self.check(*command, "-", stdin=content)

    def test_a_profile_cannot_be_followed(self):
        for command in FOLLOWING:
            with self.subTest(command=command):
                self.assertIn("the trace that it was made from", run(*command, "-", stdin=FOLDED, status=1).stderr)

"""batch against a model: whatever happens to the inputs, the options and the manifest, each recording counts once.

Each seed plays a history of housekeeping and runs. The model knows only which pieces of which recordings the runs were
given, and the folder is read only as a user would read it. TRACEMILL_SEEDS=100-300 plays other histories.
"""
import functools
import gzip
import io
import json
import lzma
import os
import random
import subprocess
import tarfile
import tempfile
import time
import zipfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import support
from builders import clr
from builders.nettrace import Recording
from support import run

SEEDS = range(*map(int, os.environ.get("TRACEMILL_SEEDS", "0-12").split("-")))
STEPS = 50
NOTHING, SHORT, LONG, WHOLE = range(4)  # how much of a recording a file holds
COLLECTIONS = 2
HIDE = ("--hide", "Middle")
# Options that change a run's outputs, and must change nothing that is stored.
SHAPING = (HIDE, ("--names", "full"), ("--min-pause", "1h"), ("--to", "210ms"), ("--process", "nosuch"))


@functools.cache
def piece_of(recording, piece):
    """Recording N begins in second N, and has a function of its own. Its collections come before its samples."""
    trace = Recording(start=(2026, 3, 0, 1, 9, recording // 60, recording % 60, 0), block_events=10)
    for number in range(1, COLLECTIONS + 1):
        trace.play(clr.collection(100 * number, number))
    data = trace.samples(*[f"App.Main;App.Middle;App.Work{recording:03}"] * 60).bytes()
    samples = [end for event, end in trace.ends if event == clr.sample(True)]
    return {SHORT: data[:samples[20]], LONG: data[:samples[45]], WHOLE: data}[piece]


def recording_at(start_utc):
    return int(start_utc[14:16]) * 60 + int(start_utc[17:19])


@functools.cache
def stacks_of(recording, piece, *options):
    return support.folded("-", "-p", "cpu", *options, stdin=piece_of(recording, piece))


def query(folder, sql):
    return [json.loads(line) for line in run("query", folder, sql, "--json").stdout.splitlines()]


@functools.cache
def pieces_by_total():
    """The piece that a profile's total stands for, from folders that hold nothing else."""
    pieces = {}
    for piece in (SHORT, LONG, WHOLE):
        with tempfile.TemporaryDirectory() as work:
            Path(work, "trace").write_bytes(piece_of(0, piece))
            run("batch", "trace", "-o", "out", "-p", "cpu,wall", cwd=work)
            pieces |= {(row["profile"], row["total"]): piece for row in query(f"{work}/out", "select * from profiles")}
    assert len(pieces) == 6, pieces
    return pieces


@dataclass
class Stored:
    """What the folder has of one recording, or at least must have."""
    piece: int = NOTHING
    profiles: Counter = field(default_factory=Counter)  # the piece of each, which is shorter if only that was asked
    labels: dict = field(default_factory=dict)


class Inputs:
    """The traces of three hosts, and what people do to them."""

    def __init__(self, rng, folder):
        self.rng = rng
        self.hosts = [folder / name for name in "abc"]
        for host in self.hosts:
            host.mkdir(parents=True)
        self.files = {}  # for each path, the (recording, piece) pairs in it
        self.recordings = self.changes = 0

    def write(self, path, data, held):
        self.changes += 1
        path.write_bytes(data)
        os.utime(path, (10**9 + self.changes,) * 2)
        self.files[path] = held

    def remove(self, path):
        path.unlink()
        del self.files[path]

    def any_name(self):
        """There are few, so that they are often used again."""
        return self.rng.choice(self.hosts) / self.rng.choice(("app.nettrace", "app.nettrace.tmp", "other.nettrace"))

    def held_by(self, hosts):
        """The pairs in these folders, and whether all their files can be read."""
        paths = [path.resolve() for host in hosts for path in host.iterdir()]
        return [pair for path in paths for pair in self.files.get(path, ())], all(map(self.files.get, paths))

    def record(self, path=None):
        self.recordings += 1
        pair = self.recordings, self.rng.choice((SHORT, LONG, WHOLE, WHOLE, WHOLE))
        self.write(path or self.any_name(), piece_of(*pair), [pair])

    def grow_or_cut(self, path):
        if len(self.files[path]) == 1:
            pair = self.files[path][0][0], self.rng.choice((SHORT, LONG, WHOLE))
            self.write(self.rng.choice((path, path, self.any_name())), piece_of(*pair), [pair])

    def copy(self, path):
        self.write(self.any_name(), path.read_bytes(), self.files[path])

    def rename(self, path, target=None):
        target = target or self.any_name()
        self.files[path.rename(target)] = self.files.pop(path)

    def rotate(self, path):
        self.rename(path, path.with_name(path.name + ".1"))
        self.record(path)

    def link(self, path):
        latest = path.with_name("latest")
        latest.unlink(missing_ok=True)
        latest.symlink_to(path.name)

    def compress(self, path):
        if path.read_bytes().startswith(b"Nettrace"):
            suffix, packer = self.rng.choice(((".gz", gzip), (".xz", lzma)))
            self.write(path.with_name(path.name + suffix), packer.compress(path.read_bytes()), self.files[path])
            self.remove(path)

    def archive(self, path):
        """Packs the bare traces beside `path`, perhaps over an earlier archive."""
        members = [each for each in sorted(self.files)
                   if each.parent == path.parent and each.read_bytes().startswith(b"Nettrace")]
        if not members:
            return
        data, kind = io.BytesIO(), self.rng.choice(("tar", "zip"))
        with tarfile.open(fileobj=data, mode="w") if kind == "tar" else zipfile.ZipFile(data, "w") as archive:
            for member in members:
                (archive.add if kind == "tar" else archive.write)(member, member.name)
        held = [pair for member in members for pair in self.files[member]]
        for member in members:
            self.remove(member)
        self.write(path.with_name(f"day.{kind}"), data.getvalue(), held)

    def empty(self, path):
        self.write(path, b"", [])

    def touch(self, path):
        self.write(path, path.read_bytes(), self.files[path])

    def move_host(self, path):
        self.changes += 1
        host = path.parent
        moved = self.hosts[self.hosts.index(host)] = host.rename(host.with_name(f"moved{self.changes}"))
        self.files = {moved / each.name if each.parent == host else each: held for each, held in self.files.items()}

    def change(self):
        """Returns a description."""
        if not self.files or self.rng.random() < 0.25:
            self.record()
            return "record"
        action = self.rng.choice((self.grow_or_cut, self.grow_or_cut, self.copy, self.rename, self.rotate, self.link,
                                  self.compress, self.archive, self.empty, self.touch, self.move_host, self.remove))
        path = self.rng.choice(sorted(self.files))
        action(path)
        return f"{action.__name__} {path.parent.name}/{path.name}"


class History:
    def __init__(self, test, seed):
        self.test, self.rng = test, random.Random(seed)
        self.work = test.tmp.resolve() / str(seed)
        self.out, self.manifest = self.work / "out", self.work / "out/manifest.jsonl"
        self.inputs = Inputs(self.rng, self.work / "in")
        self.owed = defaultdict(Stored)  # by recording
        self.longest_given = Counter()  # by recording, also to a run that was killed
        self.damaged_lines = []
        self.log = []

    def start(self, hosts, options):
        self.log.append(f"batch {' '.join(f'in/{host.name}' for host in hosts)} {' '.join(options)}")
        for recording, piece in self.inputs.held_by(hosts)[0]:
            self.longest_given[recording] = max(self.longest_given[recording], piece)
        process = subprocess.Popen([support.BINARY, "batch", *hosts, "-o", self.out, *options], text=True,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        self.test.addCleanup(process.kill)
        return process

    def finish(self, process, may_fail):
        said = process.communicate(timeout=support.HANG_SECONDS)[1]
        self.test.assertNotRegex(said, support.SANITIZER_REPORT)
        self.test.assertIn(process.returncode, (0, 1) if may_fail else (0,), said)

    def choose_options(self):
        """Returns the profiles, the options that shape them, and all the options."""
        profiles = self.rng.choice(("cpu", "cpu", "wall", "cpu,wall"))
        shaping = self.rng.choice(SHAPING) if self.rng.random() < 0.4 else ()
        labels = self.rng.choice(((), ("--label", f"version={len(self.log)}"), ("--label-from", "{host}/*")))
        formats = self.rng.choice(("folded", "pprof,folded,gc-csv"))
        return set(profiles.split(",")), shaping, ("-p", profiles, "-f", formats, "--merge", *shaping, *labels)

    def batch(self):
        """One run, several at once, or the shards of one."""
        profiles, shaping, options = self.choose_options()
        hosts = self.rng.sample(self.inputs.hosts, self.rng.randint(1, 3))
        runs = self.rng.choice(([(hosts, options)], [(hosts, options)],
                                [([host], options) for host in hosts + hosts[:1]],
                                [(hosts, (*options, "--shard", f"{number}/2")) for number in range(2)]))
        held, all_readable = self.inputs.held_by(hosts)
        for process in [self.start(*each) for each in runs]:
            self.finish(process, may_fail=not all_readable or "nosuch" in shaping)
        for recording, piece in held:
            owed = self.owed[recording]
            if piece >= self.longest_given[recording]:  # a shorter piece cannot add a profile to a longer one
                owed.profiles |= Counter(dict.fromkeys(profiles, piece))
            owed.piece = max(owed.piece, piece)
        stored = self.check(self.out)
        if "cpu" in profiles and shaping in ((), HIDE):
            self.check_merge(self.out, stored, shaping)

    def kill(self):
        process = self.start(self.inputs.hosts, self.choose_options()[2])
        time.sleep(self.rng.uniform(0, 0.03))
        process.kill()
        process.communicate(timeout=support.HANG_SECONDS)
        self.log.append("killed")
        self.batch()

    def resave_manifest(self):
        """As an editor might. This hides nothing."""
        text = self.manifest.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        spellings = b"\xef\xbb\xbf" + text, text.rstrip(), text.replace(b"\n", b"\r\n")
        self.manifest.write_bytes(self.rng.choice(spellings))
        self.log.append("resave the manifest")
        self.check(self.out)

    def damage_manifest(self):
        """The recording of that line is owed again only when a run is given it."""
        lines = self.manifest.read_bytes().splitlines()
        sound = [line for line in lines if line.startswith(b"{") and line not in self.damaged_lines]
        if len(sound) < 2:
            return
        line = self.rng.choice(sound)
        damaged = self.rng.choice((line.replace(b'"status":', b'"status" '), line[:len(line) // 2],
                                   line[:30] + b"\0" + line[31:]))
        self.manifest.write_bytes(b"".join((damaged if each == line else each) + b"\n" for each in lines))
        self.damaged_lines.append(damaged)
        entry = json.loads(line)
        self.log.append(f"damage the line of {entry['name']}")
        if entry.get("start_utc"):
            self.owed.pop(recording_at(entry["start_utc"]), None)
        self.test.assertIn("manifest", run("query", self.out, "select 1").stderr)
        self.check(self.out)

    def read(self, folder):
        """What `query` finds of each recording. Nothing may be there twice."""
        def rows(table, columns):
            found = query(folder, f"select t.start_utc, {columns} from {table} as x join traces t on t.name = x.trace "
                                  "where t.status != 'failed'")
            return [(recording_at(row.pop("start_utc")), *row.values()) for row in found]

        stored = defaultdict(Stored)
        for recording, profile, total in rows("profiles", "profile, total"):
            piece = pieces_by_total()[profile, total]
            self.test.assertNotIn(profile, stored[recording].profiles, f"recording {recording} counts twice")
            stored[recording].profiles[profile] = piece
            stored[recording].piece = max(stored[recording].piece, piece)
        self.test.assertEqual(Counter(recording for recording, _ in rows("collections", "1")),
                              dict.fromkeys(stored, COLLECTIONS))
        for recording, key, value in rows("labels", "key, value"):
            self.test.assertNotIn(key, stored[recording].labels, f"recording {recording} has a label twice")
            stored[recording].labels[key] = value
        return dict(stored)

    def check(self, folder):
        """Whatever was seen in the folder is owed from then on."""
        stored = self.read(folder)
        for recording in sorted(stored.keys() | self.owed.keys()):
            found, owed = stored.get(recording, Stored()), self.owed[recording]
            about = f"recording {recording} has {found}, and is owed {owed}"
            self.test.assertTrue(owed.piece <= found.piece <= self.longest_given[recording], about)
            self.test.assertLessEqual(owed.profiles, found.profiles, about)
            self.test.assertLessEqual(owed.labels.items(), found.labels.items(), about)
            self.owed[recording] = found
        kept = b"".join(path.read_bytes() for path in self.out.rglob("*manifest*") if path.is_file())
        self.test.assertEqual([line for line in self.damaged_lines if line not in kept], [])
        return stored

    def check_merge(self, folder, stored, shaping=()):
        want = sum((stacks_of(recording, found.profiles["cpu"], *shaping) for recording, found in stored.items()
                    if "cpu" in found.profiles), Counter())
        if want:
            self.test.assertEqual(support.parse_folded((folder / "merged.cpu.folded").read_text()), want)
            self.test.assertEqual(json.loads(run("top", folder, "-p", "cpu", "--json").stdout)["total"], want.total())

    def gather(self):
        """Another folder gets all of it, and nothing more from a second time."""
        other = self.work / "gathered"
        for _ in range(2):
            self.log.append("gather")
            run("gather", self.out, "-o", other)
            self.test.assertEqual(self.read(other), self.read(self.out))

    def play(self):
        self.inputs.record()
        self.batch()
        for _ in range(STEPS):
            if self.rng.random() < 0.65:
                self.log.append(self.inputs.change())
            else:
                self.rng.choices((self.batch, self.kill, self.resave_manifest, self.damage_manifest), (8, 1, 1, 1))[0]()
        self.batch()
        self.gather()


class Histories(support.TestCase):
    def test_the_folder_is_as_the_model_says(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                history = History(self, seed)
                try:
                    history.play()
                except AssertionError as failure:
                    raise AssertionError("\n".join([*history.log, str(failure)])) from failure

"""Each limit is named, a failure leaves no file behind, and hostile names stay text."""
import gzip
import json
import os
import pty
import re
import resource
import signal
import subprocess
import time
import unittest
from xml.etree import ElementTree

import support
from builders import clr, etl
from builders.event import Event, pack, utf16
from builders.nettrace import STRING, Recording
from support import BINARY, HANG_SECONDS, SANITIZED, TESTDATA, folded, run, trace

MIB = 1 << 20
SMALL = Recording().samples("App.Main;App.Work", "App.Main").play(clr.collection(10, 1)).bytes()
FORMATS = ("pprof", "speedscope", "chromium", "folded", "gc-csv")
GCDUMP = TESTDATA / "leak.gcdump.zst"


def bomb(head, mebibytes, fill=b"\0", window_log=17):
    """A zstd frame of `head` and then one byte, repeated."""
    def block(kind, size, last=0):
        return pack("I", size << 3 | kind << 1 | last)[:3]
    return (b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + block(0, len(head)) + head
            + (block(1, MIB // 8) + fill) * (8 * mebibytes) + block(0, 0, last=1))


def patched(data, at, value):
    return data[:at] + pack("I", value) + data[at + 4:]


class Case(support.TestCase):
    """Commands run in `self.out`, which is also their TMPDIR."""

    def setUp(self):
        super().setUp()
        self.out = self.tmp / "out"
        self.out.mkdir()

    def start(self, *args, limit=None, **streams):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            if limit:
                resource.setrlimit(limit[0], (limit[1], limit[1]))
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        child = subprocess.Popen([BINARY, *map(str, args)], cwd=self.out, preexec_fn=prepare,
                                 env={**os.environ, "TMPDIR": str(self.out)}, **streams)
        self.addCleanup(child.kill)
        return child

    def finish(self, child, *statuses):
        """Returns standard error."""
        message = child.communicate(timeout=HANG_SECONDS)[1].decode(errors="replace")
        self.assertNotRegex(message, support.SANITIZER_REPORT)
        self.assertIn(child.returncode, statuses, message)
        return message

    def left(self):
        """Takes away the files in `self.out`, and returns their contents by name."""
        files = {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}
        for path in files:
            path.unlink()
        return {path.name: data for path, data in files.items()}

    def refused(self, data, words, *args, **options):
        child = self.start("convert", self.write("input", data), "-o", "result", "--strict", *args, **options)
        message, files = self.finish(child, 0, 1), self.left()
        self.assertEqual((child.returncode, files), (1, {}))
        self.assertRegex(message, words)


class StatedLimits(Case):
    def test_memory(self):
        self.refused(trace("cpu").read_bytes(), "memory limit.*--max-memory", "--max-memory", "1M")

    def test_nesting(self):
        for wrap in (gzip.compress, lambda data: etl.zipped({"app.nettrace": data})):
            data = wrap(wrap(wrap(wrap(SMALL))))
            self.assertEqual(folded("-", stdin=data), folded("-", stdin=SMALL))
            self.refused(wrap(data), "nesting limit of 4")

    def test_members_of_nested_archives(self):
        data = etl.zipped({f"{number}.txt": "" for number in range(40)})
        for _ in range(2):
            data = etl.zipped({f"{number}.zip": data for number in range(40)})
        self.refused(data, "limit on the members of nested archives.*unpack it")

    def test_copies_of_nested_archives_count_together(self):
        inner = bomb(etl.zipped({"a.txt": "a"}), 100)
        self.refused(etl.zipped({f"{number}.zip.zst": inner for number in range(3)}), "expansion limit")

    def test_copies_of_nested_archives_do_not_pile_up(self):
        filler = os.urandom(50_000)
        members = {f"{number}.zip": etl.zipped({"t.nettrace": SMALL, "filler": filler}) for number in range(60)}
        child = self.start("info", self.write("input", etl.zipped(members)), "--member", "50.zip/*",
                           limit=(resource.RLIMIT_FSIZE, MIB))
        self.finish(child, 0)

    def test_block_size(self):
        self.refused(patched(SMALL, SMALL.index(b"EventBlock") + 11, 64 * MIB + 1), "block size limit of 64 MiB")
        log = etl.Recording().sample(1, "App.Main").rundown()
        self.refused(patched(log.bytes(), len(log.header()), 32 * MIB + 8), "block size limit of 32 MiB")

    def test_search_after_damage(self):
        result = run("info", "-", stdin=bomb(SMALL[:-1], 300, b"\xee"))
        self.assertIn("search limit of 256 MiB", result.stderr)

    def test_stack_depth(self):
        for depth in (16384, 16385):
            data = Recording().samples(["App.Deep"] * (depth - 1) + ["App.Leaf"]).bytes()
            result = run("convert", "-", "-f", "folded", "-o", "-", stdin=data)
            self.assertEqual(result.stdout.count("App.Deep"), 16383)
            self.assertIn("App.Leaf", result.stdout)
            self.assertEqual(bool(re.search("limit.*16,?384|16,?384.*limit", result.stderr)), depth > 16384)

    def test_name_length(self):
        for length in (65000, 70000):
            stack, = folded("-", stdin=Recording().samples("App." + "x" * length).bytes())
            self.assertEqual("name length limit" in stack, length > 65536)
            self.assertTrue(65000 <= stack.count("x") <= 65536)


@unittest.skipIf(SANITIZED, "AddressSanitizer needs more address space than the limit leaves")
class SmallAddressSpace(Case):
    LIMIT = (resource.RLIMIT_AS, 256 * MIB)

    def test_a_bomb_meets_the_expansion_limit(self):
        self.refused(bomb(etl.Recording().bytes(), 8192), "expansion limit", limit=self.LIMIT)

    def test_a_bomb_of_one_endless_line_is_refused(self):
        self.refused(bomb(b"main;work 1\n", 8192, b"a"), "64 MiB", limit=self.LIMIT)

    def test_a_huge_window_is_refused(self):
        self.refused(bomb(SMALL, 1, window_log=31), "memory", limit=self.LIMIT)

    def test_lying_lengths_are_not_believed(self):
        log = etl.Recording(compressed=True).sample(1, "App.Main").rundown()
        dump = subprocess.check_output([support.need("zstd"), "-dc", GCDUMP])
        stacks = SMALL.index(b"StackBlock") + 11
        table = (stacks + 7) // 4 * 4
        places = {"nettrace": (SMALL, (stacks - 15, stacks, table + 4, table + 8)),
                  "etl": (log.bytes(), (0, len(log.header()), len(log.header()) + 48)),
                  "gcdump": (dump, (dump.index(b"UNDEFINED") - 8, dump.index(b"UNDEFINED") - 4))}
        for name, (data, offsets) in places.items():
            for at in offsets:
                for value in (0x3FFFFFF, 0x7FFFFFFF, 0xFFFFFFF8):
                    with self.subTest(name, at=at, value=value):
                        self.refused(patched(data, at, value), r"(?s)\A(?!.*memory).*(damage|cut|limit|claims)",
                                     limit=self.LIMIT)


class FailedAllocations(Case):
    def test_every_memory_limit_gives_the_whole_result_or_nothing(self):
        recording = etl.Recording()
        for number in range(3000):
            recording.sample(number, f"App.Main;App.F{number}")
        log = self.write("a.zip", etl.zipped({"a.etl": recording.rundown(3000).bytes()}))
        commands = [("convert", trace("locks"), "-f", name) for name in FORMATS[:3]] + [
            ("convert", log), ("top", trace("locks")), ("gc", trace("gc")), ("threads", trace("waits")),
            ("events", trace("locks"), "--match", "*/Contention*", "--stacks"), ("heap", GCDUMP), ("diff", log, log),
            ("merge", log, trace("names"))]
        for number, command in enumerate(commands):
            with self.subTest(command):
                run(*command, "-o", "result", cwd=self.out)
                whole, kibibytes, failures = self.left(), 256 + 7 * number, 0
                while (result := run(*command, "-o", "result", "--max-memory", f"{kibibytes}K", status=(0, 1),
                                     cwd=self.out, env={"TMPDIR": str(self.out)})).status:
                    self.assertIn("--max-memory", result.stderr, kibibytes)
                    self.assertEqual(self.left(), {}, kibibytes)
                    self.assertLess(kibibytes, MIB)
                    kibibytes, failures = kibibytes + kibibytes // 8, failures + 1
                self.assertEqual(self.left(), whole, kibibytes)
                self.assertGreater(failures, 2)


class FailedOutput(Case):
    COMMANDS = (*(("convert", trace("gc"), "-f", name) for name in FORMATS), ("top", trace("gc")),
                ("info", trace("gc"), "--json"), ("gc", trace("gc"), "--list"), ("merge", trace("gc")),
                ("events", trace("gc"), "--match", "*/*"), ("heap", GCDUMP))
    FULL = (resource.RLIMIT_FSIZE, 64)

    def test_a_full_disk_keeps_the_old_file_and_adds_none(self):
        for command in (*((*command, "-o") for command in self.COMMANDS), ("gc", trace("gc"), "--plot")):
            with self.subTest(command):
                name = "old.svg" if "--plot" in command else "old.out"
                if command[3:4] in (("speedscope",), ("chromium",)):
                    name = f"old.{command[3]}.json"
                self.write(f"out/{name}", "old")
                self.assertIn(name, self.finish(self.start(*command, name, limit=self.FULL), 1))
                self.assertEqual(self.left(), {name: b"old"})

    def test_a_full_temporary_folder_is_an_error(self):
        self.refused(gzip.compress(etl.Recording().bytes()), "TMPDIR|temporary", limit=self.FULL)

    def test_a_full_disk_leaves_no_partial_output_of_a_batch(self):
        child = self.start("batch", trace("cpu"), "-o", ".", "-f", "chromium", limit=(resource.RLIMIT_FSIZE, 4096))
        self.finish(child, 1)
        self.assertEqual([name for name in self.left() if name not in ("manifest.jsonl", ".lock")], [])

    def test_full_standard_output_is_an_error(self):
        for command in self.COMMANDS:
            with self.subTest(command), open("/dev/full", "wb") as full:
                self.assertIn("space", self.finish(self.start(*command, "-o", "-", stdout=full), 1))

    def test_a_closed_pipe_leaves_nothing(self):
        for command in self.COMMANDS:
            with self.subTest(command):
                reader, writer = os.pipe()
                os.close(reader)
                child = self.start(*command, "-o", "-", stdout=writer)
                os.close(writer)
                self.finish(child, 1, -signal.SIGPIPE)
                self.assertEqual(self.left(), {})

    def test_an_interrupt_while_reading_leaves_nothing(self):
        # More than a pipe holds, so the write returns only once the reading has begun.
        log = etl.Recording(buffer_size=2 * MIB).sample(1, "App.Main").bytes()
        stream = Recording().add(1, *[Event("P", 1, 0, (bytes(30000),))] * 100).bytes()
        for data in (log, stream):
            for command in (("convert", "-"), ("top", "-"), ("events", "-", "--match", "*/*")):
                with self.subTest(command, kind=data[:8]):
                    child = self.start(*command, "-o", "result", stdin=subprocess.PIPE)
                    child.stdin.write(data[:-100])
                    child.stdin.flush()
                    child.send_signal(signal.SIGINT)
                    self.finish(child, -signal.SIGINT, 130)
                    self.assertEqual(self.left(), {})

    def test_an_interrupt_while_writing_leaves_nothing(self):
        child = self.start("events", trace("lost"), "--match", "*/*", "--stacks", "-o", "result")
        # Only our own names count: ThreadSanitizer has a file in TMPDIR for a moment at the start.
        while child.poll() is None and not any(name.startswith((".tracemill-", "result"))
                                               for name in os.listdir(self.out)):
            time.sleep(0.001)
        child.send_signal(signal.SIGINT)
        self.finish(child, 0, -signal.SIGINT, 130)
        self.assertLessEqual(set(self.left()), {"result"})


class HostileNames(Case):
    NAME = "Evil\x1b[31;7m\x1b]0;t\x07\x9b2J\r\nFORGED\b\x7f\"'\\<script>&x;]]>%n%s\ud800\uffffEnd"
    CONTROLS = "[\0-\x08\x0b-\x1f\x7f-\x9f]|\nFORGED"
    REPORTS = (("info",), ("top", "--stacks"), ("top", "--focus", "Evil"), ("top", "--by", "process,thread"),
               ("top", "--group", "module"), ("top", "-p", "alloc"), ("top", "-p", "exceptions"), ("tree",),
               ("threads",), ("samples",), ("gc",), ("suspensions",), ("jit",), ("events",),
               ("events", "--match", "*/*", "--stacks"), ("report", "topN"), ("diff", "../input"))

    def setUp(self):
        super().setUp()
        name, recording = self.NAME, Recording(6)
        stack = ["App.Main", (name, name)]
        encoded = name.encode(errors="surrogatepass")
        recording.thread(1, encoded)
        recording.add(0, clr.process_info(name, name, name), clr.method_load(0x7000, 16, (name, name)))
        recording.samples(stack, stack).samples(stack, managed=False)
        own = Event(encoded, 1, 0, (utf16(name),)).but(name=encoded, fields=((encoded, STRING),))
        recording.add(5, clr.allocation_tick(10**5, name), clr.exception(name, name), own, stack=stack)
        self.path = self.write("input", recording.play(clr.collection(10, 1, reason=clr.INDUCED), stack=stack).bytes())

    def test_reports_and_their_json(self):
        shown = 0
        for command, *options in self.REPORTS:
            with self.subTest(command, options=options):
                result = run(command, self.path, *options, cwd=self.out)
                self.assertNotRegex(result.data.decode() + result.stderr, self.CONTROLS)
                shown += "Evil" in result.stdout
                text = run(command, self.path, *options, "--json", cwd=self.out).data.decode()
                for part in text.split("\n")[:-1] if "--match" in options else [text]:
                    json.dumps(json.loads(part), ensure_ascii=False).encode()
        self.assertGreater(shown, 10)

    def test_errors_that_quote_names(self):
        archive = self.write("two.zip", etl.zipped({f"{n}Evil\x1b[7m\nFORGED.nettrace": SMALL for n in "ab"}))
        for args in ((archive,), (self.path, "--thread", "none"), (self.path, "--process", "none"),
                     (self.write("Evil\x1b[7m\nFORGED", b"\0\1\2"),)):
            with self.subTest(args):
                message = run("top", *args, status=1).stderr
                self.assertRegex(message, "Evil|script")
                self.assertNotRegex(message, self.CONTROLS)

    def test_the_plot_is_plain_svg(self):
        path = self.write("<script>&\x1b.nettrace", self.path.read_bytes())
        run("gc", path, "--plot", self.out / "plot.svg")
        tags = {node.tag.split("}")[-1] for node in ElementTree.parse(self.out / "plot.svg").iter()}
        self.assertIn("svg", tags)
        self.assertNotIn("script", tags)

    def test_a_terminal_gets_no_escape_sequence_from_a_name(self):
        for command, *options in (*self.REPORTS, ("convert", "-f", "folded", "-o", "-")):
            with self.subTest(command, options=options):
                ours, theirs = pty.openpty()
                child, seen = self.start(command, self.path, *options, stdout=theirs), b""
                os.close(theirs)
                with open(ours, "rb", buffering=0) as terminal:
                    try:
                        while more := terminal.read(65536):
                            seen += more
                    except OSError:  # how Linux tells that the other side has closed
                        pass
                self.finish(child, 0)
                self.assertTrue(seen)
                self.assertNotRegex(seen.decode().replace("\r\n", "\n"), self.CONTROLS)

"""Containers, standard input, cut and damaged files, and files that are no trace."""
import bz2
import gzip
import io
import lzma
import random
import subprocess
import tarfile
import zipfile
import zlib

import support
from builders import clr, nettrace
from builders.nettrace import Recording, Trace
from support import folded, info, run, zip_of

TRACE = Recording().samples("App.Main;App.Work", "App.Main;App.Work", "App.Main").bytes()
STACKS = {"App!App.Main();App!App.Work()": 2, "App!App.Main()": 1}
OTHER = Recording().samples("App.Other").bytes()
TO_FOLDED = ("-f", "folded", "-o", "-")


def zstd(data, *options):
    return subprocess.run([support.need("zstd"), "-qc", *options], input=data, capture_output=True).stdout


def tar_of(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def zipped(data, method=zipfile.ZIP_DEFLATED):
    return zip_of({"t.nettrace": data}, method)


def tarred(data):
    return tar_of({"t.nettrace": data})


def large_tar(trace):
    """As a member of a zip, this is copied before it is read, and is large enough to be inflated in one step."""
    return tar_of({"filler": random.Random(1).randbytes(600_000).hex().encode(), "t.nettrace": trace})


def flip(data, at):
    data = bytearray(data)
    data[at] ^= 1
    return bytes(data)


def samples_in(trace, size):
    return sum(event.provider == clr.SAMPLER and end <= size for event, end in trace.ends)


class Containers(support.TestCase):
    def assert_read(self, data, *args):
        """The name misleads, since only the bytes may count."""
        self.assertEqual(folded(self.write("input.etl", data), "--strict", *args), STACKS)
        self.assertEqual(folded("-", "--strict", *args, stdin=data), STACKS)

    def test_each_container_is_read_from_a_file_and_a_pipe(self):
        for pack in (bytes, gzip.compress, lzma.compress, bz2.compress, zipped, tarred):
            with self.subTest(pack.__name__):
                self.assert_read(pack(TRACE))

    def test_zstd_is_read_with_several_frames_and_with_a_long_window(self):
        skippable = b"\x50\x2a\x4d\x18\2\0\0\0ab"
        for data in (zstd(TRACE), skippable + zstd(TRACE[:5]) + zstd(TRACE[5:]), zstd(TRACE, "--long=28")):
            self.assert_read(data)

    def test_7z_is_read_even_where_it_cannot_be_sought(self):
        self.write("t.nettrace", TRACE)
        subprocess.run([support.need("7z"), "a", "t.7z", "t.nettrace"], cwd=self.tmp, capture_output=True, check=True)
        data = (self.tmp / "t.7z").read_bytes()
        for pack in (bytes, gzip.compress, zipped):
            self.assert_read(pack(data))

    def test_concatenated_streams_are_one_file(self):
        for pack in (gzip.compress, lzma.compress, bz2.compress):
            self.assert_read(pack(TRACE[:300]) + pack(TRACE[300:]))

    def test_four_layers_are_opened_and_a_fifth_is_refused(self):
        for data in (gzip.compress(tarred(zipped(lzma.compress(TRACE)))), zipped(zipped(zipped(zipped(TRACE))))):
            self.assert_read(data)
            self.assertRegex(run("info", "-", stdin=gzip.compress(data), status=1).stderr, "nest|deep")

    def test_other_files_beside_the_trace_are_passed_over(self):
        members = {"notes.txt": b"hello", "empty": b"", "__MACOSX/._t": b"\0\5\x16\7", "runs/größe.bin": TRACE}
        for pack in (zip_of, tar_of):
            self.assert_read(pack(members))
            self.assertEqual(folded("-", "--member", "*größe*", stdin=pack(members), env={"LC_ALL": "C"}), STACKS)

    def test_a_zip_appended_to_a_trace_is_not_taken_for_the_input(self):
        self.assertEqual(folded(self.write("t.nettrace", TRACE + zipped(OTHER))), STACKS)

    def test_several_traces_are_listed_until_one_is_chosen(self):
        data = zip_of({"runs/before.nettrace": OTHER, "runs/after.nettrace": TRACE})
        for choice in ((), ("--member", "*.nettrace"), ("--member", "absent*")):
            message = run("convert", self.write("two.zip", data), *TO_FOLDED, *choice, status=(1, 2)).stderr
            for word in ("before.nettrace", "after.nettrace", "--member"):
                self.assertIn(word, message)
        for pattern in ("runs/after.nettrace", "*after*", "runs/a????.*"):
            self.assert_read(data, "--member", pattern)

    def test_a_member_of_an_inner_archive_can_be_chosen(self):
        self.assert_read(tar_of({"a.zip": zipped(OTHER), "b.zip": zipped(TRACE)}), "--member", "b.zip/*")

    def test_large_members_of_a_zip_are_told_apart(self):
        data = zip_of({"a.tar": large_tar(OTHER), "b.tar": large_tar(TRACE), "c.tar": large_tar(OTHER)})
        self.assert_read(data, "--member", "b.tar/*")

    def test_members_are_never_written_out(self):
        path = self.write("a/b/c/t.zip", zip_of({"../../t.nettrace": zipped(TRACE)}))
        spool = self.tmp / "a/b/spool"
        spool.mkdir()
        self.assertEqual(folded(path, cwd=path.parent, env={"TMPDIR": str(spool)}), STACKS)
        self.assertEqual([found for found in self.tmp.rglob("*") if found.is_file()], [path])


class Checksums(support.TestCase):
    def assert_noticed(self, data):
        path = self.write("input", data)
        self.assertRegex(run("convert", path, *TO_FOLDED, status=(0, 1)).stderr, "checksum|damaged|corrupt")
        run("convert", path, "--strict", "-o", self.tmp / "out.folded", status=1)
        self.assertFalse((self.tmp / "out.folded").exists())

    def test_a_changed_name_in_a_well_formed_trace_is_noticed(self):
        stored = {"gzip": gzip.compress(TRACE, 0), "zip": zipped(TRACE, zipfile.ZIP_STORED),
                  "tar.gz": gzip.compress(tarred(TRACE), 0), "gzip in zip": zipped(gzip.compress(TRACE, 0), 0)}
        for name, data in stored.items():
            with self.subTest(name):
                self.assert_noticed(flip(data, data.index("Work".encode("utf-16-le"))))

    def test_a_wrong_checksum_is_noticed(self):
        xz = lzma.compress(TRACE)
        index_size = (int.from_bytes(xz[-8:-4], "little") + 1) * 4
        for name, data in {"gzip": flip(gzip.compress(TRACE), -6), "xz": flip(xz, -13 - index_size),
                           "bzip2": flip(bz2.compress(TRACE), 11)}.items():
            with self.subTest(name):
                self.assert_noticed(data)

    def test_a_large_member_with_a_wrong_checksum_is_noticed_and_kept(self):
        inner = large_tar(TRACE)
        right, wrong = ((zlib.crc32(inner) ^ bit).to_bytes(4, "little") for bit in (0, 1))
        data = zip_of({"a.tar": inner}).replace(right, wrong)
        self.assert_noticed(data)
        self.assertEqual(support.parse_folded(run("convert", "-", *TO_FOLDED, stdin=data).stdout), STACKS)

    def test_a_wrong_zstd_checksum_is_noticed(self):
        self.assert_noticed(flip(zstd(TRACE, "--check"), -1))


class Cuts(support.TestCase):
    def assert_cut(self, data, samples):
        result = run("convert", "-", "-p", "wall", *TO_FOLDED, stdin=data, status=0 if samples else 1)
        self.assertEqual(sum(support.parse_folded(result.stdout).values()), samples)
        self.assertRegex(result.stderr, r"(?s)^(?=.*\b(cut|ends|truncated)\b)" + (r".*byte \d+" if samples else ""))

    def test_a_cut_anywhere_gives_the_samples_before_it(self):
        for layout, step in (((4, 8, True), 1), ((6, 8, True), 3), ((5, 4, False), 7), ((3, 8, False), 7)):
            trace = Trace(*layout, block_events=2)
            for ms in range(5):
                trace.add(ms, clr.sample(), stack=[0x4000 + ms % 3])
            data = trace.sequence_point(5).add(6, clr.rundown_end()).bytes()
            edges = {end - back for _, end in trace.ends for back in (0, 1)} | {len(data) - 1}
            for size in sorted({*range(1, len(data), step * (5 if support.SANITIZED else 1)), *edges}):
                with self.subTest(layout=layout, size=size):
                    self.assert_cut(data[:size], samples_in(trace, size))

    def test_a_cut_is_in_info_and_fails_strict(self):
        path = self.write("t.nettrace", TRACE[:-40])
        self.assertTrue(info(path)["truncated"])
        run("convert", path, "--strict", status=1)
        self.assertEqual(list(self.tmp.iterdir()), [path])

    def test_a_cut_rundown_keeps_the_names_before_the_cut(self):
        size = TRACE.index("Main".encode("utf-16-le")) + 60
        self.assertEqual(support.weight_under(folded("-", "--names", "short", stdin=TRACE[:size]), "App.Main"), 3)

    def test_a_cut_container_loses_nothing_that_can_be_unpacked(self):
        trace, chance = Trace(), random.Random(1)
        for ms in range(1500):
            trace.add(ms, clr.sample(), stack=[chance.getrandbits(40) for _ in range(16)])
        data, zip_header = trace.bytes(), 30 + len("t.nettrace")
        for name, packed, unpack in (
            ("gzip", gzip.compress(data), lambda cut: zlib.decompressobj(31).decompress(cut)),
            ("xz", lzma.compress(data, preset=0), lambda cut: lzma.LZMADecompressor().decompress(cut)),
            ("zip", zipped(data), lambda cut: zlib.decompressobj(-15).decompress(cut[zip_header:])),
            ("tar", tarred(data), lambda cut: cut[512:]),
            ("tar.gz", gzip.compress(tarred(data)), lambda cut: zlib.decompressobj(31).decompress(cut)[512:]),
        ):
            for size in (3000, *chance.sample(range(3000, len(packed) * 9 // 10), 4)):
                with self.subTest(name, size=size):
                    self.assert_cut(packed[:size], samples_in(trace, len(unpack(packed[:size]))))

    def test_a_gzip_file_that_lacks_only_its_trailer_gives_everything(self):
        self.assert_cut(gzip.compress(TRACE)[:-4], 3)

    def test_a_cut_recording_gives_more_the_later_the_cut(self):
        packed = support.trace("cpu").read_bytes()
        data = zstd(packed, "-d")
        totals = [sum(folded("-", "-p", "wall", stdin=data[:len(data) * tenths // 10]).values())
                  for tenths in (3, 5, 7, 9, 10)]
        self.assertEqual(totals, sorted(totals))
        self.assertEqual(totals[-1], sum(folded(support.trace("cpu"), "-p", "wall").values()))
        cut = packed[:len(packed) * 3 // 4]
        self.assertGreaterEqual(info("-", stdin=cut)["events"], info("-", stdin=zstd(cut, "-d"))["events"])
        self.assertTrue(info("-", stdin=cut)["truncated"])


class NotTraces(support.TestCase):
    def test_the_message_says_what_the_file_is(self):
        etlx = nettrace.SERIALIZER + nettrace.object_start("Microsoft.Diagnostics.Tracing.Etlx.TraceLog", 74, 74, 4)
        perfcollect = zip_of({"app.trace/perfcollect.log": b"done\n",
                              "app.trace/lttngTrace/ust/metadata": b"/* CTF 1.8 */\n"})
        for word, data in (("empty", b""), ("empty", gzip.compress(b"")), ("text", b"Dear reader,\nhello.\n"),
                           ("text", "hello".encode("utf-16")), ("etlx", etlx + bytes(64)), ("perfcollect", perfcollect),
                           ("not a trace", random.Random(2).randbytes(5000)), ("not a trace", bytes(5000)),
                           ("trace", zip_of({"notes.txt": b"hello"})), ("trace|empty", zip_of({}))):
            with self.subTest(word):
                path = self.write("input", data)
                for command in ("convert", "info"):
                    result = run(command, "input", cwd=self.tmp, status=1)
                    self.assertRegex(result.stderr.replace("tracemill", ""), f"(?s)input.*({word})")
                    self.assertEqual(result.stdout, "")
                self.assertEqual(list(self.tmp.iterdir()), [path])

    def test_a_missing_file_and_a_folder_are_named(self):
        self.assertIn("absent.nettrace", run("convert", self.tmp / "absent.nettrace", status=1).stderr)
        self.assertRegex(run("convert", self.tmp, status=1).stderr, "folder|directory")

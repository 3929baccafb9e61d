"""Files as Windows, macOS, editors and Git hand them over."""
import random
import struct
import subprocess
import zipfile
from collections import Counter

import support
from support import folded, parse_folded, run, zip_of

TEXT = "Main;Größe;Read 30\nMain;Parse(int a) 12\nMain 5\n"
STACKS = parse_folded(TEXT)
SAVINGS = [(mark, encoding, end) for end in ("\n", "\r\n")
           for mark, encoding in (("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"),
                                  ("\ufeff", "utf-32-le"), ("\ufeff", "utf-32-be"))]


def saved(text, mark, encoding, end):
    return (mark + text.replace("\n", end)).encode(encoding)


def recording(name):
    return subprocess.run([support.need("zstd"), "-dc", support.trace(name)], capture_output=True, check=True).stdout


def merged(*args, **options):
    return parse_folded(run("merge", *args, "-f", "folded", "-o", "-", **options).stdout)


def far_repeats(seed):
    """Text that repeats at a distance that only Deflate64's window spans."""
    chance = random.Random(seed)
    return "".join(f"Main;F{chance.getrandbits(128):032x} {chance.randrange(100, 999)}\n" for _ in range(1200)) * 3


def deflate64_zip(packed, content, zip64=False):
    """One member. With `zip64`, every size and offset stands in the 64-bit records."""
    sizes = (0xFFFFFFFF,) * 2 if zip64 else (len(packed), len(content))
    extra = struct.pack("<HHQQQ", 1, 24, len(content), len(packed), 0) if zip64 else b""
    fields = struct.pack("<5H3I2H", 45, 0, 9, 0, 33, zipfile.crc32(content), *sizes, 1, len(extra))
    body = b"PK\3\4" + fields + b"t" + extra + packed
    directory = b"PK\1\2\x2d\0" + fields + struct.pack("<3H2I", 0, 0, 0, 0, 0xFFFFFFFF * zip64) + b"t" + extra
    end = struct.pack("<4sQ2H2I4Q4sIQI", b"PK\6\6", 44, 45, 45, 0, 0, 1, 1, len(directory), len(body),
                      b"PK\6\7", 0, len(body) + len(directory), 1) if zip64 else b""
    return body + directory + end + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, len(directory),
                                                0xFFFFFFFF if zip64 else len(body), 0)


class Deflate64(support.TestCase):
    def pack(self, members, method="Deflate64"):
        for name, content in members.items():
            self.write(name, content)
        subprocess.run([support.need("7z"), "a", "-tzip", "-mx=1", f"-mm={method}", "t.zip", *members], cwd=self.tmp,
                       capture_output=True, check=True)
        path = self.tmp / "t.zip"
        with zipfile.ZipFile(path) as archive:
            self.assertEqual({archive.getinfo(name).compress_type == 9 for name in members}, {method == "Deflate64"})
        return path

    def test_a_trace_reads_as_it_does_bare_from_a_file_or_a_pipe(self):
        path, answer = self.pack({"t.nettrace": recording("cpu")}), folded(support.trace("cpu"))
        self.assertEqual(folded(path, "--strict"), answer)
        self.assertEqual(folded("-", "--strict", stdin=path.read_bytes()), answer)

    def test_matches_reach_beyond_32_kib(self):
        text = far_repeats(1)
        path = self.pack({"t.folded": text})
        self.assertLess(path.stat().st_size, len(text) / 3)
        self.assertEqual(folded(path, "--strict"), parse_folded(text))

    def test_each_member_of_mixed_methods_is_told_from_the_others(self):
        texts = {f"day/{name}.folded": far_repeats(name) for name in "abcde"}
        for names, method in (("bde", "Deflate64"), ("a", "Deflate"), ("c", "Copy")):
            path = self.pack({name: text for name, text in texts.items() if name[4] in names}, method)
        for name, text in texts.items():
            with self.subTest(name):
                self.assertEqual(folded(path, "--member", name, "--strict"), parse_folded(text))

    def test_a_cut_zip_gives_what_precedes_the_cut(self):
        text = far_repeats(2)
        data = self.pack({"t.folded": text}).read_bytes()
        path = self.write("cut.zip", data[:len(data) // 2])
        result = run("convert", path, "-f", "folded", "-o", "-")
        self.assertIn("cut", result.stderr.replace(str(path), ""))
        self.assertGreater(len(parse_folded(result.stdout)), 300)
        self.assertEqual(parse_folded(result.stdout) - parse_folded(text), Counter())
        folded(path, "--strict", status=1)

    def test_a_flipped_byte_is_never_passed_over(self):
        chance = random.Random(3)
        for content in (far_repeats(3), recording("locks")):
            data = self.pack({"t": content}).read_bytes()
            for at in chance.sample(range(40, len(data) - 200), 12):
                with self.subTest(at=at):
                    path = self.write("bad.zip", data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1:])
                    run("merge", path, "--strict", "-o", self.tmp / f"{at}.pb.gz", status=1)

    def test_a_wrong_checksum_is_reported(self):
        content = recording("locks")
        data = self.pack({"t": content}).read_bytes().replace(struct.pack("<I", zipfile.crc32(content)), b"1234")
        self.assertIn("checksum", run("info", self.write("bad.zip", data), "--strict", status=1).stderr)

    def test_stored_blocks_are_read_with_and_without_zip64(self):
        lines = TEXT.encode()
        packed = b"".join(struct.pack("<BHH", last, len(part), len(part) ^ 0xFFFF) + part
                          for last, part in ((0, lines), (0, b""), (1, lines)))
        for zip64 in (False, True):
            with self.subTest(zip64=zip64):
                path = self.write("t.zip", deflate64_zip(packed, lines * 2, zip64))
                self.assertEqual(folded(path, "--strict"), STACKS + STACKS)

    def test_the_last_length_code_takes_16_more_bits(self):
        """7-Zip never writes this code, and Explorer does."""
        line, count = b"a;b 1\n", 10_000
        bits = "110" + "".join(f"{0x30 + byte:08b}" for byte in line)
        bits += "11000101" + f"{len(line) * count - 3:016b}"[::-1] + "00100" + "1" + "0000000"
        packed = int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")
        path = self.write("t.zip", deflate64_zip(packed, line * (count + 1)))
        self.assertEqual(folded(path, "--strict"), {"a;b": count + 1})


class Names(support.TestCase):
    def test_members_are_found_by_slashes_and_accents_however_they_were_stored(self):
        for encoding in ("cp437", "utf-8"):
            with self.subTest(encoding):
                name = "Büro\\café.folded".encode(encoding)
                members = {"#" * len(name): "\ufeff" + TEXT, "other.folded": "a;b 1\n"}
                data = zip_of(members).replace(b"#" * len(name), name)
                self.assertEqual(folded(self.write("t.zip", data), "--member", "Büro/café.folded",
                                        "--encoding", encoding), STACKS)

    def test_names_marked_as_utf8_are_read_in_any_locale(self):
        path = self.write("t.zip", zip_of({"Büro/計測.folded": TEXT, "other.folded": "a;b 1\n"}))
        for locale in ("C", "C.UTF-8"):
            with self.subTest(locale):
                self.assertEqual(folded(path, "--member", "Büro/計測.folded", env={"LC_ALL": locale}), STACKS)

    def test_what_finder_adds_to_a_zip_is_passed_over(self):
        path = self.write("Archive.zip", zip_of({
            "day/": "", "day/.DS_Store": b"\0\0\0\1Bud1" + bytes(64), "day/t.nettrace": recording("cpu"),
            "__MACOSX/day/._t.nettrace": b"\0\5\x16\7\0\2\0\0Mac OS X        " + bytes(100)}))
        self.assertEqual(folded(path, "--strict"), folded(support.trace("cpu")))
        self.assertEqual(merged(path, "--strict"), folded(support.trace("cpu")))

    def test_paths_may_have_spaces_and_accents(self):
        output = self.tmp / "résumé (1).folded"
        run("convert", self.write("Mes données/cafe\u0301 [2] 100%.folded", TEXT), "-o", output)
        self.assertEqual(parse_folded(output.read_text(encoding="utf-8")), STACKS)

    def test_content_counts_and_the_extension_does_not(self):
        answer = folded(support.trace("cpu"))
        for name in ("t.etl", "t.zip", "t.nettrace.txt", "T.NETTRACE", "t"):
            with self.subTest(name):
                self.assertEqual(folded(self.write(name, support.trace("cpu").read_bytes())), answer)
                self.assertEqual(folded(self.write(name, zip_of({"inner.bin": TEXT}))), STACKS)


class Text(support.TestCase):
    def test_folded_files_read_alike_however_they_were_saved(self):
        for saving in SAVINGS:
            with self.subTest(saving):
                self.assertEqual(folded(self.write("t.folded", saved(TEXT, *saving)), "--strict"), STACKS)

    def test_file_lists_read_alike_however_they_were_saved(self):
        names = "".join(f"{self.write(name, TEXT)}\n" for name in ("a b.folded", "é.folded"))
        for saving in SAVINGS:
            with self.subTest(saving):
                self.assertEqual(merged("--files-from", self.write("list", saved(names, *saving))), STACKS + STACKS)

    def test_zero_ended_names_of_one_letter_are_not_taken_for_utf16(self):
        self.write("a", "a;b 1\n")
        self.assertEqual(merged("--files-from", "-", stdin=b"a\0" * 8, cwd=self.tmp), {"a;b": 8})

    def test_files_joined_with_their_marks_add_up(self):
        for saving in SAVINGS:
            with self.subTest(saving):
                self.assertEqual(folded(self.write("t", saved(TEXT, *saving) * 2), "--strict"), STACKS + STACKS)

    def test_the_end_mark_that_copy_appends_is_no_line(self):
        self.assertEqual(folded(self.write("t", TEXT + "\x1a"), "--strict"), STACKS)

    def test_a_powershell_redirect_is_named(self):
        bare = recording("locks")[:5000]
        for kind, data in (("bare", bare), ("zip", zip_of({"t": bare})), ("gzip", b"\x1f\x8b\x08\0" + bare)):
            for encoding in ("utf-16-le", "utf-8"):
                with self.subTest(kind=kind, encoding=encoding):
                    path = self.write("t", saved(data.decode("cp437"), "\ufeff", encoding, "\r\n"))
                    self.assertIn("PowerShell", run("info", path, status=1).stderr)

    def test_a_git_lfs_pointer_is_named(self):
        path = self.write("t.nettrace", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
        self.assertIn("git lfs pull", run("info", path, status=1).stderr)

"""Text is UTF-8, or what its byte-order mark or --encoding declares."""
import gzip

import support
from support import folded, parse_folded, run, zip_of
from test_real_files import merged

TEXT = "Main;Привет 3\nMain;Пока 4\n"
STACKS = parse_folded(TEXT)


class Declared(support.TestCase):
    def test_the_declared_encoding_is_read_through_any_packing(self):
        for encoding in ("cp1251", "koi8-r", "utf-16le", "utf-16be", "shift_jis"):
            data = TEXT.encode(encoding)
            for packing, packed in (("bare", data), ("gzip", gzip.compress(data)), ("zip", zip_of({"t": data}))):
                with self.subTest(encoding=encoding, packing=packing):
                    self.assertEqual(folded(self.write("t", packed), "--encoding", encoding), STACKS)

    def test_every_way_of_opening_a_file_honours_it(self):
        path = self.write("in/t.folded", TEXT.encode("cp1251"))
        self.assertIn("Привет", run("top", path, "--encoding", "cp1251").stdout)
        self.assertEqual(merged(path, "--encoding", "cp1251"), STACKS)

    def test_characters_survive_the_ends_of_buffers(self):
        path = self.write("t", ("Main;計測1 1\n" * 50000).encode("shift_jis"))
        self.assertEqual(folded(path, "--encoding", "shift_jis"), {"Main;計測1": 50000})

    def test_a_mark_overrules_the_option(self):
        for encoding in ("utf-8-sig", "utf-16", "utf-32"):
            with self.subTest(encoding):
                self.assertEqual(folded(self.write("t", TEXT.encode(encoding)), "--encoding", "cp1251"), STACKS)

    def test_a_list_of_files_may_be_declared(self):
        listed = self.write("Привет.folded", "a;b 1\n".encode("utf-8-sig"))
        for encoding in ("cp1251", "utf-16le"):
            with self.subTest(encoding):
                names = self.write("list", f"{listed}\r\n".encode(encoding))
                self.assertEqual(merged("--files-from", names, "--encoding", encoding), {"a;b": 1})
                self.assertIn("--encoding", run("merge", "--files-from", names, "-f", "folded", "-o", "-",
                                                status=1).stderr)

    def test_an_unknown_name_is_a_usage_error(self):
        self.assertIn("klingon", run("top", self.write("t", TEXT), "--encoding", "klingon", status=2).stderr)


class Undeclared(support.TestCase):
    def test_a_stray_byte_spoils_only_itself(self):
        result = run("convert", self.write("t", "Main;Größe".encode() + b"\xe9 3\n"), "-f", "folded", "-o", "-")
        self.assertEqual(parse_folded(result.stdout), {"Main;Größe\ufffd": 3})
        self.assertIn("--encoding", result.stderr)

    def test_a_broken_utf16_unit_spoils_only_itself(self):
        data = "a;b\ud800c 1\nd;e 2\n".encode("utf-16", "surrogatepass")
        self.assertEqual(folded(self.write("t", data)), {"a;b\ufffdc": 1, "d;e": 2})

    def test_where_nothing_can_be_read_the_error_names_the_option(self):
        for encoding in ("utf-16le", "utf-16be"):
            with self.subTest(encoding):
                self.assertIn("--encoding", run("top", self.write("t", TEXT.encode(encoding)), status=1).stderr)

    def test_a_zip_name_that_is_not_utf8_gets_a_warning(self):
        data = zip_of({"####": TEXT}).replace(b"####", "café".encode("cp437"))
        self.assertIn("--encoding", run("top", self.write("t.zip", data)).stderr)

    def test_zip_names_that_differ_only_in_bad_bytes_stay_apart(self):
        data = zip_of({"#1#.folded": "a;b 1\n", "#2#.folded": "c;d 2\n"})
        path = self.write("t.zip", data.replace(b"#1#", "Мир".encode("cp866")).replace(b"#2#", "Дом".encode("cp866")))
        self.assertEqual(folded(path, "--member", "%8C%A8%E0.folded"), {"a;b": 1})
        self.assertEqual(folded(path, "--member", "%84%AE%AC.folded"), {"c;d": 2})

    def test_every_command_that_advises_the_option_takes_it(self):
        data = zip_of({"#name#": support.trace("cpu").read_bytes()}).replace(b"#name#", "Привет".encode("cp866"))
        path = self.write("t.zip", data)
        for command in ("info", "gc", "events", "threads", "samples", "jit", "suspensions"):
            with self.subTest(command):
                status = 1 if command == "jit" else 0  # the trace has no compilations
                self.assertIn("--encoding", run(command, path, status=status).stderr)
                self.assertNotIn("--encoding", run(command, path, "--encoding", "cp866", status=status).stderr)

    def test_marked_utf16_keeps_surrogate_pairs_wherever_they_fall(self):
        name = "\U0001f600x" * 3000
        for encoding in ("utf-16le", "utf-16be"):
            with self.subTest(encoding):
                self.assertEqual(folded(self.write("t", f"\ufeffa;{name} 1\n".encode(encoding))), {f"a;{name}": 1})

    def test_one_bad_early_line_is_skipped(self):
        for good in ("a;b 1\nc;d 2\n", "a 1\nc 2\n"):
            for bad in ("Stacks of Monday", "\x01\x02", "\0\0junk"):
                with self.subTest(good=good, bad=bad):
                    result = run("convert", self.write("t", f"{bad}\n{good}"), "-f", "folded", "-o", "-")
                    self.assertEqual(parse_folded(result.stdout), parse_folded(good))
                    self.assertIn("line 1 ", result.stderr)

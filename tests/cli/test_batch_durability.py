"""batch: a folder stands up to damage, editors, other machines and other users."""
import json
import os
import random
import shutil
import subprocess
import unittest
import zlib

from support import parse_csv, run
from test_batch import Case, nettrace

NOBODY = 65534
EVERYTHING = ("select (select json_group_array(json_array(name, status, samples, input, start_utc)) from traces),"
              "(select json_group_array(json_array(trace, key, value)) from labels),"
              "(select json_group_array(json_array(trace, name, self, total)) from functions),"
              "(select json_group_array(json_array(trace, pause_ms, reason)) from collections)")


class Stored(Case):
    def setUp(self):
        super().setUp()
        self.several(3)
        self.batch("--label", "host=a")
        self.write("later/new.nettrace", nettrace(9, "App.New"))
        self.path = self.out / "manifest.jsonl"
        self.whole = self.path.read_bytes()

    def command(self, *args, **options):
        return run(*args, cwd=self.tmp, **options)

    def rerun(self, **options):
        return self.command("batch", "later", "-o", "out", **options)

    def rows(self, sql):
        return [json.loads(line) for line in self.command("query", "out", sql, "--json").stdout.splitlines()]


class Tables(Stored):
    def test_a_merge_keeps_the_whole_rows_of_a_cut_table_and_tells_of_it(self):
        self.rerun()
        merge = ("batch", "later", "-o", "out", "-f", "gc-csv", "--merge")
        self.command(*merge)
        whole = parse_csv((self.out / "merged.gc.csv").read_text())
        for table in self.out.glob(".parts/*.gc.*"):
            table.write_bytes(table.read_bytes() + b"7,8,9")
        self.assertIn("not a whole table", self.command(*merge).stderr)
        self.assertEqual(parse_csv((self.out / "merged.gc.csv").read_text()), whole)


class Manifest(Stored):
    def test_check_is_the_crc_of_what_precedes_it(self):
        for line in self.whole.splitlines():
            self.assertEqual(json.loads(line)["check"], f"{zlib.crc32(line.rsplit(b', ', 1)[0]):08x}")

    def test_any_one_damaged_byte_is_told_mended_and_kept(self):
        self.rerun()
        whole, chance = self.path.read_bytes(), random.Random(1)
        answer = self.command("top", "out").stdout
        end = whole.index(b"\n")
        cases = [(chance.randrange(len(whole)), chance.randrange(256)) for _ in range(30)]
        cases += [(0, 0), (12, ord("7")), (40, ord("\n")), (end, ord("x")), (len(whole) - 1, 0)]
        cases += [(end - back, ord("z")) for back in (1, 2, 5, 16, 22)]
        for at, byte in (case for case in cases if whole[case[0]] != case[1]):
            with self.subTest(at=at, byte=byte):
                damaged = whole[:at] + bytes([byte]) + whole[at + 1:]
                self.path.write_bytes(damaged)
                report = self.command("top", "out")
                self.assertEqual(report.stdout, answer)
                self.assertIn("one damaged byte", report.stderr)
                self.assertIn("one damaged byte", self.rerun().stderr)
                self.assertEqual(self.path.read_bytes(), whole)
                line = damaged[whole.rfind(b"\n", 0, at) + 1:whole.index(b"\n", at)]
                self.assertTrue((self.out / "manifest.damaged").read_bytes().endswith(line + b"\n"))

    def test_an_unreadable_line_is_kept_and_can_be_put_back(self):
        self.path.write_bytes(self.whole.replace(b'"status": ', b"\0" * 10, 1))
        for _ in range(2):
            self.assertIn("line 1: damaged", self.command("query", "out", "select 1").stderr)
        self.assertIn("line 1: damaged", self.rerun().stderr)
        self.assertEqual(len(self.manifest()), 3)
        kept = (self.out / "manifest.damaged").read_bytes()
        self.path.write_bytes(self.path.read_bytes() + kept.replace(b"\0" * 10, b'"status": '))
        self.assertNotIn("warning", self.rerun().stderr)
        self.assertEqual(len(self.manifest()), 4)

    def test_damage_is_told_also_when_the_folder_is_migrated(self):
        entries = [json.loads(line) | {"version": 1} for line in self.whole.splitlines()]
        lines = [json.dumps({key: entry[key] for key in entry if key != "check"}) for entry in entries]
        self.path.write_text("\n".join([*lines, "{garbled"]))
        self.assertIn("line 4: damaged", self.rerun().stderr)
        self.assertEqual((self.out / "manifest.damaged").read_text(), "{garbled\n")

    def test_the_ways_of_editors_change_nothing(self):
        entries = [json.loads(line) for line in self.whole.splitlines()]
        compact = "\n".join(json.dumps(entry, separators=(",", ":"), sort_keys=True) for entry in entries)
        answer = self.command("top", "out").stdout
        for saved in (b"\xef\xbb\xbf" + self.whole.rstrip(), self.whole.replace(b"\n", b"\r\n"),
                      self.whole.replace(b"\n", b"\n\n"), self.whole.replace(b"\n", b" \n"), compact.encode(),
                      self.whole.replace(b"\n", b"")):
            with self.subTest(saved=saved[:20]):
                self.path.write_bytes(saved)
                report = self.command("top", "out")
                self.assertEqual((report.stdout, report.stderr), (answer, ""))
                self.assertNotIn("warning", self.rerun().stderr)
                self.assertEqual(len(self.manifest()), 4)

    def test_an_edit_holds(self):
        entries = [json.loads(line) | {"labels": {"host": "other"}} for line in self.whole.splitlines()]
        del entries[0]["check"]
        self.path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        self.assertIn("line 2 (and 1 more): damaged or edited", self.rerun().stderr)
        self.assertNotIn("warning", self.rerun().stderr)
        self.assertEqual(self.rows("select value from labels"), [{"value": "other"}] * 3)
        self.assertTrue(all(self.column("check").values()))

    def test_what_is_no_manifest_of_ours_is_refused_untouched(self):
        pretty = json.dumps(json.loads(self.whole.splitlines()[0]), indent=2).encode()
        for theirs, cause in ((b'{"audio":"a.wav"}\n', "not one that tracemill wrote"),
                              (b'{"version": 1, "name": "x"}', "not one that tracemill wrote"),
                              (self.whole.decode().encode("utf-16"), "UTF-16"), (pretty, "jq -c")):
            shutil.rmtree(self.out)
            self.write("out/manifest.jsonl", theirs)
            for command in (["batch", "in", "-o", "out"], ["top", "out"], ["query", "out", "select 1"]):
                with self.subTest(cause=cause, command=command[0]):
                    self.assertIn(cause, self.command(*command, status=1).stderr)
                    self.assertEqual((os.listdir(self.out), self.path.read_bytes()), (["manifest.jsonl"], theirs))


class Index(Stored):
    def test_a_damaged_index_gives_the_right_answer(self):
        answer, index, chance = self.rows(EVERYTHING), self.out / ".index.sqlite", random.Random(2)
        whole = index.read_bytes()
        used = [at for at, byte in enumerate(whole) if byte]
        for at in chance.sample(used, 60) + list(range(16, 100, 3)):
            with self.subTest(at=at):
                index.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1:])
                result = self.command("query", "out", EVERYTHING, "--json")
                self.assertEqual(([json.loads(result.stdout)], result.stderr), (answer, ""))

    def test_a_sound_index_is_not_built_again(self):
        self.rows("select 1")
        self.rerun()
        answer, index = self.rows(EVERYTHING), self.out / ".index.sqlite"
        written = index.stat().st_mtime_ns
        shutil.rmtree(self.out / ".parts")
        self.assertEqual((self.rows(EVERYTHING), index.stat().st_mtime_ns), (answer, written))

    def test_a_copy_is_only_in_traces(self):
        sums = "select sum(samples), (select count(*) from labels), (select count(*) from profiles) from traces"
        once = self.rows(sums)
        shutil.copy(self.tmp / "in/1.nettrace", self.tmp / "in/copy.nettrace")
        self.batch("--label", "host=a")
        self.assertEqual(self.rows(sums), once)
        self.assertEqual(self.rows("select name, same_as from traces where same_as is not null"),
                         [{"name": "copy.nettrace", "same_as": "1.nettrace"}])
        self.assertEqual(self.command("top", "out").stderr, "")

    def test_reports_tell_of_lost_data_in_one_line(self):
        self.fill({"cut.nettrace": nettrace(40, "App.Cut")[:-1]})
        self.batch(status=None)
        for command in (["top"], ["tree"], ["gc"], ["query", "select 1"]):
            with self.subTest(command[0]):
                warnings = self.command(command[0], "out", *command[1:]).stderr
                self.assertRegex(warnings, r"\A.*1 of 4 traces were cut .* cut.nettrace: .*\n\Z")


class Sharing(Stored):
    def test_a_lock_that_fails_is_an_error(self):
        source = self.write("nolock.c", b"#include <errno.h>\n"
                            b"int refuse(int fd, int command) __asm__(\"fcntl\");\n"
                            b"int refuse(int fd, int command) { errno = ENOLCK; return -1; }\n"
                            b"int fcntl64(int fd, int command) __attribute__((alias(\"fcntl\")));\n")
        subprocess.run(["cc", "-shared", "-fPIC", "-w", "-o", self.tmp / "nolock.so", source], check=True)
        shim = {"LD_PRELOAD": str(self.tmp / "nolock.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
        self.assertIn("cannot lock", self.rerun(env=shim, status=1).stderr)
        self.assertEqual(self.path.read_bytes(), self.whole)

    def test_a_link_is_not_taken_for_one_of_our_files(self):
        other = self.write("other", b"precious")
        (self.out / ".index.sqlite").symlink_to(other)
        self.assertEqual(len(self.rows("select name from traces")), 3)
        (self.out / ".journal").symlink_to(other)
        self.assertIn("symbolic link", self.rerun(status=1).stderr)
        self.assertEqual(other.read_bytes(), b"precious")


@unittest.skipUnless(os.geteuid() == 0, "it takes root to write to another user's folder")
class Root(Stored):
    def setUp(self):
        super().setUp()
        self.tmp.chmod(0o755)
        for path in (self.out, *self.out.rglob("*")):
            os.chown(path, NOBODY, NOBODY)

    def owners(self, folder):
        return {(path.lstat().st_uid, path.lstat().st_gid) for path in (folder, *folder.rglob("*"))}

    def test_all_that_root_makes_is_the_owners(self):
        self.fill({"deep/er/a.nettrace": nettrace(7)})
        self.batch("--merge", "-f", "pprof,html")
        self.assertEqual(len(self.rows("select name from traces")), 4)
        self.assertEqual(self.owners(self.out), {(NOBODY, NOBODY)})

    def test_a_new_folder_is_that_of_who_called_sudo(self):
        self.batch(out="out/new/folder", env={"SUDO_UID": str(NOBODY)})
        self.assertEqual(self.owners(self.out / "new"), {(NOBODY, NOBODY)})

    def test_links_do_not_lead_root_to_its_own_files(self):
        private = self.write("private/file", b"precious")
        self.fill({"deep/a.nettrace": nettrace(7), "b.nettrace": nettrace(8)})
        (self.out / "deep").symlink_to(private.parent)
        (self.out / "b.nettrace.cpu.pb.gz").symlink_to(private)
        self.assertIn("Permission denied", self.command("batch", "in", "-o", "out", status=1).stderr)
        self.assertEqual((os.listdir(private.parent), private.read_bytes()), (["file"], b"precious"))

"""`query`, and the index behind it."""
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from support import BINARY, HANG_SECONDS, TESTDATA, TestCase, gc_rows, info, run, trace
from test_trend import dated


def query(folder, sql):
    return [json.loads(line) for line in run("query", folder, sql, "--json").stdout.splitlines()]


class Query(TestCase):
    def setUp(self):
        super().setUp()
        self.out = self.write("note", "").parent / "out"
        self.index = self.out / ".index.sqlite"
        run("batch", trace("cpu"), trace("gc"), "-o", self.out, "-f", "pprof,gc-csv", "--label", "host=a'b")

    def rows(self, sql, folder=None):
        return query(folder or self.out, sql)

    def test_tables_agree_with_the_results(self):
        self.assertEqual(self.rows("select distinct key, value from labels"), [{"key": "host", "value": "a'b"}])
        self.assertEqual(self.rows("select trace, sum(self) as total from functions group by 1 order by 1"),
                         self.rows("select trace, total from profiles order by 1"))
        pauses = self.rows("select pause_ms from collections where trace like 'gc%'")
        self.assertEqual([row["pause_ms"] for row in pauses], [float(row["pause_ms"]) for row in gc_rows(trace("gc"))])

    def test_the_index_follows_the_manifest_and_is_rebuilt(self):
        self.assertEqual(len(self.rows("select name from traces")), 2)
        run("batch", trace("async"), "-o", self.out)
        sql = "select * from functions order by 1, 2, 3"
        whole = self.rows(sql)
        self.assertEqual(len(self.rows("select name from traces")), 3)
        for content in (b"", b"no database" * 999, self.index.read_bytes()[:9000]):
            self.index.write_bytes(content)
            self.assertEqual(self.rows(sql), whole)
            self.assertEqual(run("query", self.out, sql).stderr, "")
        self.index.unlink()
        self.index.mkdir()
        self.assertEqual(self.rows(sql), whole)

    def test_a_query_changes_nothing(self):
        self.rows("select 1")
        before, other = self.index.read_bytes(), self.out / "other"
        for sql in ("delete from labels", "create temp table t (a)", f"attach '{other}' as o", f"vacuum into '{other}'",
                    "pragma user_version = 3", "select load_extension('x')", "select 1; drop table labels"):
            run("query", self.out, sql, status=2)
        self.assertEqual(self.index.read_bytes(), before)
        self.assertFalse(other.exists())

    def test_text_stays_text(self):
        self.assertNotIn("\x1b", run("query", self.out, "select char(27)").stdout)
        self.assertIn("'=1", run("query", self.out, "select '=1' as a", "-f", "csv").stdout)

    def test_a_folder_of_the_first_release(self):
        old = shutil.copytree(TESTDATA / "manifest-v1/profiles", self.out.with_name("old"))
        self.assertEqual(len(self.rows("select * from traces", old)), (old / "manifest.jsonl").read_text().count("\n"))
        self.assertEqual(len(self.rows("select distinct trace from functions", old)), 4)

    def test_queries_at_once_agree(self):
        sql = "select * from functions order by 1, 2, 3"
        alone = run("query", self.out, sql)
        for content in (None, b"no database" * 999) * 3:
            self.index.unlink()
            if content:
                self.index.write_bytes(content)
            with ThreadPoolExecutor(4) as threads:
                answers = list(threads.map(lambda _: run("query", self.out, sql), range(4)))
            self.assertEqual(answers, [alone] * 4)

    def test_a_query_beside_a_running_batch_sees_whole_results(self):
        added = 40
        for number in range(added):
            self.write(f"in/{number}.nettrace", dated("cpu", 1 + number % 20, 10 + number // 20))
        sql = "select name, (select sum(total) from profiles p where p.trace = t.name) as total from traces t"
        totals = {row["total"] for row in self.rows(sql)}
        counts = []
        with subprocess.Popen([BINARY, "batch", self.tmp / "in", "-o", self.out, "-j", "1", "-q"]) as batch:
            while batch.poll() is None:
                rows = self.rows(sql)
                self.assertEqual({row["total"] for row in rows}, totals)
                counts.append(len(rows))
            self.assertEqual(batch.wait(HANG_SECONDS), 0)
        self.assertTrue(counts)
        self.assertEqual(counts, sorted(counts))
        self.assertEqual(len(self.rows(sql)), 2 + added)


class LabelsOfAnEarlierRelease(TestCase):
    def setUp(self):
        super().setUp()
        self.out = shutil.copytree(TESTDATA / "labels-0.1.0", self.tmp / "out")

    def test_query_has_the_labels_that_were_given(self):
        rows = query(self.out, "select * from labels order by 1, 2")
        self.assertEqual([tuple(row.values()) for row in rows],
                         [("cpu.nettrace.zst", "host", "a"), ("cpu.nettrace.zst", "type", "web"),
                          ("gc.nettrace.zst", "host", "b")])

    def test_query_has_the_start_and_the_process(self):
        self.assertEqual(query(self.out, "select start_utc, process from traces order by name"),
                         [{"start_utc": info(trace(name))["start_utc"], "process": "Workload"}
                          for name in ("cpu", "gc")])

    def test_trend_groups_by_them(self):
        rows = json.loads(run("trend", self.out, "--by", "host", "-p", "gc", "--json").stdout)["rows"]
        self.assertEqual([(row["group"], row["start_utc"][:10]) for row in rows],
                         [(host, info(trace(name))["start_utc"][:10]) for host, name in (("a", "cpu"), ("b", "gc"))])

    def test_reports_group_and_choose_by_them(self):
        top = json.loads(run("top", self.out, "--by", "host", "--json").stdout)
        self.assertEqual([group["group"] for group in top["groups"]], ["a"])
        pauses = json.loads(run("gc", self.out, "--where", "host=b", "--json").stdout)
        self.assertEqual(pauses["collections"], len(gc_rows(trace("gc"))))

    def test_a_damaged_profile_costs_only_its_own_labels(self):
        next(self.out.glob("cpu.*.pb.gz")).write_bytes(b"damaged")
        self.assertEqual(query(self.out, "select value from labels"), [{"value": "b"}])

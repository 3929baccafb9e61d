"""Every report has the same five formats, with the same rows."""
import csv
import gzip
import html
import io
import json
import re
import subprocess

from support import TESTDATA, TestCase, need, run, trace

FORMATS = ("text", "json", "jsonl", "csv", "markdown")
WRITES_FILES = {"record", "convert", "merge", "batch", "generate", "help"}
HOSTILE = ["a|b", "a\\|b", "`code`", "<img src=x>", "[link](http://example.com)", "www.example.com", "a@example.com",
           "@@a", "*bold* _it_ ~~gone~~", "&copy", "$x$", "# title", "=1+1", 'say "a,b"', "List`1[[T]]", "back\\"]


def jsonl(*words, **options):
    return [json.loads(line) for line in run(*words, "-f", "jsonl", **options).stdout.splitlines()]


def csv_rows(*words, **options):
    return list(csv.DictReader(io.StringIO(run(*words, "-f", "csv", **options).stdout, newline="")))


def rendered(markdown):
    """The HTML that GitHub's own library makes of it."""
    command = [need("cmark-gfm"), "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
    return subprocess.run(command, input=markdown, text=True, capture_output=True, check=True).stdout


class TableFormats(TestCase):
    def reports(self):
        """The words of each report, and the key of its main table if JSON has that as it is."""
        folder = self.tmp / "batch"
        run("batch", trace("cpu"), trace("gc"), "-o", folder, "-f", "pprof,gc-csv", "--label", "host=a")
        return [
            (["summary", trace("awaits")], "findings"),
            (["top", trace("cpu")], "by_self"),
            (["top", trace("cpu"), "--stacks"], "stacks"),
            (["top", trace("cpu"), "--focus", "Main"], None),
            (["top", folder, "--by", "host"], None),
            (["tree", trace("cpu")], None),
            (["lines", trace("cpu"), "--focus", "Main"], "lines"),
            (["report", trace("cpu"), "topN"], "functions"),
            (["samples", trace("cpu")], None),
            (["threads", trace("cpu")], "threads"),
            (["timeline", trace("clocks-busy-counters")], "intervals"),
            (["gc", trace("gc")], "processes"),
            (["gc", trace("gc"), "--list"], "collections"),
            (["gc", trace("gc"), "--at", "10ms"], None),
            (["gc", folder, "--by", "host"], "groups"),
            (["gc", "-", "--follow"], None),
            (["events", trace("gc")], "counts"),
            (["events", trace("gc"), "--match", "GC/Triggered", "--stacks"], None),
            (["requests", trace("service-routes")], "routes"),
            (["jit", trace("awaits")], "methods"),
            (["heap", TESTDATA / "leak.gcdump.zst"], None),
            (["suspensions", trace("gc")], "reasons"),
            (["info", trace("cpu")], None),
            (["diff", trace("cpu"), trace("async")], "by_self"),
            (["trend", folder, "-p", "cpu", "--focus", "Main"], "rows"),
            (["query", folder, "select * from functions"], None),
            (["gather", folder, "-o", self.tmp / "all"], None),
        ]

    def test_every_report_has_every_format(self):
        stream = subprocess.check_output(["zstd", "-dc", trace("gc")])
        reports = self.reports()
        commands = set(re.findall(r"(?m)^  ([a-z]+)  ", run("--help").stdout))
        self.assertEqual(commands - WRITES_FILES - {"watch"}, {words[0] for words, _ in reports})
        for words, key in reports:
            with self.subTest(words=words):
                stdin = stream if "-" in words else None
                text, whole, markdown = (run(*words, "-f", name, stdin=stdin).stdout
                                         for name in ("text", "json", "markdown"))
                objects, rows = jsonl(*words, stdin=stdin), csv_rows(*words, stdin=stdin)
                self.assertTrue(text and whole and objects)
                self.assertRegex(markdown, r"(?m)^(\| ---|- )")
                self.assertEqual(len(rows), len(objects))
                if key:
                    self.assertEqual(objects, json.loads(whole)[key])
                if words[0] != "gather":  # whose second run has nothing left to do
                    self.assert_same_cells(rows, objects)

    def test_an_empty_table_has_its_header_in_csv(self):
        for words in (["gc"], ["gc", "--list"]):
            with self.subTest(words=words):
                header = run(*words, trace("gc"), "-f", "csv").stdout.splitlines()[0]
                self.assertEqual(run(*words, trace("cpu"), "-f", "csv").stdout.splitlines(), [header])

    def assert_same_cells(self, rows, objects):
        for row, members in zip(rows, objects):
            self.assertNotIn(None, [*row, *row.values()])
            for key, value in members.items():
                if type(value) in (int, float):
                    self.assertEqual(float(row[key]), value)
                elif isinstance(value, str):
                    self.assertIn(row[key], (value, "'" + value))

    def test_the_summary_of_a_batch_is_one_row(self):
        done = run("batch", trace("cpu"), "-o", self.tmp / "out", "--summary", "csv")
        self.assertEqual([row["traces"] for row in csv.DictReader(io.StringIO(done.stdout))], ["1"])

    def test_the_name_of_the_output_chooses_the_format(self):
        for words in (["top", trace("cpu")], ["diff", trace("cpu"), trace("async")],
                      ["events", trace("gc"), "--match", "GC/Start"]):
            for name, ending in zip(FORMATS, ("txt", "json", "jsonl", "CSV", "md")):
                run(*words, "-o", self.tmp / f"a.{ending}")
                self.assertEqual((self.tmp / f"a.{ending}").read_bytes(), run(*words, "-f", name).data)
        run("top", trace("cpu"), "-o", self.tmp / "a.csv.gz")
        unpacked = gzip.decompress((self.tmp / "a.csv.gz").read_bytes())
        self.assertEqual(unpacked, run("top", trace("cpu"), "-f", "csv").data)

    def test_two_formats_are_refused(self):
        for words in (["--json", "-f", "csv"], ["-f", "csv", "--json"]):
            self.assertIn("no other format", run("top", trace("cpu"), *words, status=2).stderr)

    def test_a_table_without_rows_has_a_header(self):
        words = ["diff", trace("cpu"), trace("cpu")]
        self.assertEqual(len(run(*words, "-f", "csv").stdout.splitlines()), 1)
        self.assertEqual(jsonl(*words), [])

    def test_names_stay_text_in_csv(self):
        path = self.write("a.folded", "".join(f"main;{name} 1\n" for name in HOSTILE))
        names = {row["name"] for row in csv_rows("top", path, "-n", "99")}
        self.assertEqual(names, {"'" + name if name[0] in "=@" else name for name in HOSTILE})

    def test_names_stay_text_in_markdown(self):
        path = self.write("a.folded", "".join(f"main;{name} 1\n" for name in HOSTILE))
        page = rendered(run("top", path, "-n", "99", "--stacks", "--names", "full", "-f", "markdown").stdout)
        self.assertLessEqual(set(re.findall(r"<(\w+)", page)),
                             {"h3", "p", "ul", "li", "table", "thead", "tbody", "tr", "th", "td", "code"})
        page = re.sub("</?code>", "", page)
        for tag in ("td", "li"):
            texts = {html.unescape(text) for text in re.findall(f"<{tag}>(.*)</{tag}>", page)}
            self.assertLessEqual(set(HOSTILE), texts)

    def test_a_line_break_stays_in_its_cell(self):
        run("batch", trace("cpu"), "-o", self.tmp / "out")
        words = ["query", self.tmp / "out", "select 'a' || char(10) || '# b' as \"x|y\""]
        self.assertEqual(run(*words, "-f", "markdown").stdout, "| x\\|y |\n| --- |\n| a\\\\n\\# b |\n")
        self.assertEqual(csv_rows(*words), [{"x|y": "a\n# b"}])

    def test_markdown_has_no_path_of_a_request(self):
        words = ["requests", trace("service-paths")]
        slowest = json.loads(run(*words, "--json").stdout)["slowest"]
        private = [row["path"] for row in slowest if row["path"] not in row["route"]]
        markdown = run(*words, "-f", "markdown").stdout.replace("\\", "")
        self.assertTrue(private)
        self.assertEqual([path for path in private if path in markdown], [])

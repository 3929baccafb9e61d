"""A batch's index.html and its merged page: real recordings, dated anew, as a small fleet."""
import json
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path
from urllib.parse import unquote

import support
import test_html_data
from browser import PageTestCase
from support import run
from test_trend import NEW, OLD, dated

ODD = "c: <img src=x> 100% #1 &amp; \"é?.nettrace"


def write_traces(folder, traces):
    for path, content in traces.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def links(folder):
    return {unquote(link) for link in re.findall(r'href="([^"#]+)', (folder / "index.html").read_text())}


def manifest(folder):
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]


class Files(support.TestCase):
    def setUp(self):
        super().setUp()
        write_traces(self.tmp / "in", {"a.nettrace": dated(OLD, 1), ODD: dated(OLD, 2)})
        self.out = self.tmp / "out"

    def batch(self, *options, out="out", **expected):
        return run("batch", self.tmp / "in", "-o", self.tmp / out, *options, **expected)

    def test_one_page_has_all_profiles_and_is_named_after_the_first(self):
        self.batch("-f", "html,folded", "-p", "wall,cpu", "--merge")
        pages = {"a.nettrace.wall.html", f"{ODD}.wall.html", "merged.wall.html"}
        self.assertEqual({path.name for path in self.out.glob("*.html")}, pages | {"index.html"})
        self.assertEqual(links(self.out), pages)
        self.batch("-f", "html", "-p", "wall,cpu", out="pages")
        run("batch", "-o", self.tmp / "pages", "-f", "folded", "-p", "wall,cpu", "--merge")
        for name in ("merged.wall.folded", "merged.cpu.folded"):
            self.assertEqual((self.out / name).read_text(), (self.tmp / "pages" / name).read_text())

    def test_the_merged_page_names_the_labels_that_it_leaves_out(self):
        self.batch("-f", "html", "--merge", *(f"--label=key{number:02}=x" for number in range(17)))
        data = test_html_data.decode((self.out / "merged.cpu.html").read_bytes())
        self.assertEqual(len(data["profiles"][0]["labels"]), 16)
        self.assertRegex("\n".join(data["warnings"]), "cpu cannot be chosen by these labels.*key16")

    def test_other_formats_get_none(self):
        self.batch("--merge")
        run("gather", self.out, "-o", self.tmp / "all")
        self.assertEqual(list(self.tmp.rglob("index.html")), [])

    def test_pages_of_totals_have_one_profile_each(self):
        self.batch("-f", "html", "-p", "wall,cpu", "--aggregate")
        self.assertEqual(len(list(self.out.glob("a.nettrace.*.html"))), 2)

    def test_every_later_run_renews_it(self):
        self.batch("-f", "html", "--merge")
        first = (self.out / "index.html").read_text()
        self.assertNotIn(str(self.tmp), first)
        self.assertNotIn("older than", first)
        self.batch("-f", "html")
        self.assertEqual((self.out / "index.html").read_text(), first)
        write_traces(self.tmp / "in", {"new.nettrace": dated(OLD, 3)})
        os.utime(self.out / "merged.cpu.html", (0, 0))
        self.batch("-f", "folded")
        self.assertIn("older than some results", (self.out / "index.html").read_text())
        self.assertIn("<td>new.nettrace</td>", (self.out / "index.html").read_text())
        self.assertIn("a.nettrace.cpu.html", links(self.out))

    def test_shards_and_gather_give_the_index_of_one_run(self):
        self.batch("-f", "html")
        for shard in range(2):
            self.batch("-f", "html", "--shard", f"{shard}/2", out="shared")
            self.batch("-f", "html", "--shard", f"{shard}/2", out=f"own{shard}")
        run("gather", self.tmp / "own0", self.tmp / "own1", "-o", self.tmp / "all")
        for folder in ("shared", "all"):
            self.assertEqual((self.tmp / folder / "index.html").read_text(), (self.out / "index.html").read_text())

    def test_another_index_stays(self):
        theirs = self.write("out/index.html", "<!doctype html>\n<p>Our dashboard")
        self.assertIn("index.html is not tracemill's", self.batch("-f", "html").stderr)
        self.assertEqual(theirs.read_text(), "<!doctype html>\n<p>Our dashboard")
        theirs.unlink()
        theirs.symlink_to(self.tmp / "nowhere")
        self.assertIn("index.html is not tracemill's", self.batch("-f", "html").stderr)
        self.assertFalse(theirs.exists())

    def test_it_is_no_more_readable_than_the_traces(self):
        (self.tmp / "in/a.nettrace").chmod(0o600)
        self.batch("-f", "html")
        self.assertEqual((self.out / "index.html").stat().st_mode & 0o077, 0)


class Shown(PageTestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        folder = tempfile.TemporaryDirectory(prefix="tracemill-test-")
        cls.addClassCleanup(folder.cleanup)
        root = Path(folder.name)
        traces = {f"{host}/{day}.nettrace": dated(NEW if host != "a" and day > 3 else OLD, day, hour)
                  for hour, host in enumerate(("a", "b&=#")) for day in range(1, 7)}
        traces[f"a/{ODD}"] = traces["a/1.nettrace"]
        traces["a/broken.nettrace"] = traces["a/1.nettrace"][:40]
        traces["a/cut.nettrace"] = dated(OLD, 1, 5)[:-2000]
        write_traces(root / "in", traces)
        cls.out = root / "out"
        run("batch", root / "in", "-o", cls.out, "-f", "html", "-p", "cpu,wall", "--label-from", "{host}/*", "--merge",
            status=1)
        shutil.rmtree(root / "in")
        cls.summary = json.loads(run("summary", cls.out, "--json").stdout)

    def open_index(self, folder=None):
        self.browser.open(((folder or self.out) / "index.html").as_uri())

    def follow(self, selector):
        self.visit(self.evaluate(f"document.querySelector({json.dumps(selector)}).href"))

    def column(self, heading):
        return self.browser.texts(f"#traces td:nth-child({self.browser.texts('#traces th').index(heading) + 1})")

    def test_it_has_the_findings_of_the_summary_and_a_plot(self):
        self.open_index()
        for kind, section in (("step", "#steps"), ("outlier", "#outliers"), ("sum", "#merged")):
            wanted = [finding["message"] for finding in self.summary["findings"] if finding["kind"] == kind]
            self.assertEqual(self.browser.texts(f"{section} li > p"), wanted)
        self.assertIn("b&=#", self.browser.texts("#steps details[open] svg text"))
        for command in self.browser.texts("li code"):
            run(*shlex.split(command)[1:], cwd=self.out)

    def test_each_trace_has_its_state_and_leads_to_its_page(self):
        self.open_index()
        error, = (entry["error"] for entry in manifest(self.out) if entry["error"])
        self.assertEqual(self.browser.texts("#traces td > p"), [error])
        states = dict(zip((name.removesuffix(error) for name in self.column("Trace")), self.column("Status")))
        self.assertEqual(set(states), {entry["name"] for entry in manifest(self.out)})
        self.assertEqual([states[f"a/{name}"] for name in ("2.nettrace", "broken.nettrace", "cut.nettrace", ODD)],
                         ["ok", "failed", "partial", "copy of a/1.nettrace"])
        self.browser.fill("#filter", "status=partial")
        self.browser.click("#traces summary")
        self.assertIn("cut short", self.browser.text("#traces details[open] div"))
        self.browser.fill("#filter", "100%")
        self.follow("#traces tbody a")
        self.assertIn(ODD, self.browser.text("#title"))

    def test_the_table_sorts_by_value_and_filters_by_label(self):
        self.open_index()
        self.browser.fill("#filter", "host=a")
        self.assertEqual(self.column("host"), ["a"] * 9)
        self.browser.fill("#filter", "")
        rates = {row["trace"]: row["cpu_ms_per_s"] for row in self.summary["traces"] if row["cpu_ms_per_s"] is not None}
        for descending in (True, False):
            self.browser.click('#traces th:has-text("CPU time")')
            shown = [rates[name] for name in self.column("Trace")[:len(rates)]]
            self.assertEqual(shown, sorted(shown, reverse=descending))
        self.assertRegex(self.column("CPU time")[0], r"^[\d.]+ m?s/s$")

    def test_a_long_table_shows_its_first_rows_and_searches_all(self):
        page = (self.out / "index.html").read_text()
        row = re.search(r"<tr><td><a.*\n", page)[0]
        more = "".join(row.replace("<tr>", '<tr class="later">').replace("a/1.", f"z/{n}.") for n in range(1000))
        self.write("index.html", page.replace("</tbody>", more + "</tbody>"))
        self.open_index(self.tmp)
        self.assertEqual(self.browser.text("#count"), "Showing 200 of 1,015")
        self.browser.click("#more")
        self.assertEqual(self.browser.text("#count"), "Showing 1,015 of 1,015")
        self.browser.fill("#filter", "z/999")
        self.assertEqual(self.browser.text("#traces tbody a"), "z/999.nettrace")

    def assert_total_of(self, *choice):
        self.browser.act("element", "#column", "selectOption", {"index": 0})
        top = json.loads(run("top", self.out, "--json", "--weight", "count", *choice).stdout)
        self.assertEqual(self.value("#total"), top["total"])

    def test_the_merged_page_chooses_by_label_as_top_does(self):
        self.open_index()
        self.follow("#merged dd a:last-of-type")
        self.assertEqual(self.browser.texts("#profiles button"), ["cpu", "wall"])
        self.assert_total_of("-p", "cpu", "--where", "host=b&=#")
        self.browser.act("element", "#labels select[name=host]", "selectOption", "=a")
        self.assert_total_of("-p", "cpu", "--where", "host=a")
        self.browser.act("element", "#labels select[name=host]", "selectOption", "*")
        self.assert_total_of("-p", "cpu")

    def test_the_merged_page_has_the_warnings_of_its_traces(self):
        self.open_index()
        self.follow("#merged a")
        shown = "\n".join(self.browser.texts("#warnings li"))
        cut, = (entry for entry in manifest(self.out) if entry["name"] == "a/cut.nettrace")
        for warning in cut["warnings"]:
            self.assertIn(warning[-30:], shown)
        self.assertIn(f"a/cut.nettrace: {cut['loss']}", shown)

"""Which code is the user's own: by the entry assembly, names and build folders, or by --own."""
import gzip
import json

import support
from builders import clr
from builders.nettrace import Trace
from support import TestCase, run

NPGSQL = {"Npgsql": "/_/src/Npgsql/obj/Release/net10.0/Npgsql.pdb"}
PACKAGES = {**NPGSQL, "Redis": "Redis.pdb", "Old": "",
            "Markdig": "/home/runner/work/markdig/markdig/src/Markdig/obj/Release/net8.0/Markdig.pdb"}


def built_in(folder, *names):
    return {name: f"{folder}/{name}/obj/Release/net10.0/{name}.pdb" for name in names}


def add_process(trace, command, pdb_paths, folder="/app", pid=None):
    """One sample in a method of each module."""
    program = clr.Program()
    if command:
        trace.add(0, clr.process_info(command), pid=pid)
    for ms, name in enumerate(pdb_paths, 1):
        trace.add(ms, clr.sample(), stack=program.stack(f"{name}!{name}.Work.Run"), pid=pid)
    methods = [event for event in program.rundown() if event.id != clr.module_rundown("").id]
    modules = [clr.module_rundown(f"{folder}/{name}.dll", program.modules[name], pdb_path=path)
               for name, path in pdb_paths.items()]
    return trace.add(100, *modules, *methods, pid=pid)


class OwnCase(TestCase):
    def recorded(self, *arguments, **options):
        return self.write("a.nettrace", add_process(Trace(), *arguments, **options).bytes())

    def own(self, path, *options):
        """The modules whose frames the Firefox output colours as own code."""
        run("convert", path, *options, "-f", "firefox", "-o", self.tmp / "a.json.gz")
        profile = json.loads(gzip.decompress((self.tmp / "a.json.gz").read_bytes()))
        shared, categories = profile["shared"], profile["meta"]["categories"]
        frames = zip(shared["frameTable"]["func"], shared["frameTable"]["category"])
        return {shared["stringArray"][shared["funcTable"]["name"][function]].split("!")[0]
                for function, category in frames if categories[category]["name"] == "Own code"}


class Judging(OwnCase):
    def check(self, entry, own, others, **options):
        path = self.recorded(entry and f"dotnet {entry}.dll", {**others, **own}, **options)
        self.assertEqual(self.own(path), set(own))

    def test_projects_from_one_source_folder(self):
        self.check("Web", built_in("/src", "Web", "Core"), PACKAGES)

    def test_windows_folders_in_any_case(self):
        own = {"Web": r"C:\Users\a\shop\Web\obj\Web.pdb", "Core": r"c:\users\A\shop\Core\obj\Core.pdb"}
        self.check("Web", own, {"Other": r"C:\Users\b\Other\obj\Other.pdb"})

    def test_a_build_service_has_a_folder_for_each_repository(self):
        self.check("Web", built_in("/home/runner/work/shop/shop", "Web", "Core"), PACKAGES)

    def test_names_decide_where_packages_have_the_same_root(self):
        self.check("Acme.Api", built_in("/_/src", "Acme.Api", "Acme.Core"), PACKAGES)
        self.check("Acme.Api", built_in("D:/a/1/s", "Acme.Api", "Acme"), built_in("D:/a/1/s", "Polly"))
        self.check("Acme.Api", {"Acme.Api": "Acme.Api.pdb", "Acme.Core": "Acme.Core.pdb"}, PACKAGES)

    def test_the_layout_decides_where_names_cannot(self):
        self.check("Web", built_in("/_/shop", "Web", "Core"), PACKAGES)

    def test_a_program_without_pdbs(self):
        self.check("Web", {"Web": "", "Core": ""}, NPGSQL)

    def test_a_program_may_be_named_like_the_platform(self):
        self.check("Microsoft.Shop.Web", built_in("/src", "Microsoft.Shop.Web", "Microsoft.Shop.Core"),
                   built_in("/src", "Microsoft.Extensions.Logging"))

    def test_a_test_host_is_not_the_program(self):
        host = built_in("/_/src", "testhost", "xunit.core")
        self.check("testhost", built_in("/home/a/shop", "Checks", "Core"), host, folder="/home/a/shop/Checks/bin")
        self.check("testhost", built_in("/_/src", "Acme.Tests", "Acme.Core"), host)

    def test_without_a_program_no_module_is_ruled_out(self):
        self.check(None, {**built_in("/src", "Web"), **NPGSQL}, built_in("/_", "System.Linq"))

    def test_each_process_has_its_own_program(self):
        trace = Trace(version=6)
        add_process(trace, "dotnet Web.dll", {**built_in("/src", "Web", "Core"), **NPGSQL}, pid=10)
        add_process(trace, "dotnet Job.dll", {**built_in("/jobs", "Job"), **built_in("/src", "Core", "Bought")}, pid=20)
        self.assertEqual(self.own(self.write("two.nettrace", trace.bytes())), {"Web", "Core", "Job"})

    def test_real_programs(self):
        for name, own in (("sql", {"Acme.Api"}), ("benchmark-fast", {"Acme.Bench", "Acme.Bench-Job-IRAXPC-1"})):
            with self.subTest(name):
                self.assertEqual(self.own(support.third_party(f"cases/{name}.nettrace.zst")), own)


class Storing(OwnCase):
    def setUp(self):
        super().setUp()
        self.trace = self.recorded("dotnet Web.dll", {**built_in("/src", "Web", "Core"), **NPGSQL})
        self.stored = self.tmp / "a.pb.gz"

    def test_a_report_passes_over_a_package(self):
        report = json.loads(run("samples", self.trace, "--json").stdout)
        frames = {row["name"] for row in report["managed"]["by_own_frame"]}
        self.assertEqual(frames, {"Web!Web.Work.Run()", "Core!Core.Work.Run()", "[no own code]"})

    def test_pprof_keeps_the_verdicts_also_when_merged(self):
        run("convert", self.trace, "-o", self.stored)
        self.assertEqual(self.own(self.stored), {"Web", "Core"})
        run("merge", self.stored, self.stored, "-o", self.tmp / "sum.pb.gz")
        self.assertEqual(self.own(self.tmp / "sum.pb.gz"), {"Web", "Core"})

    def test_convert_takes_prefixes_and_stores_them(self):
        self.assertEqual(self.own(self.trace, "--own", "Npgsql"), {"Npgsql"})
        run("convert", self.trace, "--own", "Npgsql", "--own", "Web", "-o", self.stored)
        self.assertEqual(self.own(self.stored), {"Npgsql", "Web"})
        self.assertEqual(self.own(self.stored, "--own", "Core"), {"Core"})

    def test_batch_takes_prefixes(self):
        run("batch", self.trace, "--own", "Core", "-o", self.tmp / "out")
        (stored,) = (self.tmp / "out").glob("*.pb.gz")
        self.assertEqual(self.own(stored), {"Core"})

    def test_a_prefix_that_matches_nothing_is_told_of(self):
        warnings = run("convert", self.trace, "--own", "Wbe", "-o", self.stored).stderr
        self.assertIn("--own Wbe matches no frame", warnings)


class Prefixes(TestCase):
    HOT = (support.TESTDATA / "planted-hot-code.nettrace.zst", "--own", "Planted")

    @staticmethod
    def rows(*words):
        return support.parse_csv(run(*words, "-f", "csv", "--names", "source").stdout)

    def test_the_apphost_is_not_own_though_it_has_the_programs_name(self):
        stored = self.tmp / "a.pb.gz"
        run("convert", self.HOT[0], "-o", stored)
        self.assertIn("Planted!?", run("tree", stored).stdout)
        for path in (self.HOT[0], stored):
            names = {row["name"] for row in self.rows("top", path, "--own", "Planted")}
            self.assertNotIn("Planted!?", names)
            self.assertLessEqual({"[no own code]", "Planted.Accounts.HashPassword"}, names)

    def test_a_tree_has_only_own_functions_with_the_self_weights_of_top(self):
        top = {row["name"]: row["self"] for row in self.rows("top", *self.HOT) if row["self"] != "0"}
        down, up = (self.rows("tree", *self.HOT, *way) for way in ((), ("--callers",)))
        for rows in (down, up):
            self.assertEqual({row["name"]: row["self"] for row in rows if row["self"] != "0"}, top)
        chain = ["Planted.Program.Main", "Planted.Accounts.Run", "Planted.Accounts.HashPassword"]
        self.assertEqual([(row["name"], row["total"]) for row in down[:3]], list(zip(chain, ("43", "42", "41"))))
        self.assertEqual([row["name"] for row in up[:3]], chain[::-1])
        self.assertIn("--own Plnted matches no frame", run("tree", self.HOT[0], "--own", "Plnted").stderr)

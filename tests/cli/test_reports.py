"""top, tree, samples, threads and report topN: on the workload, on made-up traces, on ETL and beside dotnet-trace."""
import json
import re
import subprocess
from collections import Counter

from builders import clr
from builders.nettrace import Recording
from support import HANG_SECONDS, TestCase, corpus, folded, need, need_dotnet, run, stored_answers, trace

BURN = "Shop.Cpu.Burn"
SPLIT = {"Shop.Cpu.Sixty": 60, "Shop.Cpu.Thirty": 30, "Shop.Cpu.Ten": 10}
SLEEP = "System.Threading.Thread.Sleep"
WORK_ITEM = "System.Threading.ThreadPoolWorkQueue.Dispatch"


def report(command, path, *args):
    return json.loads(run(command, path, "--json", "--names", "short", *args).stdout)


def column(rows, figure="weight", key="name"):
    return {row[key]: row[figure] for row in rows}


def self_and_total(stacks):
    leaves, totals = Counter(), Counter()
    for stack, value in stacks.items():
        frames = [frame for frame in stack.split(";") if not frame.startswith("[")] or [stack]
        leaves[frames[-1]] += value
        totals.update(dict.fromkeys(frames, value))
    return leaves, totals


def paths(nodes, figure, above=()):
    found = {}
    for node in nodes:
        path = (*above, node["name"])
        found[";".join(path)] = node[figure]
        found.update(paths(node["children"], figure, path))
    return found


class Case(TestCase):
    def sampled(self, *stacks):
        return self.write("app.nettrace", Recording().samples(*stacks).bytes())


class Top(Case):
    def test_finds_the_workloads_split(self):
        top = report("top", trace("cpu"))
        self.assertEqual(top["by_self"][0]["name"], BURN)
        for name, percent in SPLIT.items():
            self.assertAlmostEqual(column(top["by_total"], "total_percent")[name], percent, delta=2)

    def test_agrees_with_the_reference_reader(self):
        leaves, totals = self_and_total(stored_answers("cpu").profiles["wall"])
        top = report("top", trace("cpu"), "-p", "wall", "--weight", "count", "-n", 10000)
        self.assertEqual(column(top["by_self"], "self"), leaves)
        self.assertEqual(column(top["by_total"], "total"), totals)

    def test_counts_recursion_once(self):
        top = report("top", self.sampled("A.Main;A.F;A.G;A.F;A.F", "A.Main;A.F;A.G"))
        self.assertEqual(column(top["by_total"], "total"), {"A.Main": 2, "A.F": 2, "A.G": 2})
        self.assertEqual(column(top["by_self"], "self"), {"A.F": 1, "A.G": 1})

    def test_shows_forty_rows_unless_told(self):
        path = self.sampled(*(f"A.F{i}" for i in range(50)))
        self.assertEqual(len(report("top", path)["by_self"]), 40)
        self.assertEqual(len(report("top", path, "-n", 3)["by_total"]), 3)

    def test_charges_the_innermost_own_frame(self):
        path = self.sampled("Host.Main;A.F;Lib.Sort;B.Compare;Lib.Equal", "Host.Main;A.F;Lib.Sort", "Host.Main")
        top = report("top", path, "--own", "A.", "--own", "B.")
        self.assertEqual(column(top["by_self"], "self"), {"B.Compare": 1, "A.F": 1, "[no own code]": 1})
        self.assertEqual(column(top["by_total"], "total"), {"A.F": 2, "B.Compare": 1})

    def test_focus_shows_callers_callees_and_the_own_frame_above(self):
        path = self.sampled("A.F;Lib.Order;Lib.Sort;Lib.Swap;Lib.Copy", "A.G;Lib.Sort", "A.G;Lib.Sort", "A.H")
        focus = report("top", path, "--own", "A.", "--focus", "Sort")["focus"]
        self.assertEqual({key: column(rows) for key, rows in focus.items()}, {
            "frames": {"Lib.Sort": 3}, "callers": {"A.G": 2, "Lib.Order": 1},
            "callees": {"[self]": 2, "Lib.Swap": 1}, "own_callers": {"A.G": 2, "A.F": 1}})

    def test_a_focus_or_type_that_matches_nothing_is_an_error(self):
        for option in ("--focus", "--type"):
            done = run("top", trace("gc"), option, "Absent", status=1)
            self.assertIn("Absent", done.stderr)
            self.assertEqual(done.stdout, "")

    def test_groups_by_namespace_and_module(self):
        path = self.sampled("Shop.Web.Page.Get;Shop.Data.Db.Read", "Shop.Web.Page.Get;Shop.Web.View..ctor")
        top = report("top", path, "--group", "namespace")
        self.assertEqual(column(top["by_total"], "total"), {"Shop.Web": 2, "Shop.Data": 1})
        modules = report("top", trace("cpu"), "--group", "module")["by_self"]
        self.assertEqual([row["name"] for row in modules[:3]], ["Workload", "[recorder]", "System.Private.CoreLib"])

    def test_says_how_many_samples_cpu_kept(self):
        path = self.sampled("A.Main;A.Work", f"A.Main;{SLEEP}", "A.Main;A.Park")
        self.assertIn("3 thread samples, of which 2 were work", run("top", path).stdout)
        self.assertIn("3 thread samples, of which 1 were work", run("top", path, "--wait-frame", "Park").stdout)

    def test_allocations_by_type_agree_with_the_reference_reader(self):
        types = Counter()
        for stack, value in stored_answers("gc").profiles["alloc"].items():
            types[stack.rpartition("[type] ")[2]] += value
        self.assertEqual(column(report("top", trace("gc"))["by_type"], key="type"), types)
        narrow = report("top", trace("gc"), "--type", "Double")
        self.assertEqual(narrow["total"], types["System.Double[]"])
        self.assertEqual(narrow["by_type_and_own_frame"][0]["frame"], "Shop.Garbage.MakeLargeReport")

    def test_exceptions_go_to_their_throwers(self):
        top = report("top", trace("locks"), "-p", "exceptions")
        self.assertEqual([(row["type"], row["frame"], row["weight"]) for row in top["by_type_and_own_frame"]],
                         [("System.FormatException", "Shop.Locks.Parse", 300),
                          ("System.TimeoutException", "Shop.Locks.Charge", 100)])
        self.assertEqual(column(top["by_self"], "self"), {"Shop.Locks.Parse": 300, "Shop.Locks.Charge": 100})

    def test_locks_list_stacks_from_the_method_that_waited(self):
        top = report("top", trace("locks"))
        self.assertEqual(top["by_self"][0]["name"], "Shop.Locks.Reserve")
        self.assertIn("Shop.Locks.Reserve", top["stacks"][0]["frames"])

    def test_stacks_come_heaviest_first_and_only_when_asked(self):
        path = self.sampled("A.Main;A.F", "A.Main;A.G", "A.Main;A.G")
        self.assertNotIn("stacks", report("top", path))
        self.assertEqual([(row["weight"], row["frames"]) for row in report("top", path, "--stacks")["stacks"]],
                         [(2, ["A.G", "A.Main"]), (1, ["A.F", "A.Main"])])

    def test_text_is_aligned(self):
        lines = run("top", trace("cpu"), "--names", "short").stdout.splitlines()
        start = lines.index("By self weight") + 1
        self.assertEqual(lines[start].index("function"), lines[start + 1].index(BURN))
        self.assertEqual(len({line.index("%") for line in lines[start + 1:lines.index("", start)]}), 1)


class Tree(Case):
    STACKS = ("A.Main;A.F;A.Leaf", "A.Main;A.F;A.Leaf", "A.Main;A.Leaf", "A.Main;A.F")

    def test_has_totals_and_self_weights(self):
        tree = report("tree", self.sampled(*self.STACKS))["tree"]
        self.assertEqual(list(paths(tree, "total").items()),
                         [("A.Main", 4), ("A.Main;A.F", 3), ("A.Main;A.F;A.Leaf", 2), ("A.Main;A.Leaf", 1)])
        self.assertEqual(+Counter(paths(tree, "self")), Counter(self.STACKS))

    def test_callers_inverts_it_and_min_percent_prunes_it(self):
        tree = report("tree", self.sampled(*self.STACKS), "--callers", "--min-percent", 50)["tree"]
        self.assertEqual(paths(tree, "total"), {"A.Leaf": 3, "A.Leaf;A.F": 2, "A.Leaf;A.F;A.Main": 2})

    def test_finds_the_workloads_split(self):
        burn = report("tree", trace("cpu"), "--callers")["tree"][0]
        self.assertEqual([node["name"] for node in burn["children"]], list(SPLIT))

    def test_text_indents_callees(self):
        lines = run("tree", self.sampled("A.Main;A.F;A.G"), "--names", "short").stdout.splitlines()[-3:]
        self.assertEqual([line.index("A.") - lines[0].index("A.") for line in lines], [0, 2, 4])


class Samples(Case):
    def test_accounts_for_what_cpu_leaves_out(self):
        samples = report("samples", trace("cpu"))
        managed, external = samples["managed"], samples["external"]
        self.assertEqual(managed["samples"] + external["samples"], sum(stored_answers("cpu").profiles["wall"].values()))
        every = report("samples", trace("cpu"), "-n", "1000")
        working = sum(row["samples"] for row in every["guesses"] + every["decisions"] if row["state"] == "work")
        self.assertEqual(working, report("top", trace("cpu"), "-p", "cpu")["samples_kept"])
        self.assertEqual(managed["by_leaf"][0]["name"], BURN)
        self.assertEqual({row["name"] for row in external["by_own_frame"][:2]}, {"Shop.Cpu.Sleeper", "Shop.Cpu.Waiter"})

    def test_one_stack_may_be_both_managed_and_external(self):
        recording = Recording().samples("A.Save;System.IO.File.Write")
        recording.samples(*["A.Save;System.IO.File.Write"] * 2, managed=False)
        samples = report("samples", self.write("app.nettrace", recording.bytes()))
        for kind, count in (("managed", 1), ("external", 2)):
            self.assertEqual(column(samples[kind]["by_leaf"]), {"System.IO.File.Write": count})
            self.assertEqual(column(samples[kind]["by_own_frame"]), {"A.Save": count})


class Threads(Case):
    def test_the_busy_thread_stands_out(self):
        busy, *idle = report("threads", trace("cpu"))["threads"]
        self.assertEqual(busy["name"], "main")
        self.assertGreater(min(busy["busy_percent"], busy["cpu_percent"]), 95)
        self.assertEqual(len(busy["roles"]), 3)
        self.assertEqual((busy["roles"][0]["outermost"], busy["roles"][0]["innermost"]), ("Shop.Program.Main", BURN))
        self.assertEqual({thread["roles"][0]["innermost"] for thread in idle}, {"Shop.Cpu.Sleeper", "Shop.Cpu.Waiter"})
        self.assertLess(max(thread["busy_percent"] for thread in idle), 1)

    def test_threads_that_ran_equally_long_are_ordered_by_how_long_they_were_seen(self):
        recording = Recording()
        for ms in range(1, 31):
            for tid, working, seen in ((1, 10, 20), (2, 10, 30), (3, 5, 30), (4, 0, 30)):
                if ms <= seen:
                    stack = "A.Work" if ms <= working else f"A.Rest;{SLEEP}"
                    recording.add(ms, clr.sample(ms <= working), stack=stack, tid=tid, capture=Recording.SAMPLER_THREAD)
        threads = report("threads", self.write("app.nettrace", recording.bytes()))["threads"]
        self.assertEqual(threads[0]["cpu_ms"], threads[1]["cpu_ms"])
        self.assertEqual([(thread["tid"], thread["roles"][0]["innermost"]) for thread in threads],
                         [(2, "A.Work"), (1, "A.Work"), (3, "A.Work"), (4, "A.Rest")])

    def test_without_samples_the_busy_share_is_unknown(self):
        threads = report("threads", trace("waits"))
        self.assertIsNone(threads["cpu_ms"])
        self.assertEqual({thread["busy_percent"] for thread in threads["threads"]}, {None})

    def test_a_pool_that_awaits_is_not_starved(self):
        for name in ("async", "waits"):
            self.assertFalse(report("threads", trace(name))["thread_pool"]["starvation"])

    def test_flags_a_pool_that_added_threads(self):
        path = corpus("filtrace-threadpool.nettrace.zst")
        pool = report("threads", path)["thread_pool"]
        self.assertTrue(pool["starvation"])
        self.assertGreater(pool["starvation_adjustments"], 0)
        self.assertIn("StarveThreadPool", pool["blockers"][0]["name"])
        self.assertIn("Thread-pool starvation", run("threads", path).stdout)

    def test_waits_on_threads_of_their_own_are_no_starvation(self):
        path = corpus("filtrace-wait.nettrace.zst")
        self.assertIn("BlockOnHandle", report("top", path, "-p", "waits")["by_self"][0]["name"])
        self.assertFalse(report("threads", path)["thread_pool"]["starvation"])

    def test_flags_work_items_that_are_blocked_for_most_of_their_time_and_for_long(self):
        for blocked, running, starved in ((200, 50, True), (200, 300, False), (20, 5, False)):
            path = self.sampled(*[f"{WORK_ITEM};A.Get;{SLEEP}"] * blocked, *[f"{WORK_ITEM};A.Work"] * running)
            pool = report("threads", path)["thread_pool"]
            self.assertEqual(pool["starvation"], starved)
            self.assertAlmostEqual(column(pool["blockers"], "blocked_ms")["A.Get"], blocked, delta=1)

    def test_flags_long_waits_of_work_items_without_samples(self):
        recording = Recording().add(1, clr.wait_start(), stack=f"{WORK_ITEM};A.Get").add(501, clr.wait_stop())
        pool = report("threads", self.write("app.nettrace", recording.bytes()))["thread_pool"]
        self.assertTrue(pool["starvation"])
        self.assertEqual(column(pool["blockers"], "blocked_ms"), {"A.Get": 500})


class Etl(TestCase):
    def test_every_report_accounts_for_the_cpu_profile(self):
        path = corpus("filtrace-etw.etl")
        stacks = folded(path, "-p", "cpu", "--names", "short", "--by", "none")
        top = report("top", path, "-n", 10000)
        self.assertEqual(column(top["by_self"], "self"), self_and_total(stacks)[0])
        tree = report("tree", path, "--min-percent", 0, "--by", "none")["tree"]
        self.assertEqual(+Counter(paths(tree, "self")), stacks)
        samples = report("samples", path)
        self.assertEqual(samples["managed"]["samples"] + samples["external"]["samples"], sum(stacks.values()))
        microseconds = sum(folded(path, "-p", "cpu", "--weight", "time").values())
        threads = report("threads", path, "-n", 10000)["threads"]
        self.assertAlmostEqual(sum(thread["cpu_ms"] for thread in threads), microseconds / 1000, delta=1)

    def test_finds_the_hot_managed_method(self):
        path = corpus("net.4.5.2.x64.etl.zip")
        hottest = report("top", path)["by_self"][0]
        self.assertEqual(hottest["name"], "System.DateTime.GetDatePart")
        self.assertEqual(report("samples", path)["managed"]["by_leaf"][0]["weight"], hottest["self"])


def ranking(text):
    """The rows of topN, as name: (inclusive, exclusive)."""
    rows = re.findall(r"^\d+\. +(.+?) +([\d.]+)% +([\d.]+)% *$", text, re.MULTILINE)
    return {name: (float(inclusive), float(exclusive)) for name, inclusive, exclusive in rows}


def layout(text):
    """The text with every figure blanked but for its first column."""
    return re.sub(r"[\d.]+%", lambda figure: "#".ljust(len(figure[0])), text)


class TopN(Case):
    def both(self, *args):
        program, path = need_dotnet("dotnet-trace"), self.tmp / "cpu.nettrace"
        subprocess.run([need("zstd"), "-dq", trace("cpu"), "-o", path], check=True)
        theirs = subprocess.run([program, "report", path, "topN", *args], capture_output=True, text=True, check=True,
                                timeout=HANG_SECONDS)
        return run("report", path, "topN", *args).stdout, theirs.stdout

    def test_ranks_and_lays_out_as_dotnet_trace(self):
        # Below the fourth row, functions have a sample or two each, and their order is noise.
        ours, theirs = self.both("-n", "4", "-v")
        self.assertEqual(layout(ours), layout(theirs))
        self.assertEqual(len(ranking(ours)), 4)
        for name, figures in ranking(theirs).items():
            self.assertAlmostEqual(ranking(ours)[name][1], figures[1], delta=0.2)

    def test_inclusive_shares_are_those_of_dotnet_trace(self):
        ours, theirs = self.both("--inclusive", "--number", "12")
        self.assertEqual(ours.splitlines()[0], theirs.splitlines()[0])
        functions = {name: figures for name, figures in ranking(theirs).items() if "." in name}
        self.assertEqual(len(functions), 10)
        for name, figures in functions.items():
            self.assertAlmostEqual(ranking(ours)[name][0], figures[0], delta=0.2)

    def test_has_five_rows_of_wall_time_and_hides_no_name(self):
        path = self.sampled(*["A.Queue.ProcessOrder"] * 3, *[SLEEP] * 2, *(f"A.B.F{i}" for i in range(5)))
        rows = ranking(run("report", path, "topN").stdout)
        self.assertEqual(len(rows), 5)
        self.assertEqual(list(rows.items())[:2], [("Queue.ProcessOrder()", (30, 30)), ("Thread.Sleep()", (20, 20))])

"""Results stay right at sizes where the product saves time or memory, and the caps that remain give a warning."""
import gzip
import json

from builders import clr, etl, managed_heap, universal
from builders.event import pack
from builders.nettrace import Recording, Trace
from support import TestCase, folded, info, run
from test_request_tracking import STOP, activity, start


def answer(*args, stdin):
    return json.loads(run(args[0], "-", "--json", *args[1:], stdin=stdin).stdout)


def short_stacks(profile, *args, stdin):
    return folded("-", "-p", profile, "--names", "short", *args, stdin=stdin)


def by_route(recording, profile):
    stacks = short_stacks(profile, "--by", "request", stdin=recording.bytes())
    return {stack.removeprefix("[request] GET "): weight for stack, weight in stacks.items()}


class DeepTrees(TestCase):
    def tree(self, depth):
        return run("tree", self.write("deep.folded", b";".join([b"f"] * depth) + b" 1\n"), "--json").stdout

    def test_json_grows_in_step_with_the_depth(self):
        small, middle, large = (len(self.tree(depth)) for depth in (1000, 2000, 3000))
        self.assertEqual(large - middle, middle - small)
        self.assertLess(middle - small, 100 * 1000)

    def test_a_node_that_is_too_deep_to_indent_keeps_its_keys(self):
        node = {"children": json.loads(self.tree(200))["tree"]}
        for depth in range(1, 201):
            [node] = node["children"]
            self.assertEqual({**node, "children": None},
                             {"name": "f", "total": 1, "total_percent": 100, "self": depth == 200, "children": None})
        self.assertEqual(node["children"], [])


class Collections(TestCase):
    def test_processes_that_take_turns_get_their_own_figures(self):
        trace, pids = Trace(version=6), range(100, 130)
        for number in (1, 2):
            for pid in pids:
                ms = 10_000 * number + 40 * pid
                trace.play(clr.collection(ms, number, reason=clr.INDUCED, length=pid - 95, tid=pid, heaps=number),
                           pid=pid)
        report = answer("gc", stdin=trace.bytes())
        expected = [(pid, 2 * (pid - 95)) for pid in pids]
        self.assertEqual([(row["pid"], row["pause_ms"]) for row in report["processes"]], expected)
        self.assertEqual([(row["pid"], row["pause_ms"]) for row in report["findings"] if row["kind"] == "induced"],
                         expected)
        self.assertEqual([[change["to"] for change in row["heap_count_changes"]] for row in report["processes"]],
                         [[2]] * len(pids))

    def share(self, *script, options=()):
        """The collector's share of process 1, which like process 2 has a kernel sample every millisecond."""
        samples = [(ms, universal.cpu(10**6), {"pid": pid, "tid": pid, "stack": [0x1000]})
                   for ms in range(1, 101) for pid in (1, 2)]
        report = answer("gc", *options, stdin=Trace(version=6).play([*samples, *script], pid=1).bytes())
        return {row["pid"]: row["percent"] for row in report["findings"] if row["kind"] == "collector-cpu"}

    def test_a_kernel_sample_counts_for_the_collector_with_the_part_that_fell_in_a_pause(self):
        self.assertEqual(self.share(*clr.collection(20.25, 1, length=10.5), *clr.collection(50, 2, length=20)),
                         {1: 30.5})

    def test_a_chosen_thread_keeps_its_share(self):
        self.assertEqual(self.share(*clr.collection(50, 1, length=30), options=("--thread", "1")), {1: 30})

    def test_the_share_is_the_same_if_the_log_gives_its_interval_last(self):
        for step in 0.125, 8:
            script = [(step * index, etl.sample(etl.TID, 0x1000)) for index in range(8, 108)]
            script += [entry[:2] for entry in clr.collection(step * 40, 1, length=step * 30)]
            script.append((900, etl.interval(step, old_ms=step)))
            log = etl.Log().add(0, etl.process(etl.PID, "a.exe"), etl.thread(etl.PID, etl.TID))
            log.play(sorted(script, key=lambda entry: entry[0]))
            findings = answer("gc", stdin=log.bytes())["findings"]
            self.assertEqual([row["percent"] for row in findings if row["kind"] == "collector-cpu"], [30])

    def test_a_suspension_without_a_collection_is_no_pause(self):
        self.assertEqual(self.share(*clr.pause(5, 6, 45), *clr.collection(50, 1, length=20)), {1: 20})


class Survivors(TestCase):
    def allocations(self):
        return Recording().play([(1, clr.allocation_tick(100, address=0x10000 + 32 * index)) for index in range(5000)],
                                stack="A.Make")

    def test_info_lists_live_although_it_does_not_follow_the_one_survivor(self):
        survived = clr.Event(clr.RUNTIME, 21, 0, (pack("II", 0, 1), clr.INSTANCE, 0x10000 + 32 * 4999, pack("Q", 32)))
        data = self.allocations().play([*clr.collection(10, 1), (15, survived)]).bytes()
        self.assertEqual(short_stacks("live", stdin=data), {"A.Make;[type] T": 100})
        self.assertIn("live", info("-", stdin=data)["profiles"])

    def test_info_does_not_list_live_where_collections_do_not_say_what_survived(self):
        self.assertNotIn("live", info("-", stdin=self.allocations().play(clr.collection(10, 1)).bytes())["profiles"])


class LateRoutes(TestCase):
    """A request learns its route at its end, and what it began may outlast it and many later requests."""

    def requests(self, recording, ms, *events):
        for index in range(20):
            ids = activity("12")
            recording.add(ms + 2 * index, start("/later"), tid=2, labels=ids)
            recording.add(ms + 2 * index, *events, stack="A.Later", tid=2, labels=ids)
            recording.add(ms + 2 * index + 1, STOP, tid=2, labels=ids)
        return recording

    def first(self, event):
        ids = activity("11")
        recording = Recording().add(1, start("/first"), labels=ids).add(2, event, stack="A.First", labels=ids)
        return recording.add(3, STOP, tid=3, labels=ids)

    def test_a_wait_keeps_its_request(self):
        recording = self.requests(self.first(clr.contention_start()), 10, clr.contention_start(),
                                  clr.contention_stop(10**5)).add(102, clr.contention_stop())
        self.assertEqual(by_route(recording, "contention"), {"/first;A.First": 100_000, "/later;A.Later": 2000})

    def test_an_object_keeps_its_request(self):
        recording = self.requests(self.first(clr.allocation_tick(7)), 10, clr.allocation_tick(100))
        survived = clr.Event(clr.RUNTIME, 21, 0, (pack("II", 0, 1), clr.INSTANCE, 0x5000, pack("Q", 24)))
        recording.add(10**6, clr.gc_start(1, 0), survived, clr.gc_end(1, 0))
        self.assertEqual(by_route(recording, "live"), {"/first;A.First;[type] T": 7, "/later;A.Later;[type] T": 2000})

    def test_a_holder_keeps_its_request(self):
        ids = activity("11")
        recording = Recording().add(1, start("/first"), labels=ids).add(2, clr.contention_start(owner=1), tid=4)
        recording.add(3, clr.sample(), stack="A.First").add(4, STOP, labels=ids)
        self.requests(recording, 10, clr.exception("E")).add(102, clr.contention_stop(), tid=4)
        self.assertEqual(by_route(recording, "lock-holders"), {"/first;A.First": 100_000})


class Convoys(TestCase):
    def test_each_holder_is_charged_for_all_who_wait_behind_it(self):
        """Thread N holds the lock from 10 N to 10 (N + 1) ms. Only every third has a sample."""
        recording, last = Recording(), 600
        for tid in range(2, last + 1):
            recording.add(10, clr.contention_start(owner=1), tid=tid)
        for tid in range(1, last):
            if tid % 3 == 0:
                recording.add(10 * tid + 5, clr.sample(), stack=f"A.Hold{tid}", tid=tid)
            recording.add(10 * tid + 10, clr.contention_stop(), tid=tid + 1)
        expected = {f"A.Hold{tid}": 10_000 * (last - tid) for tid in range(3, last, 3)}
        expected["[unknown holder]"] = sum(10_000 * (last - tid) for tid in range(1, last) if tid % 3)
        self.assertEqual(short_stacks("lock-holders", stdin=recording.bytes()), expected)

    def test_a_queue_that_never_empties_is_charged_as_it_moves(self):
        """Thread N holds the lock from 10 N to 10 (N + 1) ms, and has waited since 28 ms before."""
        first, last = 3, 900
        script = [(10 * tid + 5, clr.sample(), {"tid": tid, "stack": f"A.Hold{tid}"}) for tid in range(first, last)]
        for tid in range(first + 3, last + 1):
            script += [(10 * tid - 28, clr.contention_start(owner=tid - 3), {"tid": tid}),
                       (10 * tid, clr.contention_stop(), {"tid": tid})]
        recording = Recording().play(sorted(script, key=lambda entry: entry[0])).bytes()
        holders = short_stacks("lock-holders", stdin=recording)
        self.assertEqual(sum(holders.values()), 28_000 * (last - first - 2))
        self.assertEqual({holders[f"A.Hold{tid}"] for tid in range(first + 3, last - 2)}, {28_000})

    def test_a_wait_that_starts_among_turns_without_samples_gets_only_its_own_time(self):
        script = [(0, clr.contention_start(owner=9), {"tid": tid}) for tid in (1, 2, 3, 4)]
        script += [(10 * tid, clr.contention_stop(), {"tid": tid}) for tid in (1, 2, 3, 4)]
        script += [(25, clr.contention_start(owner=2), {"tid": 5}), (35, clr.sample(), {"tid": 3, "stack": "A.Hold"}),
                   (50, clr.contention_stop(), {"tid": 5})]
        self.assertEqual(short_stacks("lock-holders", stdin=Recording().play(script).bytes()),
                         {"A.Hold": 20_000, "[unknown holder]": 105_000})

    def queue(self, waiters, holders, samples):
        """Thread 1 is sampled each 10 ms, in one function after the other. Waiter N starts after sample N."""
        script = [(10 * index + 3, clr.contention_start(owner=1), {"tid": 2 + index, "stack": "A.Wait"})
                  for index in range(waiters)]
        script += [(10 * index, clr.sample(), {"tid": 1, "stack": f"A.Hold{index % holders}"})
                   for index in range(samples)]
        script += [(10 * samples, clr.contention_stop(), {"tid": 2 + index}) for index in range(waiters)]
        return Recording().play(sorted(script, key=lambda entry: entry[0])).bytes()

    def paired(self, recording):
        done = run("top", "-", "-p", "contention", "--json", "-n", "9999", "--names", "short", stdin=recording)
        return {row["holder"]: row["weight"] for row in json.loads(done.stdout)["by_holder"]}, done.stderr

    def test_long_waits_are_paired_with_the_holders_that_they_are_charged_to(self):
        for holders in (1, 7, 150, 300):
            with self.subTest(holders=holders):
                recording = self.queue(waiters=280, holders=holders, samples=300)
                self.assertEqual(self.paired(recording), (short_stacks("lock-holders", stdin=recording), ""))

    def test_few_holders_are_paired_with_any_number_of_long_waits(self):
        recording = self.queue(waiters=3100, holders=5, samples=3200)
        self.assertEqual(self.paired(recording), (short_stacks("lock-holders", stdin=recording), ""))

    def test_past_the_limit_on_pairs_a_wait_keeps_its_time_under_one_holder(self):
        recording = self.queue(waiters=3100, holders=3200, samples=3200)
        holders, warning = self.paired(recording)
        self.assertIn("long waits are each shown under one holder", warning)
        self.assertEqual(sum(holders.values()), sum(short_stacks("lock-holders", stdin=recording).values()))

    def hoard(self, locks, samples):
        """Thread 1 holds every lock, each with one waiter, and takes turns in two functions for 10 ms each."""
        waiters = range(2, locks + 2)
        script = [(0, clr.contention_start(lock=tid, owner=1), {"tid": tid}) for tid in waiters]
        script += [(10 * index, clr.sample(), {"tid": 1, "stack": f"A.Hold{index % 2}"}) for index in range(samples)]
        script += [(10 * samples, clr.contention_stop(), {"tid": tid}) for tid in waiters]
        return Recording().play(script).bytes()

    def test_a_sample_counts_for_every_lock_that_its_thread_holds(self):
        self.assertEqual(short_stacks("lock-holders", stdin=self.hoard(locks=100, samples=100)),
                         {"A.Hold0": 50_000_000, "A.Hold1": 50_000_000})

    def test_past_the_limit_on_held_locks_the_waits_keep_their_time(self):
        done = run("top", "-", "-p", "lock-holders", "--json", stdin=self.hoard(locks=1100, samples=1000))
        self.assertIn("samples count for only 8 locks each", done.stderr)
        self.assertEqual(json.loads(done.stdout)["total"], 1100 * 1000 * 10_000)


class Caps(TestCase):
    def chain(self, types):
        links = [(f"T{index}", 8, [index + 1]) for index in range(1, types)]
        nodes = [("[root]", 0, [1]), *links, (f"T{types}", 8, [])]
        return run("convert", self.write("chain.gcdump", managed_heap.gcdump(nodes)), "-p", "retained", "-f", "folded",
                   "-o", "-")

    def test_retained_warns_where_it_cuts_a_path(self):
        self.assertEqual(self.chain(500).stderr, "")
        cut = self.chain(510)
        self.assertIn("more than 500 types", cut.stderr)
        self.assertIn(";T500 88\n", cut.stdout)

    def test_suspensions_warns_where_too_many_are_under_way(self):
        for threads in (64, 65):
            script = [entry for tid in range(1, threads + 1) for entry in clr.pause(tid, 100, 101, tid=tid)]
            done = run("suspensions", "-", stdin=Trace().play(script).bytes())
            self.assertEqual("more than 64 suspensions" in done.stderr, threads > 64)

    def test_a_sample_keeps_any_number_of_labels(self):
        labels = [f"--label=key{index:02}=value" for index in range(70)]
        path = self.write("app.nettrace", Recording().samples("A.Work").bytes())
        run("batch", path, "-p", "wall", *labels, "-o", self.tmp / "out")
        profile = gzip.decompress((self.tmp / "out/app.nettrace.wall.pb.gz").read_bytes())
        message = run("top", self.write("app.pb", profile)).stderr
        self.assertIn("only the first 64 labels", message, "the reader meets more than 64, so all were written")

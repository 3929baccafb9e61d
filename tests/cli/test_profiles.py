"""What each profile counts, and the options that choose and shape its samples."""
import support
from builders import clr
from builders.event import Event
from builders.nettrace import Recording
from support import folded, info, run

THREADING = "System.Private.CoreLib!System.Threading."
SAMPLING_BYTES = 100 * 1024  # AllocationSampled picks one byte in this many, on average.


class Case(support.TestCase):
    def save(self, trace):
        return self.write("t.nettrace", trace.bytes())

    def stacks(self, trace, profile, *args):
        return folded(self.save(trace), "-p", profile, "--names", "short", *args)

    def messages(self, trace, *args, status=0):
        return run("convert", self.save(trace), "-f", "folded", "-o", "-", *args, status=status).stderr


class Cpu(Case):
    def test_a_long_native_call_is_left_out_with_its_time(self):
        trace = Recording().samples(*["App.Work"] * 100).samples(*["App.Native"] * 300, managed=False)
        self.assertEqual(self.stacks(trace, "cpu"), {"App.Work": 100})
        self.assertEqual(self.stacks(trace, "wall"), {"App.Work": 100, "App.Native": 300})
        self.assertIn("leaves out 300 ms", self.messages(trace, "-p", "cpu"))

    def test_a_leaf_that_waits_is_dropped_from_cpu_but_not_from_wall(self):
        waits = [THREADING + name for name in ("Thread.Sleep", "WaitHandle.WaitOneNoCheck", "Monitor.Wait",
                                               "LowLevelLifoSemaphore.WaitForSignal")]
        waits.append("System.Net.Sockets!Interop+Sys.WaitForSocketEvents")
        trace = Recording().samples("App.Main", *[["App.Main", wait] for wait in waits])
        self.assertEqual(self.stacks(trace, "cpu"), {"App.Main": 1})
        self.assertEqual(len(self.stacks(trace, "wall")), 6)

    def test_work_below_a_wait_or_with_a_like_name_is_kept(self):
        trace = Recording().samples(THREADING + "Monitor.Wait;App.Callback", "App.Thread.Sleep", "App.Game.PollGC")
        self.assertEqual(self.stacks(trace, "cpu"),
                         {"System.Threading.Monitor.Wait;App.Callback": 1, "App.Thread.Sleep": 1, "App.Game.PollGC": 1})

    def test_the_gc_poll_is_charged_to_its_caller(self):
        poll, worker = THREADING + "Thread.PollGC", THREADING + "Thread.<PollGC>g__PollGCWorker|"
        trace = Recording().samples("App.Loop", f"App.Loop;{poll}", f"App.Loop;{worker}67_0",
                                    f"App.Loop;{poll};{worker}123_0")
        self.assertEqual(self.stacks(trace, "cpu"), {"App.Loop": 4})
        self.assertEqual(support.weight_under(self.stacks(trace, "wall"), "PollGC"), 3)

    def test_a_poll_without_a_caller_is_not_lost(self):
        trace = Recording().samples("App.Loop", THREADING + "Thread.PollGC")
        self.assertEqual(sum(self.stacks(trace, "cpu").values()), 2)

    def test_a_wait_that_polls_is_still_a_wait(self):
        trace = Recording().samples("App.Loop", f"App.Main;{THREADING}Thread.Sleep;{THREADING}Thread.PollGC")
        self.assertEqual(self.stacks(trace, "cpu"), {"App.Loop": 1})


class TimeWeights(Case):
    @staticmethod
    def rounds(times, threads):
        """`threads` gives the {thread: stack} of the round at a time. One round's samples are microseconds apart."""
        trace = Recording()
        for ms in times:
            for tid, stack in threads(ms).items():
                trace.add(ms + tid / 500, clr.sample(), stack=stack, tid=tid, capture=99)
        return trace

    def test_a_sample_weighs_the_gap_between_rounds(self):
        trace = self.rounds(range(0, 400, 4), lambda ms: {1: "App.A", 2: "App.B", 3: "App.B"})
        for profile in ("wall", "cpu"):
            stacks = self.stacks(trace, profile, "--weight", "time")
            self.assertAlmostEqual(stacks["App.A"], 400_000, delta=4000)
            self.assertAlmostEqual(stacks["App.B"], 800_000, delta=8000)
        self.assertEqual(self.stacks(trace, "wall"), {"App.A": 100, "App.B": 200})

    def test_slow_rounds_weigh_more_than_quick_ones(self):
        trace = self.rounds([*range(0, 200, 2), *range(200, 800, 6)],
                            lambda ms: {1: "App.Quick" if ms < 200 else "App.Slow"})
        stacks = self.stacks(trace, "wall", "--weight", "time")
        self.assertAlmostEqual(stacks["App.Quick"], 200_000, delta=6000)
        self.assertAlmostEqual(stacks["App.Slow"], 600_000, delta=6000)

    def test_a_thread_gains_no_time_while_it_gives_no_samples(self):
        trace = self.rounds(range(0, 400, 4),
                            lambda ms: {1: "App.Always", **({} if 40 <= ms < 360 else {2: "App.Sometimes"})})
        self.assertAlmostEqual(self.stacks(trace, "wall", "--weight", "time")["App.Sometimes"], 80_000, delta=4000)

    def test_a_filter_does_not_change_the_weights(self):
        trace = self.rounds(range(0, 400, 4), lambda ms: {1: "App.Always", **({} if ms % 40 else {2: "App.Rare"})})
        self.assertEqual(self.stacks(trace, "wall", "--weight", "time", "--thread", "2"),
                         {"App.Rare": self.stacks(trace, "wall", "--weight", "time")["App.Rare"]})


class Alloc(Case):
    SOURCES = {
        "ticks": [clr.allocation_tick(100_000, "Tick")],
        "random": [clr.allocation_sampled(24, "Random")],
        "objects": [clr.bulk_type({0x90: "Object"}), clr.sampled_object(0x90, 10, 240)],
    }

    def mixed(self, *sources):
        return Recording().add(1, *[event for source in sources for event in self.SOURCES[source]], stack="App.New")

    def test_ticks_of_every_version_add_their_amounts(self):
        for pointer_size in (4, 8):
            trace = Recording(pointer_size=pointer_size)
            for version in range(5):
                trace.add(version, clr.allocation_tick(10**version, "T", version=version), stack="App.New")
            trace.add(6, clr.allocation_tick(5 << 32, "Huge", clr.LARGE))
            stacks = self.stacks(trace, "alloc")
            self.assertEqual(stacks["App.New;[type] T"], 11100)
            self.assertEqual(stacks["[no stack];[type] Huge"], 5 << 32)
            self.assertEqual(support.weight_under(stacks, "App.New"), 11111)

    def test_a_random_sample_stands_for_the_bytes_that_were_not_picked(self):
        for pointer_size in (4, 8):
            trace = Recording(pointer_size=pointer_size)
            trace.add(1, clr.allocation_sampled(24, "Tiny"), clr.allocation_sampled(50_000_000, "Vast"), stack="A.New")
            stacks = self.stacks(trace, "alloc")
            self.assertAlmostEqual(stacks["A.New;[type] Tiny"], SAMPLING_BYTES, delta=100)
            self.assertAlmostEqual(stacks["A.New;[type] Vast"], 50_000_000, delta=SAMPLING_BYTES)
            counts = self.stacks(trace, "alloc", "--weight", "count")
            self.assertAlmostEqual(counts["A.New;[type] Tiny"], SAMPLING_BYTES / 24, delta=5)
            self.assertEqual(counts["A.New;[type] Vast"], 1)

    def test_fractions_of_objects_add_up(self):
        trace = Recording().play([(ms, clr.allocation_tick(140_000, size=100_000)) for ms in range(1000)])
        self.assertAlmostEqual(self.stacks(trace, "alloc", "--weight", "count").total(), 1400, delta=50)

    def test_sampled_objects_are_named_by_type_events_before_or_after_them(self):
        for pointer_size in (4, 8):
            trace = Recording(pointer_size=pointer_size)
            trace.add(1, clr.bulk_type({0x80: ("List`1[Early]", 0, (0x90,)), 0x90: "Early"}))
            trace.add(2, clr.sampled_object(0x90, 10, 240), clr.sampled_object(0x90, 1, 24, high=False),
                      clr.sampled_object(0xA0, 3, 96), stack="App.New")
            trace.add(3, clr.bulk_type({0xA0: "Late"}))
            self.assertEqual(self.stacks(trace, "alloc"), {"App.New;[type] Early": 264, "App.New;[type] Late": 96})
            self.assertEqual(self.stacks(trace, "alloc", "--weight", "count"),
                             {"App.New;[type] Early": 11, "App.New;[type] Late": 3})

    def test_an_object_of_an_unknown_type_is_kept(self):
        trace = Recording().add(1, clr.sampled_object(0x90, 1, 24), stack="App.New")
        self.assertEqual(support.weight_under(self.stacks(trace, "alloc"), "App.New;[type] "), 24)

    def test_one_source_is_counted_random_samples_first_then_ticks(self):
        for sources, winner in ((("objects", "random", "ticks"), "random"), (("ticks", "objects"), "ticks"),
                                (("objects", "random"), "random")):
            self.assertEqual(self.stacks(self.mixed(*sources), "alloc"), self.stacks(self.mixed(winner), "alloc"))

    def test_the_source_can_be_chosen(self):
        for source in self.SOURCES:
            self.assertEqual(self.stacks(self.mixed(*self.SOURCES), "alloc", "--alloc-source", source),
                             self.stacks(self.mixed(source), "alloc"))

    def test_an_absent_or_mistyped_source_is_an_error(self):
        self.assertIn("alloc", self.messages(self.mixed("ticks"), "-p", "alloc", "--alloc-source", "random", status=1))
        self.assertIn("objects", self.messages(self.mixed("ticks"), "--alloc-source", "tics", status=2))

    def test_an_absent_source_names_those_that_the_trace_has(self):
        message = run("top", support.trace("gc"), "-p", "alloc", "--alloc-source", "objects", status=1).stderr
        self.assertIn("has no alloc profile from the source 'objects', only from: ticks.", message)
        message = self.messages(self.mixed("ticks", "objects"), "--alloc-source", "random", status=1)
        self.assertIn("only from: ticks, objects.", message)

    def test_a_missing_profile_lists_live_where_info_does(self):
        for name, has_live in (("names", False), ("drip", True), ("leak", True), ("gc", False), ("cpu", False)):
            with self.subTest(name):
                message = run("top", support.trace(name), "-p", "retained", status=1).stderr
                listed = message.split("it has: ")[1].split(". To record")[0].split(", ")
                profiles = [entry for entry in listed if not entry.startswith("collections")]
                self.assertEqual(profiles, info(support.trace(name))["profiles"])
                self.assertEqual("live" in profiles, has_live)

    def test_large_keeps_the_large_object_heap(self):
        for event in (clr.allocation_tick, clr.allocation_sampled):
            trace = Recording().add(1, event(90_000, "Small", clr.SMALL), event(90_000, "Large", clr.LARGE),
                                    event(90_000, "Pinned", clr.PINNED), stack="App.New")
            self.assertEqual(list(self.stacks(trace, "alloc", "--large")), ["App.New;[type] Large"])

    def test_large_goes_by_size_for_sampled_objects(self):
        trace = Recording().add(1, clr.bulk_type({0x90: "Many", 0xA0: "Large"}), clr.sampled_object(0x90, 9000, 216000),
                                clr.sampled_object(0xA0, 1, 100_000), stack="App.New")
        self.assertEqual(self.stacks(trace, "alloc", "--large"), {"App.New;[type] Large": 100_000})


class Waiting(Case):
    def test_contention_pairs_by_thread_in_every_version(self):
        for version, pointer_size in ((0, 8), (1, 8), (2, 8), (2, 4)):
            trace = Recording(pointer_size=pointer_size)
            for begin, end, tid, stack in ((1, 4, 1, "App.A"), (2, 9, 2, "App.B"), (5, 5.5, 1, "App.A")):
                trace.add(begin, clr.contention_start(version), stack=stack, tid=tid)
                trace.add(end, clr.contention_stop((end - begin) * 1e6 if version else None), tid=tid)
            self.assertEqual(self.stacks(trace, "contention"), {"App.A": 3500, "App.B": 7000})
            self.assertEqual(self.stacks(trace, "contention", "--weight", "count"), {"App.A": 2, "App.B": 1})

    def test_a_lost_stop_does_not_stretch_the_next_wait(self):
        trace = Recording().add(1, clr.contention_start(), stack="App.Lost")
        trace.add(500, clr.contention_start(), stack="App.Whole").add(502, clr.contention_stop())
        trace.add(900, clr.contention_stop())
        self.assertEqual(+self.stacks(trace, "contention"), {"App.Whole": 2000})

    def test_a_wait_that_never_ends_is_counted(self):
        trace = Recording().add(1, clr.contention_start(), stack="App.Stuck")
        self.assertEqual(self.stacks(trace, "contention", "--weight", "count"), {"App.Stuck": 1})

    def test_an_impossible_duration_gives_no_impossible_weight(self):
        for nanoseconds in (float("nan"), float("inf"), -5e6):
            trace = Recording().add(1, clr.contention_start(), stack="App.A").add(3, clr.contention_stop(nanoseconds))
            self.assertIn(sum(self.stacks(trace, "contention").values()), (0, 2000))

    def test_waits_and_contention_are_apart_even_when_nested(self):
        trace = Recording().add(1, clr.contention_start(), stack="App.Lock")
        trace.add(2, clr.wait_start(), stack="App.Lock;App.Block").add(3, clr.wait_start(), stack="App.Result", tid=2)
        trace.add(6, clr.wait_stop()).add(7, clr.contention_stop(6e6)).add(13, clr.wait_stop(), tid=2)
        self.assertEqual(self.stacks(trace, "waits"), {"App.Lock;App.Block": 4000, "App.Result": 10000})
        self.assertEqual(self.stacks(trace, "waits", "--weight", "count"), {"App.Lock;App.Block": 1, "App.Result": 1})
        self.assertEqual(self.stacks(trace, "contention"), {"App.Lock": 6000})


class Counted(Case):
    def test_exceptions_are_counted_by_stack_and_type(self):
        trace = Recording().add(1, clr.exception("A", "one"), clr.exception("A", "two"), clr.exception("B"),
                                stack="App.Fail").add(2, clr.exception("A"))
        self.assertEqual(self.stacks(trace, "exceptions"),
                         {"App.Fail;[type] A": 2, "App.Fail;[type] B": 1, "[no stack];[type] A": 1})

    def test_an_induced_collection_charges_its_pause_to_the_stack_that_asked(self):
        trace = Recording().play([
            (11.5, clr.gc_triggered(clr.INDUCED), {"stack": "App.Tidy"}),
            *clr.collection(10, 1, 2, clr.INDUCED, length=10),
            (31.5, clr.gc_triggered(clr.ALLOC_SMALL), {"stack": "App.New"}),
            *clr.collection(30, 2, length=7),
            # A server collection runs on a thread of its own, after the request.
            (49, clr.gc_triggered(clr.INDUCED_NOT_FORCED), {"stack": "App.Hint", "tid": 2}),
            *clr.collection(50, 3, 1, clr.INDUCED_NOT_FORCED, length=5, tid=8)])
        self.assertEqual(self.stacks(trace, "gc-induced"), {"App.Tidy": 10000, "App.Hint": 5000})

    def test_any_event_can_be_a_profile(self):
        paid = Event("Shop-Checkout", 1, name="Paid")
        trace = Recording().add(1, paid, paid, paid.but(id=2, name="PaidLate"), paid.but(provider="Bank"),
                                stack="App.Pay").add(2, paid.but(version=1))
        for name in ("event:Shop-Checkout/Paid", "EVENT:shop-checkout/paid"):
            self.assertEqual(self.stacks(trace, name), {"App.Pay": 2, "[no stack]": 1})
        self.assertIn("Shop-Checkout/Refund", self.messages(trace, "-p", "event:Shop-Checkout/Refund", status=1))


class Choice(Case):
    def test_the_default_is_the_first_profile_that_the_trace_has_much_of(self):
        kinds = [("cpu", [clr.sample()]), ("alloc", [clr.allocation_tick(10**7)]),
                 ("contention", [clr.contention_start(), clr.contention_stop(2e8)]),
                 ("waits", [clr.wait_start(), clr.wait_stop()]), ("exceptions", 20 * [clr.exception("E")]),
                 ("wall", [clr.sample(managed=False)])]
        for first, (name, _) in enumerate(kinds):
            trace = Recording()
            for ms, (kind, event) in enumerate((kind, event) for kind, events in kinds[first:] for event in events):
                stack = f"App.wall;{THREADING}Thread.Sleep" if kind == "wall" else f"App.{kind}"
                trace.add(200 * ms, event, stack=stack)
            path = self.save(trace)
            self.assertEqual([stack.split(";")[0] for stack in folded(path)], [f"App!App.{name}()"])
            self.assertEqual(set(info(path)["profiles"]) & set(dict(kinds)), set(dict(kinds[first:])))

    def test_stray_events_do_not_choose_the_default(self):
        for name, kind in (("leak-dump", "heap"), ("aot-dump", "heap"), ("waits", "waits"), ("gc", "alloc"),
                           ("linux-locks", "contention"), ("locks", "contention"), ("alloc-random", "alloc")):
            with self.subTest(name):
                self.assertEqual(run("top", support.trace(name)).stdout.partition(":")[0], kind)

    def test_of_several_slight_profiles_the_default_is_the_least_slight(self):
        trace = Recording().add(1, clr.allocation_tick(100_000), clr.contention_start(), clr.contention_stop(1e4))
        path = self.save(trace.add(2, *5 * [clr.exception("E")]))
        self.assertEqual(run("top", path).stdout.partition(":")[0], "exceptions")

    def test_a_missing_profile_lists_those_there_are_and_how_to_record_it(self):
        message = self.messages(Recording().add(1, clr.exception("E")), "-p", "alloc", status=1)
        self.assertIn("exceptions", message)
        self.assertIn("tracemill record PID", message)


class Shaping(Case):
    def setUp(self):
        super().setUp()
        self.trace = Recording().add(0, clr.process_info("/app/Shop"))
        for ms, tid, stack in ((1000, 1, "App.A"), (2000, 2, "App.B"), (3000, 3, "App.C"), (150_000, 1, "App.D")):
            self.trace.add(ms, clr.sample(), stack=stack, tid=tid, capture=99)

    def test_filters_choose_samples_and_keep_their_names(self):
        for args, kept in {
            "--thread 1": "AD", "--thread 2 --thread 3": "BC", "--process Shop": "ABCD", "--process 1000": "ABCD",
            "--from 1500ms": "BCD", "--to 1.5s": "A", "--from 2m": "D", "--from 1.5s --to 2m --thread 3": "C",
            "--from 2024-03-05T06:07:10.5Z": "CD", "--to 2024-03-05T08:07:10.5+02:00": "AB",
        }.items():
            with self.subTest(args):
                self.assertEqual(self.stacks(self.trace, "wall", *args.split()), {f"App.{name}": 1 for name in kept})

    def test_a_filter_that_leaves_nothing_lists_what_there_is(self):
        self.assertRegex(self.messages(self.trace, "--process", "w3wp", status=1), r"Shop")
        self.assertRegex(self.messages(self.trace, "--thread", "77", status=1), r"(?s)\b2\b.*\b3\b|\b3\b.*\b2\b")
        self.assertRegex(self.messages(self.trace, "--from", "10m", status=1), r"150|2\.5|2m")

    def test_a_time_that_makes_no_sense_is_wrong_usage(self):
        for value in ("soon", "1.5x", "", "nans", "2024-13-05T00:00:00Z"):
            self.assertIn("--from", self.messages(self.trace, "--from", value, status=2))

    def test_by_puts_the_process_and_the_thread_at_the_root(self):
        process, thread = "[process] Shop (1000);", "[thread] thread (2);"
        for by, root in {"none": "", "process": process, "thread": thread, "process,thread": process + thread}.items():
            self.assertEqual(self.stacks(self.trace, "wall", "--by", by, "--thread", "2"), {root + "App.B": 1})

    def test_short_names_join_overloads_and_modules(self):
        trace = Recording()
        trace.samples(*[[trace.program.address("N.T+Inner.M", module, signature)] for module, signature in (
            ("App", "void  (int32)"), ("App", "instance int64  (bool,float64[])"), ("Lib", "void  ()"))])
        self.assertEqual(folded(self.save(trace)), {
            "App!N.T+Inner.M(int32)": 1, "App!N.T+Inner.M(bool,float64[])": 1, "Lib!N.T+Inner.M()": 1})
        self.assertEqual(self.stacks(trace, "cpu"), {"N.T+Inner.M": 3})

    def test_addresses_tell_unnamed_frames_apart(self):
        trace = Recording().samples(["App.Main", 0x1234], ["App.Main", 0x5678])
        self.assertEqual(self.stacks(trace, "wall"), {"App.Main;?": 2})
        self.assertEqual(self.stacks(trace, "cpu"), {"App.Main;[native code]": 2})
        first, second = sorted(self.stacks(trace, "cpu", "--addresses"))
        self.assertRegex(first, r"^App\.Main;.*0x0*1234$")
        self.assertRegex(second, r"^App\.Main;.*0x0*5678$")

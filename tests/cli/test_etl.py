"""Windows ETL traces, on files built byte by byte."""
import gzip
import itertools
import uuid

import support
from builders import clr, etl
from builders.etl import AT_END, END, PID, START, TID, Log, Recording
from builders.event import Event, pack, utf16
from support import folded, gc_rows, info, run

BUSY = {"App.Main;App.Parse": 2, "App.Main;ntdll!?;ntoskrnl!?": 1}


def busy(*layout, **options):
    log = Recording(*layout, **options)
    log.sample(10, "App.Main;App.Parse").sample(20, "App.Main;App.Parse", cpu=1)
    return log.sample(30, ["App.Main", log.native, log.kernel]).rundown()


def two_processes():
    log = Recording().add(0, etl.process(200, "db.exe", "db.exe -x"), etl.thread(200, 201), etl.interval(2))
    for ms in (10, 12, 14):
        log.sample(ms, "App.Main").sample(ms, [log.kernel], pid=0, tid=0, cpu=1)
    return log.sample(16, [log.kernel], pid=200, tid=201).rundown()


class Case(support.TestCase):
    def save(self, log):
        return self.write("t.etl", log if isinstance(log, bytes) else log.bytes())

    def stacks(self, log, *args, profile="cpu"):
        return folded(self.save(log), "-p", profile, "--names", "short", *args)


class Container(Case):
    def test_pointer_sizes_and_compression_give_one_profile(self):
        for size, compressed, wide in itertools.product((4, 8), (False, True), (False, True)):
            with self.subTest(size=size, compressed=compressed, wide=wide):
                log = busy(size, compressed, wide_processors=wide)
                self.assertEqual(self.stacks(log), BUSY)
                facts = info(self.save(log))
                self.assertEqual((facts["format"], facts["pointer_size"], facts["truncated"]), ("etl", size, False))

    def test_compressed_matches_of_every_length(self):
        lines = {pid: "x" + chr(0x4141) * length for pid, length in enumerate((3, 6, 12, 14, 139, 142, 2000), 300)}
        log = Log(compressed=True).add(1, *[etl.process(pid, "a.exe", line) for pid, line in lines.items()])
        found = {row["pid"]: row["command_line"] for row in info(self.save(log))["processes"]}
        self.assertEqual({pid: found.get(pid) for pid in lines}, lines)

    def test_every_header_kind(self):
        for size in (4, 8):
            log = Recording(size).add(1, pack("HBB", 20, 0, 0x90) + bytes(16))
            log.add(1, etl.process(200, "db.exe", version=3)._replace(header="compact"), etl.thread(200, 201))
            for base, header in ((0x500000, "classic"), (0x600000, "instance")):
                parts = etl.image(200, base, f"C:\\{header}.dll").parts
                log.add(2, etl.Classic(etl.IMAGE_GUID, 10, 2, parts, header), pid=200)
            log.add(3, etl.sample(201, 0x500010)._replace(counters=(7, 8))).add(4, etl.sample(201, 0x600010))
            with self.subTest(size=size):
                self.assertEqual(self.stacks(log, "--by", "process"),
                                 {"[process] db (200);classic!?": 1, "[process] db (200);instance!?": 1})

    def test_every_clock_gives_the_same_times(self):
        for clock in (etl.COUNTER, etl.SYSTEM_TIME, etl.CYCLES):
            with self.subTest(clock=clock):
                log = busy(clock=clock, frequency=3_579_545)
                facts = info(self.save(log))
                self.assertAlmostEqual(facts["duration_ms"], 1000, delta=0.01)
                self.assertTrue(facts["start_utc"].startswith("2020-01-01T00:00:00"), facts["start_utc"])
                self.assertEqual(self.stacks(log, "--from", "15ms", "--to", "25ms"), {"App.Main;App.Parse": 1})

    def test_a_quiet_processors_late_buffer_is_merged_by_time(self):
        log = Recording(buffer_records=4)
        log.add(5, clr.contention_start(), stack="App.Lock", cpu=1).add(8, clr.contention_stop())
        for second in range(1, 500):
            log.sample(second * 1000, "App.Main")
        log.rundown(500_000, cpu=2).add(600_000, etl.thread(PID, 102), cpu=1)
        self.assertEqual(self.stacks(log, profile="contention"), {"App.Lock": 3000})

    def test_a_wrapped_circular_log_starts_in_mid_file(self):
        log = Recording(circular=True, buffer_records=1)
        log.add(5, clr.contention_start(), stack="App.Lock").add(8, clr.contention_stop())
        log.sample(10, "App.Main").rundown()
        for wrap in range(len(log.buffers())):
            with self.subTest(wrap=wrap):
                self.assertEqual(self.stacks(log.bytes(wrap)), {"App.Main": 1})
                self.assertEqual(self.stacks(log.bytes(wrap), profile="contention"), {"App.Lock": 3000})

    def test_lost_events_and_buffers_warn_and_fail_strict(self):
        self.assertEqual(info(self.save(busy(events_lost=37)))["events_lost"], 37)
        for loss in ("events_lost", "buffers_lost"):
            with self.subTest(loss):
                path = self.save(busy(**{loss: 37}))
                self.assertRegex(run("convert", path, "-f", "folded", "-o", "-").stderr, "37.*lost|lost.*37")
                run("convert", path, "--strict", "-o", self.tmp / "out.pb.gz", status=1)
                self.assertFalse((self.tmp / "out.pb.gz").exists())

    def test_a_cut_file_gives_its_whole_buffers_and_a_warning(self):
        for compressed in (False, True):
            log = Recording(compressed=compressed, buffer_records=7)
            for ms in range(1, 22):
                log.add(ms, etl.sample(TID, log.native))
            last = len(log.buffers()[-1])
            for kept in (10, 80, last - 1):
                with self.subTest(compressed=compressed, kept=kept):
                    path = self.save(log.bytes()[:kept - last])
                    done = run("convert", path, "-f", "folded", "-o", "-")
                    self.assertEqual(done.stdout, "ntdll!? 14\n")
                    self.assertRegex(done.stderr, r"warning.*byte")
                    self.assertTrue(info(path)["truncated"])
                    run("convert", path, "--strict", status=1)


class Kernel(Case):
    def test_reused_process_and_thread_ids_go_by_time(self):
        log = Recording()
        for ms, pid, name in ((10, 200, "first"), (20, 200, "second"), (30, 300, "third")):
            log.add(ms, etl.process(pid, f"{name}.exe", when=START), etl.thread(pid, 7, when=START),
                    etl.image(pid, 0x400000, f"C:\\{name}.exe", when=START))
            log.add(ms + 1, etl.sample(7, 0x400010), cpu=1)
            log.add(ms + 2, etl.thread(pid, 7, when=END), etl.process(pid, f"{name}.exe", when=END))
        self.assertEqual(self.stacks(log), {"[process] first (200);first!?": 1, "[process] second (200);second!?": 1,
                                            "[process] third (300);third!?": 1})

    def test_threads_and_images_listed_only_at_the_end(self):
        log = Log().add(1, etl.sample(7, 0x400010))
        log.add(60_000, etl.process(200, "late.exe", when=AT_END), etl.thread(200, 7, "pump", when=AT_END),
                etl.image(200, 0x400000, "C:\\late.exe", when=AT_END))
        self.assertEqual(self.stacks(log, "--by", "process,thread", "--process", "late"),
                         {"[process] late (200);[thread] pump (7);late!?": 1})

    def test_thread_names_label_and_filter(self):
        log = Recording().add(1, etl.thread(PID, 102, "reader", START), etl.thread_name(PID, TID, "writer"))
        log.sample(2, "App.Write").sample(3, "App.Read", tid=102).rundown()
        self.assertEqual(self.stacks(log, "--by", "thread"),
                         {"[thread] writer (101);App.Write": 1, "[thread] reader (102);App.Read": 1})
        self.assertEqual(self.stacks(log, "--thread", "reader"), {"App.Read": 1})

    def test_an_address_belongs_to_the_image_loaded_at_the_time(self):
        log = Recording()
        for ms, path in ((10, "C:\\old.dll"), (20, "C:\\new.dll")):
            log.add(ms, etl.image(PID, 0x400000, path, when=START)).add(ms + 1, etl.sample(TID, 0x400010))
            log.add(ms + 2, etl.image(PID, 0x400000, path, when=END))
        self.assertEqual(self.stacks(log, "--addresses"), {"old+0x10": 1, "new+0x10": 1})

    def test_pdb_identity_is_the_build_id_in_pprof(self):
        pdb_id = uuid.UUID("12345678-9abc-def0-1122-334455667788")
        log = Recording().add(1, *etl.image_identity(PID, 0x400000, "lib.pdb", pdb_id, age=3))
        log.add(1, etl.image(PID, 0x400000, "C:\\lib.dll", when=START)).sample(2, [0x400010])
        profile = gzip.decompress(run("convert", self.save(log), "-o", "-").data)
        self.assertIn(pdb_id.hex.encode() + b"3", profile.lower())

    def test_a_sample_weighs_the_timers_interval(self):
        log = Recording().add(1, etl.interval(0.125), etl.interval(6.5, source=2)).sample(2, "App.Fast")
        log.add(3, etl.interval(4, hook=0x0F48)).sample(8, "App.Slow").rundown()
        self.assertEqual(self.stacks(log, "--weight", "time"), {"App.Fast": 125, "App.Slow": 4000})

    def test_cpu_leaves_out_idle_and_splits_by_process(self):
        self.assertEqual(self.stacks(two_processes()),
                         {"[process] app (100);App.Main": 3, "[process] db (200);ntoskrnl!?": 1})
        self.assertEqual(self.stacks(two_processes(), "--process", "db"), {"ntoskrnl!?": 1})

    def test_info_lists_processes_with_their_cpu_time(self):
        path = self.save(two_processes())
        facts = info(path)
        rows = {row["pid"]: (row["name"], row["command_line"], row["cpu_ms"]) for row in facts["processes"]
                if row["pid"]}
        self.assertEqual(rows, {PID: ("app", "app.exe --serve", 6), 200: ("db", "db.exe -x", 2)})
        self.assertIn("Windows Kernel", facts["events_by_provider"])
        self.assertRegex(run("info", path).stdout, r"(?m)^(?=.*\bapp\b)(?=.*\b6(\.0+)?\b)")

    def test_wall_is_running_and_blocked_time_between_switches(self):
        log = Recording().add(0, etl.process(200, "db.exe"))
        log.add(10, etl.thread(200, 7, when=START), etl.switch(0, 7)).walk(10, "App.Start", 200, 7)
        log.sample(11, "App.Parse", 200, 7).sample(13, "App.Write", 200, 7).add(14, etl.switch(7, 0))
        log.add(34, etl.switch(0, 7), cpu=1).walk(34, "App.Wait", 200, 7, cpu=1)
        log.add(37, etl.switch(7, 0, state=4), etl.thread(200, 7, when=END), cpu=1).rundown(pid=200)
        found = self.stacks(log, "--process", "db", profile="wall")
        self.assertEqual((found["App.Wait;[blocked]"], found["App.Wait;[running]"]), (20000, 3000), found)
        self.assertEqual(found["App.Parse;[running]"] + found["App.Write;[running]"], 4000, found)
        self.assertEqual(sum(found.values()), 27000, found)


class Stacks(Case):
    def test_a_late_stack_on_another_processor_finds_its_owner(self):
        log = Recording().add(0, etl.thread(PID, 102))
        log.add(10, etl.sample(TID, log.native)).add(10, etl.sample(102, log.native), cpu=1)
        log.walk(10, ["App.One", log.native], cpu=2, delay=400).walk(10, ["App.Two", log.native], tid=102, delay=1)
        log.add(11, etl.sample(TID, log.native)).rundown()
        self.assertEqual(self.stacks(log, "--thread", TID), {"App.One;ntdll!?": 1, "ntdll!?": 1})
        self.assertEqual(self.stacks(log, "--thread", 102), {"App.Two;ntdll!?": 1})

    def test_a_key_means_its_next_definition(self):
        log = Recording()
        for ms in (10, 20, 40):
            log.add(ms, etl.sample(TID, log.native)).add(ms + 0.01, etl.stack_key(ms, 0xA0))
        log.add(30, etl.key_definition(0xA0, log.addresses(["App.Old", log.native])), cpu=1)
        log.add(12_000, etl.key_definition(0xA0, log.addresses(["App.New", log.native]), at_end=True))
        self.assertEqual(self.stacks(log.rundown(13_000)), {"App.Old;ntdll!?": 2, "App.New;ntdll!?": 1})

    def test_either_half_may_be_a_key(self):
        for size, *keyed in itertools.product((4, 8), (False, True), (False, True)):
            log = Recording(size)
            log.add(10, etl.sample(TID, log.kernel))
            for kernel, by_key, half in zip((True, False), keyed, ([log.kernel], ["App.Main", log.native])):
                frames, key = log.addresses(half), 0xA0 + 8 * kernel
                log.add(11 - kernel / 2, etl.stack_key(10, key, kernel) if by_key else etl.stack_walk(10, frames))
                log.add(50, etl.key_definition(key, frames))
            with self.subTest(size=size, keyed=keyed):
                self.assertEqual(self.stacks(log.rundown()), {"App.Main;ntdll!?;ntoskrnl!?": 1})

    def test_a_user_half_completes_earlier_kernel_stacks_of_its_thread_only(self):
        log = Recording().add(0, etl.thread(PID, 102))
        log.sample(10, [log.kernel]).sample(11, [log.kernel], tid=102).sample(1800, [log.kernel])
        log.walk(1800, "App.Read", delay=1).sample(1900, [log.kernel]).rundown(2000)
        self.assertEqual(self.stacks(log), {"App.Read;ntoskrnl!?": 2, "ntoskrnl!?": 2})


class Runtime(Case):
    def test_a_runtime_stack_belongs_to_the_previous_event_of_its_thread(self):
        for size in (4, 8):
            log = Recording().add(0, etl.thread(PID, 102))
            log.play([(1, clr.exception("A")), (2, clr.exception("B"), {"tid": 102}),
                      (3, etl.runtime_stack(log.addresses("App.Main;App.One")), {"cpu": 1}),
                      (4, etl.runtime_stack(log.addresses("App.Two")), {"tid": 102}), (5, clr.exception("C"))],
                     pointer_size=size).rundown(pointer_size=size)
            with self.subTest(size=size):
                self.assertEqual(self.stacks(log, profile="exceptions"),
                                 {"App.Main;App.One;[type] A": 1, "App.Two;[type] B": 1, "[no stack];[type] C": 1})

    def test_stacks_in_extended_data(self):
        for size, stack_size in ((8, 8), (4, 8), (4, 4)):
            log = Recording().add(1, clr.allocation_tick(1000, "Order", version=3), stack="App.Main;App.Make",
                                  related=b"r" * 16, pointer_size=size, stack_size=stack_size)
            with self.subTest(size=size, stack_size=stack_size):
                self.assertEqual(self.stacks(log.rundown(), profile="alloc"), {"App.Main;App.Make;[type] Order": 1000})

    def test_managed_names_are_per_process_from_loads_or_rundown(self):
        log = Recording().add(0, etl.process(200, "db.exe"), etl.thread(200, 201))
        log.add(1, clr.module_load("C:\\db\\Store.dll"), clr.method_load(0x5000, 64, "Db.Log.Flush"), pid=200, tid=201)
        log.sample(2, [0x5010]).sample(3, [0x5010], pid=200, tid=201)
        log.add(9, clr.method_rundown(0x5000, 64, "Web.Page.Draw", signature="void  (int32)"),
                clr.module_rundown("C:\\web\\Site.dll"))
        self.assertEqual(folded(self.save(log), "--by", "none"),
                         {"Store!Db.Log.Flush()": 1, "Site!Web.Page.Draw(int32)": 1})

    def test_gc_rows_for_each_process_despite_doubled_starts(self):
        log = two_processes().add(102, clr.gc_start(1, version=1)).play(clr.collection(100, 1, tid=TID))
        log.play(clr.collection(103, 1, 2, clr.INDUCED, length=20, tid=201), pid=200, cpu=1)
        rows = [(row["pid"], row["generation"], row["reason"], float(row["pause_ms"]))
                for row in gc_rows(self.save(log))]
        self.assertEqual(rows, [("100", "0", "AllocSmall", 10), ("200", "2", "Induced", 20)])
        self.assertEqual([row["pid"] for row in gc_rows(self.save(log), "--process", "db")], ["200"])


class OwnProviders(Case):
    def test_trace_logging_events_are_told_apart_by_schema(self):
        order = etl.trace_logging("Shop", "Order", ("item", etl.TEXT16, utf16("tea")), ("n", etl.INT32, pack("i", 2)))
        log = Recording().add(1, order, order, stack="App.Buy")
        log.add(2, etl.trace_logging("Shop", "Refund")).walk(2, "App.Undo").rundown()
        self.assertEqual(self.stacks(log, profile="event:Shop/Order"), {"App.Buy": 2})
        self.assertEqual(self.stacks(log, profile="event:Shop/Refund"), {"App.Undo": 1})

    def test_a_manifest_names_events_before_and_after_it(self):
        for ms, chunks in itertools.product((1, 60_000), (1, 3)):
            log = Recording().add(ms, *etl.manifest("My-Shop", {1: ("Order", {"n": "Int32"}), 2: ("Pay", {})}, chunks))
            log.add(5, Event("My-Shop", 1, 0, (pack("i", 2),)), stack="App.Buy")
            log.add(6, Event("My-Shop", 2), stack="App.Pay").rundown()
            with self.subTest(ms=ms, chunks=chunks):
                self.assertEqual(self.stacks(log, profile="event:My-Shop/Order"), {"App.Buy": 1})
                self.assertEqual(info(self.save(log))["events_by_provider"]["My-Shop"], 2 + chunks)


class Files(Case):
    WHOLE = {"App!App.Main()": 1}

    def parts(self):
        """One recording, whose logs start at different times."""
        kernel = Recording().sample(10, "App.Main")
        return {"X.etl": Log(start_ms=2).play(clr.collection(20, 1)).bytes(), "X.kernel.etl": kernel.bytes(),
                "X.clrRundown.etl": Log(start_ms=500).add(600, *kernel.program.rundown()).bytes()}

    def test_loose_siblings_are_one_trace_from_the_earliest_header(self):
        for name, content in {**self.parts(), "Y.kernel.etl": busy().bytes()}.items():
            self.write(name, content)
        self.assertEqual(folded(self.tmp / "X.etl"), self.WHOLE)
        self.assertEqual([float(row["start_ms"]) for row in gc_rows(self.tmp / "X.etl")], [22])

    def test_archives_hold_one_recording(self):
        parts = self.parts()
        session = etl.diagsession(dict(zip(("sc.user_aux.etl", "kernel.etl", "rundown.etl"), parts.values())))
        for name, content in (("X.etl.zip", etl.zipped({**parts, "log.txt": "done"})), ("X.diagsession", session)):
            with self.subTest(name):
                self.assertEqual(folded(self.write(name, content)), self.WHOLE)

    def test_unrelated_logs_in_an_archive_need_member(self):
        later = Recording(start_ms=86_400_000)
        later.sample(86_400_010, [later.native])
        path = self.write("both.zip", etl.zipped({"monday.etl": busy().bytes(), "tuesday.etl": later.bytes()}))
        message = run("info", path, status=(1, 2)).stderr
        for word in ("monday.etl", "tuesday.etl", "--member"):
            self.assertIn(word, message)
        self.assertEqual(folded(path, "--member", "tue*"), {"ntdll!?": 1})

    def test_a_pipe(self):
        data = busy(compressed=True).bytes()
        for content in (data, gzip.compress(data), etl.zipped({"t.etl": data})):
            self.assertEqual(folded("-", "--names", "short", stdin=content), BUSY)

    def test_every_format_has_the_managed_names(self):
        for name in ("pprof", "speedscope", "chromium"):
            with self.subTest(name):
                data = run("convert", self.save(busy()), "-f", name, "-o", "-").data
                self.assertIn(b"App!App.Parse()", gzip.decompress(data) if name == "pprof" else data)

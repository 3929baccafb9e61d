"""The Windows kernel's events: those without a thread in their header, odd records, and context switches."""
import json

import support
from builders import etl
from builders.etl import PID, TID, Recording
from builders.event import pack, utf16
from support import corpus, folded, info, run

READY, VIRTUAL_ALLOC, DISK_READ, TCP_RECEIVE = 0x0532, 0x0262, 0x010A, 0x060B
OTHER_PID, OTHER_TID = 200, 201


def ready(tid=555):
    return etl.threadless(READY, pack("II", tid, 0))


def two_processes(*layout, **options):
    return Recording(*layout, **options).add(0, etl.process(OTHER_PID, "db.exe"), etl.thread(OTHER_PID, OTHER_TID))


def rows_of(path, name, *args):
    lines = run("events", path, "--match", f"Windows Kernel/{name}", "-f", "jsonl", *args).stdout.splitlines()
    return [json.loads(line) for line in lines]


def states_of(path, *args):
    return {row["state"]: row for row in json.loads(run("top", path, "-p", "wall", "--json", *args).stdout)["by_state"]}


class Case(support.TestCase):
    def save(self, log):
        return self.write("t.etl", log.rundown(20_000).bytes())

    def stacks(self, path, name, *args):
        return folded(path, "-p", f"event:Windows Kernel/{name}", "--names", "short", *args)

    def owners(self, path, name):
        return [(row["pid"], row["tid"]) for row in rows_of(path, name)]


class WithoutThread(Case):
    def test_an_event_takes_the_thread_and_process_of_its_stack(self):
        events = {"Dispatcher/ReadyThread": ready(),
                  "VirtualMem/Alloc": etl.threadless(VIRTUAL_ALLOC, 0x10000, 4096, pack("II", OTHER_PID, 0x1000)),
                  "Hook(0x0F33)": etl.threadless(0x0F33, 0x1234)}
        log = two_processes()
        for ms, event in enumerate(events.values(), 10):
            log.add(ms, event).walk(ms, [f"App.At{ms}", log.kernel])
        path = self.save(log)
        for ms, name in enumerate(events, 10):
            self.assertEqual(self.stacks(path, name, "--thread", TID), {f"App.At{ms};ntoskrnl!?": 1})
            self.assertEqual(self.owners(path, name), [(PID, TID)])

    def test_a_payload_names_the_thread_with_or_without_a_stack(self):
        tid = pack("I", TID)
        events = [("Memory/HardFault", 0x0220, 2, (bytes(16), 1, 2, tid, bytes(4))),
                  ("DiskIO/Read", DISK_READ, 3, (bytes(24), 1, 2, bytes(8), tid)),
                  ("DiskIO/WriteInit", 0x010D, 3, (1, tid)),
                  ("DiskIO/FlushBuffers", 0x010E, 3, (bytes(16), 1, tid)),
                  ("FileIO/Create", 0x0440, 3, (1, 2, tid, bytes(12), utf16("C:\\a"))),
                  ("FileIO/Close", 0x0442, 3, (1, 2, 3, tid)),
                  ("FileIO/Read", 0x0443, 3, (bytes(8), 1, 2, 3, tid, bytes(8))),
                  ("FileIO/Write", 0x0444, 2, (bytes(8), 1, TID, 2, 3, bytes(8))),
                  ("FileIO/Flush", 0x0449, 2, (1, TID, 2, 3)),
                  ("FileIO/QueryInfo", 0x044A, 3, (1, 2, 3, 4, tid, bytes(4)))]
        for size in (4, 8):
            log = Recording(size)
            for ms, (_, hook, version, parts) in enumerate(events, 10):
                event = etl.threadless(hook, *parts, version=version)
                log.add(ms, event).walk(ms, "App.Main").add(ms + 0.5, event)
            path = self.save(log)
            for name, *_ in events:
                with self.subTest(name, size=size):
                    self.assertEqual(self.stacks(path, name, "--thread", TID), {"App.Main": 1, "[no stack]": 1})

    def test_a_counters_sample_has_its_stack_or_its_address(self):
        log = Recording()
        sample = etl.threadless(0x0F2F, log.native, pack("IHH", TID, 19, 0))
        path = self.save(log.add(10, sample).walk(10, ["App.Miss", log.native]).add(11, sample))
        self.assertEqual(self.stacks(path, "PerfInfo/PMCSample", "--thread", TID),
                         {"App.Miss;ntdll!?": 1, "ntdll!?": 1})

    def test_the_processor_tells_events_of_one_time_apart(self):
        log = two_processes().add(10, ready(1)).add(10, ready(2), cpu=1).add(10, ready(3), cpu=2)
        log.walk(10, [log.kernel], OTHER_PID, OTHER_TID, cpu=1).walk(10, "App.Wake", delay=0.002)
        rows = rows_of(self.save(log), "Dispatcher/ReadyThread")
        self.assertEqual({row["fields"]["AwakenedThreadID"]: (row["pid"], row["tid"]) for row in rows},
                         {1: (PID, TID), 2: (OTHER_PID, OTHER_TID), 3: (None, None)})

    def test_too_many_events_of_one_time_get_a_warning(self):
        for others, is_past_limit in ((1000, False), (1100, True)):
            log = Recording().add(10, ready(1))
            for _ in range(others):
                log.add(10, ready(2), cpu=1)
            path = self.save(log.walk(10, "App.Wake", delay=0.002))
            result = run("events", path, "--match", "Dispatcher/ReadyThread")
            self.assertEqual("events have the same time" in result.stderr, is_past_limit)

    def test_a_stack_from_another_processor_counts_unless_another_event_has_that_time(self):
        log = Recording().add(10, ready()).walk(10, "App.Moved", cpu=1)
        path = self.save(log.add(20, ready()).sample(20, "App.Sampled", cpu=1))
        self.assertEqual(self.owners(path, "Dispatcher/ReadyThread"), [(PID, TID), (None, None)])

    def test_keys_and_a_later_user_half_complete_it(self):
        log = Recording().add(10, ready()).add(10.001, etl.stack_key(10, 0xA0, kernel=True))
        log.add(11, etl.sample(TID, log.kernel)).walk(11, [log.kernel]).walk(11, "App.Wake", cpu=1, delay=300)
        path = self.save(log.add(9000, etl.key_definition(0xA0, [log.kernel])))
        self.assertEqual(self.stacks(path, "Dispatcher/ReadyThread"), {"App.Wake;ntoskrnl!?": 1})

    def test_the_idle_thread_keeps_the_stack_of_an_interrupt(self):
        log = Recording()
        path = self.save(log.add(10, ready()).walk(10, [log.kernel], pid=0, tid=0))
        self.assertEqual(self.owners(path, "Dispatcher/ReadyThread"), [(0, 0)])
        self.assertEqual(self.stacks(path, "Dispatcher/ReadyThread"), {"ntoskrnl!?": 1})

    def test_a_transfer_that_interrupts_another_process_stays_with_its_own(self):
        log = two_processes().add(5, etl.threadless(0x0420, 1, utf16("C:\\a")))
        log.add(10, etl.threadless(DISK_READ, bytes(24), 1, 2, bytes(8), pack("I", OTHER_TID), version=3))
        log.add(20, etl.threadless(TCP_RECEIVE, pack("II", OTHER_PID, 100), bytes(20)))
        for ms in (10, 20):
            log.walk(ms, ["App.Interrupted", log.kernel])
        path = self.save(log)
        self.assertEqual(self.owners(path, "DiskIO/Read"), [(OTHER_PID, OTHER_TID)])
        for name in ("DiskIO/Read", "TcpIp/Recv"):
            self.assertEqual(self.stacks(path, name, "--process", "db"), {"ntoskrnl!?": 1})
        self.assertEqual(self.stacks(path, "*e*", "--process", "db", "--from", "1ms"), {"ntoskrnl!?": 2})

    def test_real_hard_faults_and_disk_reads(self):
        path = corpus("net.4.5.2.x64.etl.zip")
        faults = rows_of(path, "Memory/HardFault", "--stacks")
        self.assertEqual(len(faults), 153)
        for row in faults:
            self.assertTrue(row["stack"] and row["pid"], row)
            self.assertEqual(row["tid"], row["fields"]["ThreadID"])
        reads = rows_of(path, "DiskIO/Read")
        self.assertEqual([bool(row["pid"]) for row in reads], [True] * 1208)


class OddRecords(Case):
    def test_a_record_of_known_length_costs_nothing(self):
        for kind, mark in ((12, 0xC0), (13, 0xC0), (14, 0xC0), (15, 0xC0), (0, 0x90), (0, 0xA0), (0, 0xB0)):
            with self.subTest(kind=kind, mark=mark):
                log = Recording().sample(10, "App.Main").add(11, etl.unreadable(kind, mark, 84)).sample(12, "App.Main")
                self.assertEqual(folded(self.save(log), "--names", "short", "--strict"), {"App.Main": 2})

    def test_an_error_record_does_not_move_its_buffer_in_a_wrapped_log(self):
        log = etl.Log(circular=True, buffer_records=2)
        log.add(1, ready(1)).add(2, ready(2)).add(3, etl.unreadable(13)).add(4, ready(4))
        rows = rows_of(self.write("t.etl", log.bytes(wrap=1)), "Dispatcher/ReadyThread")
        self.assertEqual([row["fields"]["AwakenedThreadID"] for row in rows], [1, 2, 4])

    def test_an_interval_event_after_the_samples_gives_them_its_old_interval(self):
        for hook in (0x0F48, 0x0F4A):
            log = etl.Log().add(0, etl.thread(PID, TID)).add(20, etl.interval(1, hook=hook, old_ms=0.125))
            for step in range(8):
                log.add(10 + step / 8, etl.sample(TID, 0x1000))
            path = self.write("t.etl", log.bytes())
            self.assertEqual(sum(folded(path, "--weight", "time").values()), 1000)
            self.assertEqual([row["cpu_ms"] for row in info(path)["processes"] if row["pid"] == PID], [1])


# By processor, the time of each switch and the thread that goes out. These make packets of all four kinds.
SCHEDULE = {0: [(10, 0), (14, TID), (14.5, 0), (15, OTHER_TID), (9000, 0), (9040, TID), (9041, 0), (9042, OTHER_TID)],
            1: [(30, 0), (33, TID), (35, OTHER_TID), (40, 0), (41, TID)]}


def scheduled(per_batch=0, announced=False, **options):
    """SCHEDULE as single switches, or in batches. Each batch is written at the switch after its last."""
    log = two_processes(**options).add(0, etl.group_masks(announced))
    log.sample(12, "App.First").sample(31, "App.Second", cpu=1).sample(9020, "App.Third")
    for cpu, switches in SCHEDULE.items():
        following = [*switches[1:], (10_000, 0)]
        if not per_batch:
            for (ms, old), (_, new) in zip(switches, following):
                log.add(ms, etl.switch(old, new), cpu=cpu)
            continue
        for first in range(0, len(switches), per_batch):
            written = following[first:first + per_batch][-1][0]
            log.add(written, etl.switch_batch(*switches[first:first + per_batch]), cpu=cpu)
    return log


class Switches(Case):
    WALL = {"App.First;[running]": 4000, "App.Second;[running]": 3000, "App.Third;[running]": 40_000,
            "[no stack];[running]": 1000, "[no stack];[blocked]": 8_982_000}

    def wall(self, path):
        return folded(path, "-p", "wall", "--names", "short", "--thread", TID)

    def test_batches_give_the_wall_and_threads_of_single_switches(self):
        single = self.save(scheduled())
        self.assertEqual(self.wall(single), self.WALL)
        threads = json.loads(run("threads", single, "--json").stdout)["threads"]
        for per_batch in (1, 3, 8):
            for options in ({}, {"compressed": True}, {"buffer_records": 1, "announced": True}):
                with self.subTest(per_batch=per_batch, **options):
                    log = scheduled(per_batch, **options)
                    path = self.save(log)
                    self.assertEqual(self.wall(path), self.WALL)
                    self.assertEqual(json.loads(run("threads", path, "--json").stdout)["threads"], threads)

    def test_batches_that_nothing_announces_keep_their_time(self):
        states = states_of(self.save(scheduled(3, buffer_records=2).add(1, ready(), ready(), cpu=1)), "--thread", TID)
        self.assertEqual([round(states[state]["percent"], 1) for state in ("running", "blocked")], [0.5, 99.5])

    def test_events_lists_each_switch_at_its_time(self):
        wanted = []
        for switches in SCHEDULE.values():
            incoming = [tid for _, tid in switches[1:]] + [None]
            wanted += [(ms, old, new) for (ms, old), new in zip(switches, incoming)]
        rows = rows_of(self.save(scheduled(3, buffer_records=1)), "Thread/CSwitch")
        self.assertEqual([(row["time_ms"], row["fields"]["OldThreadID"], row["tid"]) for row in rows], sorted(wanted))

    def test_the_fields_of_a_batched_switch(self):
        is_ready = 40 + 1  # states follow the 40 wait reasons of the log's Windows build
        log = Recording().add(20, etl.switch_batch((10, TID, 15, 10), (11, 7, is_ready, 31, 500), (12, 0)))
        names = ("OldThreadState", "OldThreadWaitReason", "OldThreadPriority", "NewThreadWaitTime")
        found = [tuple(row["fields"][name] for name in names) for row in rows_of(self.save(log), "Thread/CSwitch")]
        self.assertEqual(found, [(5, 15, 10, 0), (1, 0, 31, 500), (2, 0, 0, 0)])

    def test_a_cut_batch_keeps_its_whole_switches(self):
        batch = etl.switch_batch((10, 0), (14, TID), (50, 0))
        log = Recording().add(60, batch._replace(parts=(*batch.parts[:-1], batch.parts[-1][:-1])))
        path = self.save(log.add(70, etl.threadless(0x0525, bytes(40))))
        self.assertEqual(self.wall(path), {"[no stack];[running]": 4000})
        self.assertIn("a batch of context switches is damaged", run("info", path).stderr)


class States(Case):
    def test_top_divides_wall_and_has_no_function_for_a_state(self):
        log = Recording().add(10, etl.switch(0, TID)).walk(10, "App.Start").add(20, etl.switch(TID, 0))
        log.add(50, etl.switch(0, TID)).walk(50, "App.Wait").add(60, etl.switch(TID, 0)).add(110, etl.switch(0, TID))
        path = self.save(log)
        for args in ((), ("--own", "App"), ("--group", "module"), ("--by", "thread"), ("--hide", "App.Wait"),
                     ("-n", 1)):
            with self.subTest(args):
                percents = {state: row["percent"] for state, row in states_of(path, *args).items()}
                self.assertEqual(percents, {"running": 20, "blocked": 80})
        text = run("top", path, "-p", "wall").stdout
        self.assertRegex(text, r"(?m)80\.00%  blocked$")
        self.assertRegex(text, r"(?m)50\.00%  \[no stack\]$")
        self.assertNotIn("[blocked]", text)

    def test_other_profiles_have_no_states(self):
        path = self.save(scheduled())
        self.assertNotIn("by_state", json.loads(run("top", path, "-p", "cpu", "--json").stdout))

    def test_real_switches_agree_with_the_stacks_and_the_samples(self):
        path = corpus("filtrace-etw.etl")
        stacks, states = folded(path, "-p", "wall"), states_of(path)
        blocked = sum(weight for stack, weight in stacks.items() if stack.endswith(";[blocked]"))
        self.assertAlmostEqual(states["blocked"]["percent"], 100 * blocked / sum(stacks.values()), delta=0.01)
        self.assertGreater(states["blocked"]["percent"], 97)
        for tid in (41188, 12388, 40672):  # the trace was trimmed to the processes of these threads
            wall = folded(path, "-p", "wall", "--thread", tid)
            threads = json.loads(run("threads", path, "--thread", tid, "--json").stdout)
            running_ms = states_of(path, "--thread", tid)["running"]["percent"] / 100 * sum(wall.values()) / 1000
            self.assertAlmostEqual(running_ms / threads["cpu_ms"], 1, delta=0.05)

    def test_a_real_process_that_mostly_waits(self):
        states = states_of(support.third_party("cases/filtrace-diskio.etl"), "--process", 11112)
        self.assertAlmostEqual(states["blocked"]["percent"], 97.4, delta=0.1)

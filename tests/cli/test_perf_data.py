"""The layouts and faults of perf.data, in files that are built byte by byte. No mapped file exists, so a frame shows
only its module."""
import gzip
import itertools
import random
import struct

from builders import perf_data as perf
from builders.perf_data import MS, ROUND, USER, Event, words
from support import TestCase, folded, info, run

CLOCK = Event()
LEAF, CALLER = 0x1100, 0x2100
STACK = "main!?;leaf!?"


def program(event=CLOCK):
    return [event.comm(0, "app", is_exec=True), event.mapping(0, 0x1000, "/absent/leaf"),
            event.mapping(0, 0x2000, "/absent/main")]


def samples(count, event=CLOCK, **parts):
    return [event.sample(1 + i, [USER, LEAF, CALLER], **parts) for i in range(count)]


def stacks(data, *args):
    return folded("-", *args, stdin=data)


class Layouts(TestCase):
    def test_every_way_in_gives_the_same_stacks(self):
        records = [*program(), *samples(50), ROUND]
        forms = {"file": perf.file([CLOCK], records), "pipe": perf.pipe([CLOCK], records)}
        for kind, piece in itertools.product((81, 83), (7, 333, 60000)):
            forms[f"file {kind} {piece}"] = perf.file([CLOCK], perf.compressed(records, piece, kind))
        forms["compressed pipe"] = perf.pipe([CLOCK], perf.compressed(records, 100))
        for name, data in forms.items():
            with self.subTest(name):
                self.assertEqual(folded(self.write("perf.data", data), "--strict"), {STACK: 50})
                self.assertEqual(stacks(gzip.compress(data), "--strict"), {STACK: 50})

    def test_any_choice_of_fields_in_two_events(self):
        optional = (perf.IP, perf.TIME, perf.ADDR, perf.CPU, perf.PERIOD, perf.STREAM_ID, perf.RAW, perf.BRANCHES,
                    perf.REGISTERS, perf.STACK)
        chance = random.Random(1)
        for _ in range(40):
            fields = perf.TID | perf.CALLCHAIN | chance.choice((perf.ID, perf.IDENTIFIER, perf.ID | perf.IDENTIFIER))
            fields |= sum(field for field in optional if chance.random() < 0.5)
            shared = {"fields": fields, "sample_id_all": chance.random() < 0.7}
            faults, clock = Event("page-faults", config=2, id=5, **shared), Event(id=6, **shared)
            data = perf.file([faults, clock], [*program(clock), *samples(2, faults), *samples(3, clock)])
            with self.subTest(**shared):
                self.assertEqual(stacks(data, "--strict", "--weight", "time"), {STACK: 3000})

    def test_attributes_of_older_and_newer_versions(self):
        for size, build in itertools.product((64, 72, 96, 136, 256), (perf.file, perf.pipe)):
            with self.subTest(size=size, build=build):
                self.assertEqual(stacks(build([Event(size=size)], program() + samples(2))), {STACK: 2})

    def test_a_sample_without_a_chain_has_its_address(self):
        event = Event(fields=perf.USUAL & ~perf.CALLCHAIN)
        self.assertEqual(stacks(perf.file([event], program(event) + samples(2, event))), {"leaf!?": 2})

    def test_a_group_gives_each_member_what_it_counted(self):
        shared = {"fields": perf.USUAL | perf.READ | perf.ID, "read_format": 31}
        clock, faults = Event(**shared), Event("page-faults", config=2, id=2, **shared)
        records = [clock.sample(ms, [LEAF, CALLER], read=words(2, 9, 9, ms * MS, 1, 0, total, 2, 0))
                   for ms, total in ((2, 40), (4, 40), (7, 45))]
        data = perf.file([clock, faults], program(clock) + records)
        self.assertEqual(stacks(data, "--weight", "time"), {STACK: 7000})
        self.assertIn("45", run("top", "-", "-p", "event:page-faults", stdin=data).stdout)

    def test_the_processors_call_stack_gives_the_callers(self):
        event = Event(fields=perf.USUAL | perf.BRANCHES, branch_type=1 << 11 | 1 << 17)
        sample = event.sample(1, [USER, LEAF, 0x9999], branches=words(1, 0, CALLER, LEAF, 0))
        self.assertEqual(stacks(perf.file([event], [*program(event), sample])), {STACK: 1})

    def test_a_deferred_chain_joins_its_sample(self):
        sample = CLOCK.sample(1, [perf.KERNEL, LEAF, perf.USER_DEFERRED, 42])
        deferred = CLOCK.other(22, words(42, 1, CALLER), 2)
        self.assertEqual(stacks(perf.file([CLOCK], [*program(), sample, ROUND, deferred, ROUND])), {STACK: 1})

    def test_a_chain_at_the_kernels_limit_is_truncated(self):
        for depth in (126, 127):
            (stack,) = stacks(perf.file([CLOCK], [*program(), CLOCK.sample(1, [USER] + [LEAF] * depth)]))
            self.assertEqual("truncated" in stack, depth == 127, stack)

    def test_sched_switch_is_read_by_its_format(self):
        layout = ("name: sched_switch\nID: 300\nformat:\n"
                  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
                  "\tfield:char prev_comm[8];\toffset:8;\tsize:8;\tsigned:0;\n"
                  "\tfield:pid_t next_pid;\toffset:16;\tsize:4;\tsigned:1;\n")
        event = Event("sched:sched_switch", kind=2, config=300, fields=perf.USUAL | perf.RAW)
        records = [*program(event),
                   event.sample(1, [LEAF, CALLER], period=1, raw=struct.pack("<8x8si", b"app", 11)),
                   event.sample(31, [LEAF], tid=11, period=1, raw=struct.pack("<8x8si", b"other", 10))]
        piped = perf.record(66, struct.pack("<I", len(perf.padded(layout)))) + perf.padded(layout)
        for data in (perf.file([event], records, {perf.TRACING_DATA: layout.encode()}),
                     perf.pipe([event], [piped, *records])):
            self.assertIn("prev_comm=app next_pid=11", run("events", "-", "--match", "sched:*", stdin=data).stdout)
            waits = stacks(data, "-p", "wall", "--weight", "time")
            self.assertEqual(sum(time for stack, time in waits.items() if STACK in stack), 30000, waits)

    def test_build_ids_come_from_mappings_or_from_after_the_data(self):
        long_id, short_id, mapped_id = bytes(range(1, 21)), b"\xab" * 16, b"\xcd" * 8
        listed = perf.build_id_entry("/absent/leaf", long_id) + perf.build_id_entry("/absent/main", short_id, False)
        records = [*program(), CLOCK.mapping(0, 0x3000, "/absent/start", build_id=mapped_id),
                   CLOCK.sample(1, [LEAF, CALLER, 0x3100])]
        data = perf.file([CLOCK], records, {perf.BUILD_IDS: listed})
        shown = run("events", "-", "--match", "Mapping", stdin=data).stdout
        for build_id in (long_id, short_id, mapped_id):
            self.assertRegex(shown, build_id.hex() + r"\b")

    def test_the_start_is_known_only_from_the_clock_section(self):
        clock = struct.pack("<II", 1, 1) + words(86400 * 10**9, perf.START - 2 * 10**9)
        records = program() + samples(1)
        self.assertIn("1970-01-02T00:00:02", str(info("-", stdin=perf.file([CLOCK], records, {perf.CLOCK: clock}))))
        self.assertNotIn("1970", str(info("-", stdin=perf.file([CLOCK], records))))


class Order(TestCase):
    def test_a_mapping_in_the_next_round_names_a_later_sample(self):
        records = [*program(), ROUND, CLOCK.sample(1, [LEAF]), CLOCK.sample(9, [LEAF]), ROUND,
                   CLOCK.mapping(5, 0x1000, "/absent/new"), ROUND]
        self.assertEqual(stacks(perf.file([CLOCK], records)), {"leaf!?": 1, "new!?": 1})

    def test_a_mapping_of_data_hides_no_code(self):
        records = [*program(), CLOCK.mapping(1, 0x1000, "/absent/data", protection=3), CLOCK.sample(2, [LEAF])]
        self.assertEqual(stacks(perf.file([CLOCK], records)), {"leaf!?": 1})

    def test_a_fork_inherits_mappings_and_an_exec_drops_them(self):
        records = [CLOCK.sample(2, [LEAF], pid=20), CLOCK.sample(4, [LEAF], pid=20), *program(), CLOCK.fork(1, 10, 20),
                   CLOCK.comm(3, "child", pid=20, is_exec=True)]
        found = stacks(perf.file([CLOCK], records))
        self.assertEqual(sorted("leaf!" in stack for stack in found.elements()), [False, True])

    def test_one_wild_time_does_not_move_the_others(self):
        records = [*program(), CLOCK.sample(10**12, [LEAF, CALLER]), ROUND, ROUND, *samples(20)]
        self.assertEqual(stacks(perf.file([CLOCK], records), "--from", "10.5ms"), {STACK: 10})


class Faults(TestCase):
    def assert_keeps(self, data, count, warning):
        self.assertEqual(stacks(data).total(), count)
        self.assertEqual(run("top", "-", stdin=data).stderr.count(warning), 1)

    def test_a_cut_file_keeps_its_whole_samples(self):
        records = program() + samples(10)
        whole = perf.file([CLOCK], records)
        end = whole.index(records[-1]) + len(records[-1])
        for size, count in ((end - 1, 9), (end - len(records[-1]), 9), (end, 10), (len(whole) - 1, 10)):
            with self.subTest(size=size):
                self.assert_keeps(whole[:size], count, "cut short")
        self.assert_keeps(perf.pipe([CLOCK], records)[:-1], 9, "cut short")
        self.assert_keeps(perf.pipe([CLOCK], perf.compressed(records, 50)[:-1]), 9, "cut short")

    def test_an_unfinished_file_keeps_its_samples(self):
        self.assert_keeps(perf.file([CLOCK], program() + samples(10), finished=False), 10, "perf was killed")

    def test_reading_goes_on_after_damage(self):
        records = [*program(), *samples(5), bytes(4099), *samples(6)]
        self.assert_keeps(perf.file([CLOCK], records), 11, "damaged bytes were skipped")

    def test_a_sample_that_is_too_short_is_left_out(self):
        lying = perf.record(9, words(LEAF, 10, perf.START, MS, 2**61))
        self.assert_keeps(perf.file([CLOCK], [*program(), lying, *samples(3)]), 3, "too short")

    def test_a_loss_that_is_reported_twice_counts_once(self):
        records = [*program(), *samples(3), CLOCK.other(2, words(1, 7), 4), CLOCK.other(13, words(7), 5)]
        self.assert_keeps(perf.file([CLOCK], records), 3, "lost 7 ")

    def test_a_processor_trace_is_skipped_and_named_once(self):
        trace = perf.record(71, words(24, 0, 0, 0, 0)) + b"\xff" * 24
        self.assert_keeps(perf.file([CLOCK], [*program(), trace, trace, *samples(3)]), 3, "AUX data")

    def test_stack_copies_of_another_architecture_keep_their_leaf(self):
        event = Event(fields=perf.USUAL | perf.REGISTERS | perf.STACK, registers=1)
        sample = event.sample(1, [USER, LEAF], registers=words(2, LEAF), stack=words(8, 0, 8))
        data = perf.file([event], [*program(event), sample], {perf.ARCHITECTURE: perf.string("riscv64")})
        self.assert_keeps(data, 1, "only stack copies of x86-64 and arm64")

    def test_what_cannot_be_read_is_named(self):
        cases = {"big-endian": b"2ELIFREP" + bytes(200),
                 "--threads": perf.file([CLOCK], program(), {perf.FOLDER: words(1)}),
                 "before its first sample": perf.file([CLOCK], program())[:150]}
        for cause, data in cases.items():
            self.assertIn(cause, run("top", "-", stdin=data, status=1).stderr)

    def test_a_folder_of_threads_is_named(self):
        self.write("perf.data/data", perf.file([CLOCK], program(), {perf.FOLDER: words(1)}))
        self.write("perf.data/data.0", b"".join(samples(1)))
        for command in ("top", "events"):
            self.assertIn("perf script -i", run(command, self.tmp / "perf.data", status=1).stderr)

    def test_changed_bytes_never_crash(self):
        records = [*program(), *samples(4), CLOCK.fork(5, 10, 20), ROUND]
        chance = random.Random(2)
        for whole in (perf.file([CLOCK], records), perf.pipe([CLOCK], perf.compressed(records, 90))):
            for _ in range(60):
                data = bytearray(whole)
                for _ in range(3):
                    data[chance.randrange(8, len(data))] = chance.choice((0, 1, 8, 0x80, 0xFF))
                run("top", "-", stdin=bytes(data), status=(0, 1))

"""The async profiler's batches, on built traces. These are also the fuzzer's seeds for their parser."""

import support
import test_latency
from builders import async_profiler
from builders.async_profiler import COMPLETE, CREATE, METADATA, RESUME, SUSPEND
from builders.event import Event, pack
from support import parse_folded, run

FIRST, SECOND = "App.A.Outer;App.A.First", "App.A.Outer;App.A.Second"
BOTH_AWAITS = {"App.A.Outer;App.A.First;[await]": 20, "App.A.Outer;App.A.Second;[await]": 50}
TASK, NEW_KIND = 7, 200


class Request(test_latency.Request):
    """Its task awaits for 20 ms in First, and then for 50 ms in Second. The batches come long after its end."""

    def step(self, ms, kind, stack):
        return self.trace.ticks(ms), kind, async_profiler.callstack(kind, TASK, self.trace.program.stack(stack))

    def logged(self, last_batch=lambda batch: batch, more_records=()):
        self.trace.add(2, async_profiler.batch(9, [(self.trace.ticks(2), METADATA,
                                                    async_profiler.metadata({NEW_KIND: 1}))]), tid=9)
        self.add(80.001, Event(test_latency.HOSTING, 4, name="RequestStop", opcode=2), tid=3)
        batches = [
            async_profiler.batch(1, [self.step(10, CREATE, FIRST)]),
            async_profiler.batch(2, [self.step(30, RESUME, FIRST), *more_records, self.step(30, SUSPEND, SECOND)]),
            last_batch(async_profiler.batch(3, [self.step(80, RESUME, SECOND), (self.trace.ticks(81), COMPLETE, b"")])),
        ]
        return self.trace.add(900, *batches, tid=9).bytes()


class Batches(support.TestCase):
    def convert(self, data):
        """Milliseconds by stack, and the warnings."""
        result = run("convert", self.write("t.nettrace", data), "-p", "latency", "--names", "short", "-f", "folded",
                     "-o", "-")
        stacks = parse_folded(result.stdout)
        return {stack: round(value / 1000, 2) for stack, value in stacks.items() if value > 1}, result.stderr

    def assert_nothing_is_lost(self, data):
        stacks, said = self.convert(data)
        self.assertEqual(stacks, BOTH_AWAITS)
        self.assertNotRegex(said, "unknown|async")

    def test_steps_count_at_their_own_times_and_on_their_own_threads(self):
        self.assert_nothing_is_lost(Request().logged())

    def test_a_declared_kind_of_record_is_skipped(self):
        request = Request()
        self.assert_nothing_is_lost(request.logged(more_records=[(request.trace.ticks(30), NEW_KIND, b"\3abc")]))

    def assert_only_the_last_batch_is_lost(self, damage):
        stacks, said = self.convert(Request().logged(last_batch=damage))
        self.assertEqual(stacks["App.A.Outer;App.A.First;[await]"], 20)
        self.assertEqual(support.weight_under(stacks, "[unknown]"), 50)
        self.assertIn("damaged or of a newer format", said)

    def test_a_batch_of_a_newer_version_is_left_out_with_a_warning(self):
        self.assert_only_the_last_batch_is_lost(
            lambda batch: batch.but(parts=(batch.parts[0], b"\2" + batch.parts[1][1:], batch.parts[2])))

    def test_a_kind_of_record_that_was_not_declared_ends_its_batch(self):
        self.assert_only_the_last_batch_is_lost(
            lambda batch: batch.but(parts=(*batch.parts[:2], pack("B", NEW_KIND + 1) + batch.parts[2][1:])))

    def test_a_batch_that_is_longer_than_its_event_is_left_out(self):
        self.assert_only_the_last_batch_is_lost(lambda batch: batch.but(parts=(pack("I", 2**32 - 1), *batch.parts[1:])))

    def test_no_damaged_byte_changes_the_length_of_the_request(self):
        whole = Request().logged()
        start = whole.index(pack("IQ", 1, 2)) - 9  # of the second batch, by its thread
        size = int.from_bytes(whole[start:start + 4], "little")
        for at in range(start, start + 4 + size):
            with self.subTest(byte=at - start):
                stacks, _ = self.convert(whole[:at] + b"\xff" + whole[at + 1:])
                self.assertAlmostEqual(sum(stacks.values()), 70, delta=0.01)

"""The owner of a lock is a system's thread id until .NET 10, and a managed one from .NET 11."""
import support
from builders import clr
from builders.event import Event, pack, utf16
from builders.nettrace import Recording
from support import folded, run, trace, weight_under

UNKNOWN = "[unknown holder]"


def printed(name):
    return {key: int(value) for key, value in (line.split("=") for line in support.printed(name).split())}


def runtime(major):
    numbers = pack("9H", 2, major, 0, 0, 0, major, 0, 0, 0)
    return Event(clr.RUNDOWN, 187, 0, (clr.INSTANCE, numbers, bytes(5), utf16(""), bytes(16), utf16("")))


def managed_thread(managed_id, tid, listed=False):
    provider, number = (clr.RUNDOWN, 159) if listed else (clr.RUNTIME, 85)
    return Event(provider, number, 0, (bytes(20), pack("II", managed_id, tid), clr.INSTANCE))


class Recorded(support.TestCase):
    def check(self, name, holders):
        stacks, waited = folded(trace(name), "-p", "lock-holders"), printed(name)
        for holder, frame in holders.items():
            self.assertAlmostEqual(weight_under(stacks, frame), waited[holder], delta=0.05 * waited[holder], msg=holder)
        self.assertLess(weight_under(stacks, "Bystander"), 1000)
        self.assertEqual(sum(stacks.values()), sum(folded(trace(name), "-p", "contention").values()))

    def test_both_kinds_of_lock_name_the_systems_id_on_9(self):
        self.check("holders-9", {name: name for name in ("OldMonitor", "OldLock", "NewMonitor", "NewLock", "Retired")})

    def test_managed_ids_are_mapped_though_they_are_used_again(self):
        ids = printed("holders-11")
        self.assertEqual({ids[f"{name}.id"] for name in ("NewMonitor", "NewLock", "Bystander0")}, {ids["Retired.id"]})
        self.check("holders-11", {"Retired": UNKNOWN,
                                  **{name: name for name in ("OldMonitor", "OldLock", "NewMonitor", "NewLock")}})


class Built(support.TestCase):
    def contended(self, *rundown, pid=1):
        """The owner is 15, which is the system's id of an idle thread, as it may be in a container."""
        recording = Recording(pid=pid).add(1, clr.contention_start(owner=15), stack="App.Want", tid=20)
        recording.add(2, clr.sample(), stack="App.Fifteen", tid=15).add(2, clr.sample(), stack="App.Hold", tid=30)
        return self.write("t.nettrace", recording.add(4, clr.contention_stop(3e6), tid=20).add(9, *rundown).bytes())

    def holders(self, path, **options):
        return folded(path, "-p", "lock-holders", "--names", "short", **options)

    def test_the_rundown_decides_what_kind_of_id_it_is(self):
        listed = managed_thread(15, 30, listed=True)
        self.assertEqual(self.holders(self.contended(runtime(10), listed)), {"App.Fifteen": 3000})
        self.assertEqual(self.holders(self.contended(runtime(11), listed)), {"App.Hold": 3000})
        self.assertEqual(self.holders(self.contended(runtime(12), listed)), {"App.Hold": 3000})

    def test_an_id_that_is_not_mapped_blames_nobody_and_says_what_to_record(self):
        for rundown in ([runtime(11)], [runtime(11), managed_thread(15, 30)], []):
            path = self.contended(*rundown)
            self.assertEqual(self.holders(path), {UNKNOWN: 3000})
            self.assertIn("tracemill record PID -p lock-holders", run("top", path, "-p", "lock-holders").stderr)

    def test_an_owner_that_the_rundown_no_longer_lists_needs_a_recording_from_the_start(self):
        path = self.contended(runtime(11), managed_thread(16, 30, listed=True))
        self.assertEqual(self.holders(path), {UNKNOWN: 3000})
        self.assertIn("from the program's start", run("top", path, "-p", "lock-holders").stderr)

    def test_outside_a_container_the_runtime_need_not_be_known(self):
        self.assertEqual(self.holders(self.contended(pid=5000)), {"App.Fifteen": 3000})

    def test_a_long_log_gives_the_same_with_and_without_a_temporary_folder(self):
        recording = Recording()
        for turn in range(12_000):
            recording.add(turn, clr.contention_start(owner=3), stack="App.Want", tid=20)
            recording.add(turn + 0.25, clr.sample(), stack=f"App.Hold{turn // 6000}", tid=30)
            recording.add(turn + 0.5, clr.contention_stop(5e5), tid=20)
        path = self.write("t.nettrace", recording.add(12_000, runtime(11), managed_thread(3, 30, listed=True)).bytes())
        for folder in (self.tmp, self.tmp / "absent"):
            self.assertEqual(self.holders(path, env={"TMPDIR": str(folder)}),
                             {"App.Hold0": 3_000_000, "App.Hold1": 3_000_000})

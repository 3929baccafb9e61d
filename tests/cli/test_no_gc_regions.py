"""A no-GC region takes a collection's number, and may collect, but is neither a loss nor a call of GC.Collect."""
import json

import support
from builders import clr
from builders.nettrace import Recording
from support import folded, gc_rows, info, run, trace


class Regions(support.TestCase):
    def test_real_regions_are_no_loss_and_only_calls_of_collect_are_blamed(self):
        path = trace("regions-11")
        said = {key: int(value) for key, value in (line.split("=") for line in support.printed("regions-11").split())}
        self.assertLess(said["induced"], len(gc_rows(path)))
        self.assertLess(len(gc_rows(path)), said["counted"])
        findings = json.loads(run("gc", path, "--strict", "--json").stdout)["findings"]
        induced, = (finding for finding in findings if finding["kind"] == "induced")
        self.assertTrue(induced["message"].startswith(f"{said['induced']} of "), induced["message"])
        stacks = folded(path, "-p", "gc-induced", "--weight", "count")
        self.assertEqual(sum(stacks.values()), said["induced"])
        self.assertNotIn("NoGCRegion", "".join(stacks))

    def lost(self, reason, next_number):
        """Collection 1, a pause that has only a trigger, and the next collection."""
        recording = Recording().play(clr.collection(10, 1))
        recording.add(30, clr.suspend_begin(), clr.suspend_end(), clr.gc_triggered(reason)).add(31, clr.restart_end())
        recording.play(clr.collection(50, next_number))
        return info(self.write("t.nettrace", recording.bytes()))["collections_lost"]

    def test_a_region_explains_one_number_and_no_more(self):
        self.assertEqual([self.lost(clr.INDUCED, number) for number in (3, 6)], [0, 3])

    def test_a_trigger_by_allocation_without_its_collection_is_a_loss(self):
        self.assertEqual(self.lost(clr.ALLOC_SMALL, 3), 1)

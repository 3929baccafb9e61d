"""The activity ids of events, as the events command prints them."""
import json
import struct
import uuid

import support
from builders.event import Event
from builders.nettrace import Recording
from support import run


class ActivityIds(support.TestCase):
    def test_rows_end_with_the_ids_and_text_shows_a_path(self):
        codes = bytes([0x14, 0xC1, 0x2C, 0x2D, 0x88, 0x13]).ljust(12, b"\0")
        own = codes + struct.pack("<I", (sum(struct.unpack("<3I", codes)) + 0x599D99AD) % 2**32)
        related, paid = bytes(range(16)), Event("Shop", 1, name="Paid")
        ids = [str(uuid.UUID(bytes_le=guid)) for guid in (own, related)]
        recording = Recording().add(1, paid, labels={"activity": own, "related": related}).add(2, paid)
        path = self.write("t.nettrace", recording.bytes())
        for args in ((), ("--stacks",)):
            command = ("events", path, "--match", "Paid", *args)
            rows = [json.loads(line) for line in run(*command, "--json").stdout.splitlines()]
            self.assertEqual([list(row.values())[-2:] for row in rows], [ids, [None, None]])
            lines = run(*command, "-f", "csv").stdout.splitlines()
            self.assertEqual([line.split(",")[-2:] for line in lines],
                             [["activity_id", "related_activity_id"], ids, ["", ""]])
            self.assertIn(f"activity_id=//1/4/300/2/5000  related_activity_id={ids[1]}", run(*command).stdout)

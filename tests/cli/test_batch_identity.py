"""batch knows a recording by its content, under any name or packing."""
import gzip
import json
import struct
import subprocess

import support
from builders import etl
from test_batch import Case, nettrace, tarred, windows


def unpacked(name):
    return subprocess.run(["zstd", "-dc", support.TESTDATA / name], capture_output=True, check=True).stdout


def still_open(log):
    """An ETL file as it is before its header gets the end time and the number of buffers."""
    end_time_at, buffers_written_at = 120, 140
    data = bytearray(log)
    struct.pack_into("<q", data, end_time_at, 0)
    struct.pack_into("<I", data, buffers_written_at, 0)
    return bytes(data)


class Identity(Case):
    def counted(self):
        return sorted(name for name, repeats in self.column("same_as").items() if repeats is None)

    def test_each_reader_sees_through_each_packing(self):
        recordings = {
            "nettrace": unpacked("cpu.nettrace.zst"),
            "gcdump": unpacked("aot.gcdump.zst"),
            "speedscope": gzip.decompress((support.TESTDATA / "cpu.dotnet-trace.speedscope.json.gz").read_bytes()),
            "etl": windows(),
        }
        for kind, data in recordings.items():
            self.fill({f"{kind}/bare": data, f"{kind}/gz": gzip.compress(data, 1),
                       f"{kind}/zip": etl.zipped({"a": data}), f"{kind}/tgz": gzip.compress(tarred([("b", data)]), 1)})
        self.fill({"etl/x.diagsession": etl.diagsession({"sc.user_aux.etl": recordings["etl"]})})
        self.assert_counts(self.batch(), traces=17, failed=0)
        self.assertEqual([name.split("/")[0] for name in self.counted()], sorted(recordings))
        self.assertEqual(len(set(self.column("fingerprint").values())), len(recordings))

    def test_recordings_with_one_header_are_different(self):
        self.fill({f"{n}.nettrace": nettrace(n) for n in range(1, 9)})
        self.fill({f"{n}.etl": windows(n) for n in range(1, 9)})
        self.fill({"leaf.nettrace": nettrace(1, "App.Worm"), "leaf.etl": windows(1, "App.Worm")})
        self.batch()
        self.assertEqual(len(self.counted()), 18)

    def test_a_cut_copy_is_known_when_it_is_gone(self):
        data = unpacked("cpu.nettrace.zst")
        packed = gzip.compress(data)
        self.fill({"a": data[:len(data) // 3], "b": packed[:len(packed) * 9 // 10], "c": data})
        for name in "abc":
            self.batch(inputs=[f"in/{name}"])
            (self.tmp / "in" / name).unlink()
            self.assertEqual(self.counted(), [name])

    def test_a_log_that_was_copied_while_open_is_a_piece(self):
        log = windows(40, buffer_records=4, buffer_size=4096)
        self.fill({"a.etl": still_open(log)[:3 * 4096], "b.etl": still_open(log), "c.etl": log})
        self.batch()
        self.assertEqual(self.counted(), ["c.etl"])

    def test_the_parts_of_a_log_may_lie_beside_it_or_in_an_archive(self):
        parts = {"x.etl": windows(2), "x.kernel.etl": windows(3, "App.Other")}
        self.fill({"alone/x.etl": parts["x.etl"], "x.etl.zip": etl.zipped(parts), **parts})
        self.batch()
        prints = self.column("fingerprint")
        self.assertEqual(prints["x.etl"], prints["x.etl.zip"], json.dumps(prints))
        self.assertEqual(self.counted(), ["x.etl"])

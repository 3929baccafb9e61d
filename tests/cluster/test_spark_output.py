"""What the Spark job refuses before it starts Spark."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

JOB = Path(__file__).resolve().parents[2] / "scripts/spark_job.py"


class OutputFolder(unittest.TestCase):
    def test_the_copy_of_the_manifest_replaces_no_other_manifest(self):
        for others in ([], ["merged.gc.csv", ".parts/a.cpu.pb.gz"]):
            with self.subTest(others), tempfile.TemporaryDirectory() as work:
                for name in ("manifest.jsonl", *others):
                    path = Path(work, "out", name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text("precious\n")
                Path(work, "files").write_text("a.nettrace\n")
                done = subprocess.run([sys.executable, JOB, "--binary", sys.executable, "--files-from", "files",
                                       "-o", "out", "--keep", "kept"], cwd=work, capture_output=True, text=True)
                self.assertEqual(done.returncode, 1)
                self.assertIn("has a manifest.jsonl of its own", done.stderr)
                self.assertEqual(Path(work, "out/manifest.jsonl").read_text(), "precious\n")

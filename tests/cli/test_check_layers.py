"""scripts/check_layers.py, on small source trees."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check_layers.py"


class CheckLayers(unittest.TestCase):
    def faults(self, files):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder)
            for name, text in files.items():
                (source / name).parent.mkdir(parents=True, exist_ok=True)
                (source / name).write_text(text + "\n")
            for path in source.rglob("*.c"):
                subprocess.run(["cc", "-c", path, "-o", path.with_suffix(".o")], check=True)
            result = subprocess.run([sys.executable, SCRIPT, source, "--objects", source],
                                    capture_output=True, text=True)
        self.assertEqual(result.returncode, 1 if result.stderr else 0)
        return result.stderr

    def test_an_allowed_include_passes(self):
        self.assertEqual(self.faults({"write/a.h": '#include "model/b.h"', "model/b.h": ""}), "")

    def test_an_indirect_include_is_followed(self):
        faults = self.faults({"write/a.h": '#include "model/b.h"', "model/b.h": '#include "cli/c.h"', "cli/c.h": ""})
        self.assertIn("write/ may not reach cli/: write/a.h -> model/b.h -> cli/c.h", faults)

    def test_only_collecting_reaches_the_session(self):
        def faults_of(name):
            return self.faults({name: '#include "normalize/session/session.h"', "normalize/session/session.h": ""})
        for name in "normalize/a.h", "topics/gc/collect.h", "topics/gc/collect/a.h":
            self.assertEqual(faults_of(name), "")
        for name in "topics/gc/gc.h", "topics/gc/print.h", "profiles/a.h", "cli/collect.h":
            self.assertIn(f"only collecting may reach the session: {name} ->", faults_of(name))

    def test_printing_reaches_an_answer_and_nothing_of_the_pass(self):
        for hidden in "normalize/result.h", "profiles/trace.h", "topics/gc/collect.h":
            files = {"topics/gc/gc.h": f'#include "{hidden}"', hidden: ""}
            self.assertEqual(self.faults(files), "")
            files["topics/gc/print/a.h"] = '#include "topics/gc/gc.h"'
            self.assertIn(f"only its answer: topics/gc/print/a.h -> topics/gc/gc.h -> {hidden}", self.faults(files))
        self.assertEqual(self.faults({"topics/gc/print.h": '#include "topics/gc/gc.h"', "topics/gc/gc.h": ""}), "")

    def test_a_circle_of_includes_fails(self):
        faults = self.faults({"io/a.h": '#include "io/b.h"', "io/b.h": '#include "io/a.h"'})
        self.assertIn("include each other: io/a.h -> io/b.h -> io/a.h", faults)

    def test_a_circle_of_calls_fails(self):
        faults = self.faults({"io/a.c": "void b(void); void a(void) { b(); }",
                              "io/b.c": "void a(void); void b(void) { a(); }"})
        self.assertIn("call each other: io/a.c -> io/b.c -> io/a.c", faults)

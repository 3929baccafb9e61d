"""The help, the man page, the completions, and the commands that the README and the recipes show."""
import os
import re
import shutil
import subprocess

import support
from support import run

# For each command of a recipe: a recording with that symptom, and the cause that the command must show.
# No recording has both a starved pool and the events of waits.
RECIPES = {
    "An endpoint is slow": [("service-templates", "GET /checkout/{id}"), ("service-templates", "CheckFraudAsync"),
                            ("service-templates", "GET /checkout/{id}")],
    "One request was slow": [("service-templates", "RecountYear"), ("service-templates", "RecountYear")],
    "High CPU": [("cpu", "Shop.Cpu.Burn"), ("cpu", "Shop.Cpu.Sixty"), ("cpu", "Shop.Cpu.Burn")],
    "Memory growth": [("leak", "InducedCompacting"), ("leak", "Shop.Leak.Remember")],
    "GC pauses": [("gc", "were induced"), ("gc", "ForegroundGC"), ("gc", "gc-preparation")],
    "Lock contention": [("service-templates", "Inventory.Read"), ("service-templates", "Inventory.CallWarehouse"),
                        ("service-templates", "Inventory.Read")],
    "A starved thread pool": [("service", "Thread-pool starvation"), ("waits", "Shop.Requests.Run")],
}


def commands():
    return re.findall(r"(?m)^  ([a-z]+)  ", run("--help").stdout)


class Help(support.TestCase):
    def test_the_version_is_printed(self):
        self.assertRegex(run("--version").stdout, r"^tracemill \d+\.\d+\.\d+\n$")

    def test_each_command_has_an_example_and_its_options_in_every_form(self):
        texts = {kind: run("generate", kind).stdout.replace("\\-", "-") for kind in ("man", "bash", "zsh", "fish")}
        self.assertGreater(len(commands()), 15)
        for command in commands():
            text = run(command, "--help").stdout
            self.assertIn(f"Example:\n  tracemill {command} ", text)
            for option in re.findall(r"(?m)^  (?:-\w, |    )--([\w-]+)", text):
                for kind, generated in texts.items():
                    self.assertIn(f"-l {option}" if kind == "fish" else f"--{option}", generated)

    def test_the_man_page_renders_without_a_warning(self):
        done = subprocess.run([support.need("groff"), "-man", "-ww", "-Tutf8"], input=run("generate", "man").data,
                              capture_output=True, check=True)
        self.assertEqual(done.stderr, b"")
        self.assertIn(b"speedscope", done.stdout)

    def test_bash_completes_commands_options_and_values(self):
        script = self.write("bash", run("generate", "bash").data)
        for line, want in (("conv", "convert"), ("top --ow", "--own"), ("convert -f fo", "folded")):
            probe = f"COMP_WORDS=(tracemill {line}); COMP_CWORD={len(line.split())}; _tracemill; echo $COMPREPLY"
            self.assertEqual(subprocess.check_output(["bash", "-c", f". {script}; {probe}"], text=True), want + "\n")

    def test_fish_completes_values(self):
        script = self.write("fish", run("generate", "fish").data)
        probe = f"source {script}; complete -C 'tracemill convert -f fo'"
        self.assertRegex(subprocess.check_output([support.need("fish"), "-N", "-c", probe], text=True), "^folded")

    def test_zsh_parses_its_completions(self):
        script = self.write("zsh", run("generate", "zsh").data)
        self.assertEqual(subprocess.run([support.need("zsh"), "-n", script]).returncode, 0)


class Shown(support.TestCase):
    def shown(self, text):
        lines = "".join(re.findall(r"(?s)```sh\n(.*?)```", text)).splitlines()
        return [line for line in lines if re.match(r"(build/)?tracemill (?!watch|record)", line)]

    def works(self, line):
        environment = {**os.environ, "PATH": f"{self.tmp}/build:{os.environ['PATH']}"}
        return subprocess.run(["bash", "-o", "pipefail", "-c", line], cwd=self.tmp, env=environment,
                              capture_output=True)

    def setUp(self):
        super().setUp()
        (self.tmp / "build").mkdir()
        (self.tmp / "build/tracemill").symlink_to(support.BINARY)
        (self.tmp / "testdata").symlink_to(support.TESTDATA)

    def test_the_readmes_commands_work(self):
        lines = self.shown((support.ROOT / "README.md").read_text())
        self.assertGreater(len(lines), 3)
        for line in lines:
            done = self.works(line)
            self.assertEqual(done.returncode, 0, (line, done.stderr))

    def test_each_recipe_finds_the_cause_in_a_recording_of_its_symptom(self):
        sections = (support.ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]
        recipes = {section.split("\n")[0]: self.shown(section) for section in sections}
        self.assertEqual({title: len(lines) for title, lines in recipes.items()},
                         {title: len(checks) for title, checks in RECIPES.items()})
        for title, lines in recipes.items():
            for line, (recording, cause) in zip(lines, RECIPES[title]):
                with self.subTest(line, recipe=title):
                    shutil.copy(support.trace(recording), self.tmp / "app.nettrace")
                    done = self.works(line)
                    self.assertEqual(done.returncode, 0, done.stderr)
                    output = re.search(r" -o (\S+)", line)
                    self.assertIn(cause, (self.tmp / output[1]).read_text() if output else done.stdout.decode())

    def test_every_page_is_listed_and_every_link_leads_somewhere(self):
        readme = support.ROOT / "README.md"
        for page in (readme, *(support.ROOT / "docs").glob("*.md")):
            self.assertTrue(page == readme or f"(docs/{page.name})" in readme.read_text(), page)
            for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), (page, target))


class Viewers(support.TestCase):
    def test_pprof_is_titled_with_the_program_and_not_the_runtime(self):
        run("convert", support.trace("cpu"), "-p", "wall", "-o", self.tmp / "a.pb.gz")
        text = subprocess.check_output([support.need("go"), "tool", "pprof", "-top", self.tmp / "a.pb.gz"], text=True)
        self.assertIn("File: Workload", text)

"""The help, the man page and the completions."""
import re
import subprocess

import support
from support import run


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


class Viewers(support.TestCase):
    def test_pprof_is_titled_with_the_program_and_not_the_runtime(self):
        run("convert", support.trace("cpu"), "-p", "wall", "-o", self.tmp / "a.pb.gz")
        text = subprocess.check_output([support.need("go"), "tool", "pprof", "-top", self.tmp / "a.pb.gz"], text=True)
        self.assertIn("File: Workload", text)

"""Every tracemill command in the README, the docs and the help runs, and prints what the page shows.

PAGE=docs/gc.md checks one page.
"""
import os
import re

import manual
import support
from stand_ins import Folder
from support import ROOT, run
from test_manual import commands

PAGES = [ROOT / os.environ["PAGE"]] if "PAGE" in os.environ else manual.PAGES

# An inline command is whole if it names a file, a folder or a process. Otherwise it only mentions a command.
OPERAND = re.compile(r"\.(nettrace|gcdump|etl|diagsession|data|zip|pb|folded)\b|\| *tracemill|tracemill generate \w"
                     r"| (TRACE|DIR|PID|\d{4}|(traces|store|out|profiles|results)/?)( |$)| -- \S|--(version|help)$")

# The examples of the help that are meant for another recording than their words suggest.
HELP_INPUTS = {"diff": {"before.nettrace": "gc", "after.nettrace": "gc"}}


class Shown(support.TestCase):
    def check_mention(self, text):
        command, *words = text.partition("tracemill ")[2].split()
        if command != "COMMAND":
            options = re.findall(r"-[-\w]+", run(command, "--help").stdout)
            self.assertEqual([word for word in words if re.match(r"--?\w", word) and word not in options], [])

    def check(self, folder, command):
        if command.is_inline and (not OPERAND.search(command.text) or "tracemill COMMAND" in command.text):
            self.check_mention(command.text)
            return
        chosen = dict(command.settings)
        status = int(chosen.pop("status", 0))
        done = folder.run(command.text, chosen)
        self.assertIn(done.returncode, (0, status), done.stderr)
        output = done.stderr + done.stdout
        if command.shown is not None and not manual.is_shown_by(command.shown, output):
            self.fail(f"the page shows other output than this:\n{output}")

    def test_the_commands_of_each_page(self):
        for number, page in enumerate(PAGES):
            folder = Folder(self.tmp / str(number))
            for command in manual.commands(page.read_text()):
                with self.subTest(f"{page.relative_to(ROOT)}:{command.line}: {command.text}"):
                    self.check(folder, command)

    def test_the_examples_of_the_help(self):
        for number, words in enumerate([[], *([name] for name in commands())]):
            example = re.search(r"Example:\n  (.*)", run(*words, "--help").stdout)[1]
            with self.subTest(example):
                done = Folder(self.tmp / str(number)).run(example, HELP_INPUTS.get("".join(words)))
                self.assertEqual(done.returncode, 0, done.stderr)


class Reading(support.TestCase):
    def test_commands_are_found_wherever_a_page_puts_them(self):
        page = ("Run `tracemill\ninfo a`.\n\n<!-- test: status=3 -->\n"
                "```sh\nmake\nsudo build/tracemill top \\\n  b\n```\n"
                "```text\ntracemill top [TRACE]\n```\n```console\n$ tracemill gc c\nrow\n```\n")
        self.assertEqual([command[:4] for command in manual.commands(page)],
                         [(1, "tracemill info a", None, {}), (7, "sudo build/tracemill top b", None, {"status": "3"}),
                          (14, "tracemill gc c", ["row"], {})])

    def test_shown_output_may_skip_only_where_it_says_so(self):
        for shown, is_true in ((["a", "...", "d 4"], True), (["...", "d..."], True), (["a", "b"], False),
                               (["a", "...", "d 5"], False), (["b", "..."], False)):
            self.assertEqual(manual.is_shown_by(shown, "a\nb\nc\nd 4\n"), is_true, shown)

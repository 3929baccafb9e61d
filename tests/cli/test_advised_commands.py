"""Every command that a message advises is followed, and works. A new message of that kind needs a case."""
import json
import os
import re
import shlex

import support
from advice_cases import BUILT, CASES, FINDINGS, UNPROVOKED
from stand_ins import Folder, mock_program
from support import ROOT, run
from test_html_data import decode
from test_manual import commands
from test_watch import leave_stale_socket

COMMANDS = "|".join(commands())
ADVISED = re.compile(rf"`((?:[^`]*\| )?tracemill [^`]*|(?:{COMMANDS}) [^`]*)`|[(>](tracemill [^)<]*)[)<]"
                     rf"|(?:: |\$ )(tracemill (?:{COMMANDS}) .*)")
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*[a-z]")
# Those of perf, dotnet and other programs, and the one that no command's help lists.
OTHER_OPTIONS = {"--threads", "--itrace", "--show-mmap-events", "--kcore", "--switch-events", "--buildid-mmap",
                 "--call-graph", "--perf-basic-prof", "--rundown", "--diagnostics", "--profiler", "--version"}
C_TOKEN = re.compile(r"""/\*(?s:.*?)\*/|'(?:\\.|[^'])'|(?P<example>\.example = )?"""
                     r"""(?P<text>(?:"(?:\\.|[^"\\])*"[\s\\]*(?:[A-Z]\w+\s+(?="))?)+)""")


def texts_in_the_source():
    """Each run of string literals, with %s for a macro between them. The help's examples have their own test."""
    for path in sorted((ROOT / "src").rglob("*.[ch]")):
        for token in C_TOKEN.finditer(path.read_text()):
            if token["text"] and not token["example"]:
                parts = re.findall(r'"((?:\\.|[^"\\])*)"|([A-Z]\w+)', token["text"])
                text = "".join(literal or ("" if macro.startswith("PRI") else "%s") for literal, macro in parts)
                yield path.relative_to(ROOT), text


def is_advice(text):
    return ADVISED.search(text) or re.search(r"^tracemill (record|summary|%s)|`tracemill", text)


def pattern_of(text):
    """What a printf format can print."""
    pieces = re.split(r"%[.*\d]*(?:zu|llu|[sduf%])?|\\n|\\\"", text)
    return re.compile(".*".join(re.escape(piece.strip()) for piece in pieces), re.DOTALL)


def advised_in(said):
    return [next(filter(None, groups)) for groups in ADVISED.findall(said)]


def follows(typed, advised):
    """Whether a command has the advised words, but for placeholders such as TRACE."""
    words = [word for word in advised.rpartition("| ")[2].split() if not re.search(r"^[A-Z]{2,}\b", word)]
    return set(words) <= set(typed.split())


def unwrapped(text):
    """Joins the lines of a finding's paragraph."""
    return re.sub(r"(?m)^(?! *\$ )(.{70,})\n +(?=[^\s$])", r"\1 ", text)


def with_recordings(command):
    return re.sub(r"@([\w-]+)", r"testdata/\1.nettrace.zst", command)


class Advice(support.TestCase):
    maxDiff = None

    def provoke(self, folder, command):
        for name in BUILT.keys() & command.split():
            (folder.path / name).write_bytes(BUILT[name]())
        if "stale" in command:
            leave_stale_socket(folder.path / "stale")
            leave_stale_socket(folder.path / f"tmp/dotnet-diagnostic-{os.getpid()}-99-socket")
        folder.provide_inputs(command, {})
        done = folder.shell(command.replace("MOCK", shlex.join(mock_program("gc"))))
        pages = [decode(page.read_bytes()) for page in folder.path.glob("*.html")]
        pages += [decode(page.read_bytes()) for page in folder.path.glob("new/merged.*.html")]
        return "\n".join([done.stderr, unwrapped(done.stdout), *(line for page in pages for line in page["warnings"])])

    def follow(self, folder, command):
        done = folder.run(command)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stderr}")

    def check(self, folder, said, steps):
        """Advice that is a whole command, as that of a finding, needs no step of its own."""
        self.assertTrue(advised_in(said), said[:500])
        for step in steps:
            self.follow(folder, step)
        for advised in dict.fromkeys(advised_in(said)):
            if not any(follows(step, advised) for step in steps):
                self.assertIn("tracemill ", advised, "this advice needs a step")
                self.follow(folder, advised.replace("COMMAND --help", "top --help"))

    def test_each_kind_is_provoked_and_followed(self):
        all_said = []
        for number, case in enumerate(CASES):
            with self.subTest(case[0]):
                folder = Folder(self.tmp / str(number))
                provocation, *steps = map(with_recordings, case)
                all_said.append(self.provoke(folder, provocation))
                self.check(folder, all_said[-1], steps)
        unseen = [f"{path}: {text}" for path, text in texts_in_the_source()
                  if is_advice(text) and not any(map(pattern_of(text).search, all_said))
                  and not any(words in text for words in UNPROVOKED)]
        self.assertEqual(unseen, [], "these need a case in advice_cases.py")

    def test_the_command_of_each_kind_of_finding_works(self):
        kinds = re.findall(r'\.name = "([\w-]+)"', (ROOT / "src/model/finding.c").read_text())
        self.assertCountEqual(FINDINGS, kinds)
        folder = Folder(self.tmp)
        for kind, recordings in FINDINGS.items():
            for recording in recordings:
                with self.subTest(kind, recording=recording):
                    summary = folder.run(with_recordings(f"tracemill @{recording} --json")).stdout
                    advised = [each["command"] for each in json.loads(summary)["findings"] if each["kind"] == kind]
                    self.follow(folder, advised[0])

    def test_every_option_that_a_message_names_exists(self):
        """download.c has curl's options."""
        known = set(OPTION.findall("".join(run(name, "--help").stdout for name in commands()))) | OTHER_OPTIONS
        self.assertEqual([f"{path}: {option}" for path, text in texts_in_the_source() if path.name != "download.c"
                          for option in OPTION.findall(text) if option not in known], [])

    def test_the_advice_of_rare_messages_works(self):
        texts = [text for _, text in texts_in_the_source()]
        for number, (words, step) in enumerate(UNPROVOKED.items()):
            with self.subTest(words):
                (text,) = (text for text in texts if words in text)
                self.assertTrue(follows(step, (advised_in(text) or [text])[0]))
                self.follow(Folder(self.tmp / str(number)), with_recordings(step))

"""An option acts or is refused: each option in a command's help is tried on each kind of input."""
import json
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import support
from builders.etl import Recording
from support import folded, gc_rows, run, trace

# What follows the input. `record`, `watch` and `generate` read no file.
COMMANDS_WITHOUT_INPUT = {"record", "watch", "generate"}
WORDS = {"convert": ["-f", "folded", "-o", "-"], "merge": ["-f", "folded", "-o", "-"], "report": ["topN"],
         "lines": ["--focus", "."], "query": ["select 1"], "batch": ["-f", "folded", "-o", "out"],
         "gather": ["-o", "out"]}
# These commands need events that the common inputs lack.
OWN_TRACES = {"requests": "service-routes", "jit": "awaits"}
# Values that no input here leaves unchanged.
VALUES = {
    "profile": "retained", "weight": "count", "by": "thread", "where": "trace=nosuch", "label": "a=b",
    "process": "nosuch", "thread": "nosuch", "request": "nosuch", "from": "1h", "to": "1us", "member": "nosuch",
    "generation": "1", "gc-type": "foreground", "reason": "low-memory", "min-pause": "1h", "snapshot": "9",
    "alloc-source": "profiler", "include": "nosuch", "exclude": ".", "hide": ".", "root": "nosuch", "leaf": "nosuch",
    "focus": "nosuch", "type": "nosuch", "group": "module", "min-percent": "100", "own": "nosuch", "match": "*",
    "at": "1h", "every": "1ms", "min": "0", "number": "1", "slowest": "1", "fail-above": "0", "names": "short",
    "per": "request", "wait-frame": ".", "work-frame": ".", "symbols": "nosuch", "source": "nosuch",
    "route-by": "nosuch",
}
# These say where to write, how to run, or what to do about a fault that these inputs do not have.
NOT_ABOUT_THE_ANSWER = {"output", "format", "json", "plot", "quiet", "help", "max-memory", "strict", "encoding", "jobs",
                        "summary", "files-from", "redo", "shard", "name-root", "label-from", "label-root"}
# These act only on certain data, such as a second row or a truncated stack. Each is still refused for the inputs
# beside it, which cannot have that.
STORED = {"pprof", "folded", "speedscope", "folder"}
WITHOUT_EVENTS = STORED | {"gcdump"}
DEPEND_ON_DATA = {
    **dict.fromkeys(["addresses", "repair-stacks", "wait-frame", "work-frame"], WITHOUT_EVENTS),
    "symbols": STORED,
    "paths": WITHOUT_EVENTS,
    "calls": WITHOUT_EVENTS,
    **dict.fromkeys(["number", "slowest", "min", "every", "source", "verbose", "inclusive", "normalize", "fail-above",
                     "weight", "names", "own", "min-percent"], set()),
}
# Likewise for one command. `diff` compares an input with itself, and a batch's labels go to its manifest and pprof.
IDLE_HERE = re.compile(r"gc etl --(generation|gc-type|reason|min-pause)|timeline gcdump .*|(diff|timeline) \w+ --hide|"
                       r"top \w+ --stacks|batch \w+ --(label|member)|info gcdump --profile")


def commands():
    return re.findall(r"(?m)^  ([a-z]+)  ", run("--help").stdout)


def options_of(command):
    """Returns the name of each option in the help, and whether it takes a value."""
    found = re.findall(r"(?m)^  (?:-\w, |    )--([\w-]+)( [A-Z])?", run(command, "--help").stdout)
    return {name: bool(value) for name, value in found}


class EveryOption(support.TestCase):
    def make_inputs(self):
        source = trace("linux-gc")
        inputs = {"nettrace": source, "gcdump": support.TESTDATA / "aot.gcdump.zst",
                  "etl": self.write("a.etl", Recording().sample(10, "App.Main").rundown().bytes())}
        for kind, name in (("pprof", "a.pb.gz"), ("folded", "a.folded"), ("speedscope", "a.speedscope.json")):
            inputs[kind] = self.tmp / name
            run("convert", trace("locks"), "-p", "contention", "-o", inputs[kind])
        inputs["folder"] = self.tmp / "folder"
        run("batch", trace("locks"), "-p", "contention", "-o", inputs["folder"])
        return inputs

    def outcome(self, command, path, words):
        with tempfile.TemporaryDirectory(dir=self.tmp) as folder:
            paths = [path, path] if command == "diff" else [path]
            done = run(command, *paths, *WORDS.get(command, []), *words, status=None, cwd=folder)
            files = {str(file.relative_to(folder)): file.read_bytes() for file in Path(folder).glob("out/*")
                     if file.suffix in (".folded", ".csv")}
            warnings = [json.loads(line)["warnings"] for manifest in Path(folder).glob("out/manifest.jsonl")
                        for line in manifest.read_text().splitlines()]
        return done.status, done.stdout, done.stderr, files, warnings

    def ignored_options(self, command, options, kind, path):
        """Returns None if the command does not take this input."""
        plain = self.outcome(command, path, [])
        if plain[0] or (command == "batch" and not plain[3]):
            return None
        ignored = []
        for name, takes_value in options.items():
            if name in NOT_ABOUT_THE_ANSWER or kind not in DEPEND_ON_DATA.get(name, {kind}):
                continue
            if self.outcome(command, path, [f"--{name}", *([VALUES[name]] if takes_value else [])]) == plain:
                ignored.append(f"{command} {kind} --{name}")
        return ignored

    def test_no_option_is_ignored(self):
        inputs = self.make_inputs()
        helps = {command: options_of(command) for command in commands() if command not in COMMANDS_WITHOUT_INPUT}
        self.assertGreater(len(helps), 15)
        cases = [(command, options, *entry) for command, options in helps.items() for entry in inputs.items()]
        cases += [(command, helps[command], "nettrace", trace(name)) for command, name in OWN_TRACES.items()]
        with ThreadPoolExecutor(min(os.cpu_count(), 4)) as pool:
            found = list(pool.map(lambda case: self.ignored_options(*case), cases))
        self.assertEqual({case[0] for case, lines in zip(cases, found) if lines is not None}, set(helps))
        ignored = [line for lines in found for line in lines or () if not IDLE_HERE.fullmatch(line)]
        self.assertFalse(ignored, "these change nothing:\n" + "\n".join(ignored))


class Refusals(support.TestCase):
    def stored(self, name="a.pb.gz"):
        run("convert", trace("locks"), "-p", "contention", "-o", self.tmp / name)
        return self.tmp / name

    def test_a_refusal_names_the_option_and_the_reason(self):
        locks = trace("locks")
        for words, reason in (
                (["top", self.stored(), "--large"], "--large needs the events of a trace, and this is a pprof profile"),
                (["top", self.stored(), "--by", "process"], "--by process needs processes"),
                (["top", self.stored("a.folded"), "--weight", "count"], "--weight needs sample types"),
                (["top", locks, "-p", "contention", "--no-rethrows"], "the contention profile has none"),
                (["top", trace("linux-cpu"), "--wait-frame", "Spin"], "--wait-frame needs thread samples"),
                (["convert", locks, "-f", "gc-csv", "-o", "-", "--hide", "a"], "--hide needs stacks, and gc-csv"),
                (["convert", locks, "-f", "folded", "-o", "-", "--label", "a=b"], "use -f pprof"),
                (["events", locks, "--names", "short"], "--names needs --stacks"),
                (["gc", locks, "--list", "--symbols", "."], "--symbols cannot act with --list")):
            with self.subTest(words=words):
                self.assertIn(reason, run(*words, status=(1, 2)).stderr)

    def test_the_help_leaves_out_what_a_command_always_refuses(self):
        for command, option in (("jit", "request"), ("heap", "repair-stacks"), ("merge", "aggregate")):
            self.assertNotIn(option, options_of(command))
            words = [f"--{option}", *([VALUES[option]] if option in VALUES else [])]
            self.assertIn(f"`{command}` has none", run(command, trace("locks"), *words, status=2).stderr)

    def test_of_several_inputs_an_option_must_act_on_one(self):
        stored, source = self.tmp / "large.pb.gz", trace("gc")
        run("convert", source, "--large", "-o", stored)
        for pair in ((stored, source), (source, stored)):
            self.assertIn("large.pb.gz: warning: --large does not act", run("diff", *pair, "--large").stderr)
        self.assertIn("--large needs", run("top", stored, stored, "--large", status=2).stderr)
        self.assertIn("--from needs", run("diff", stored, source, "--from", "1ms", status=1).stderr)

    def test_in_a_batch_an_option_must_act_on_one_output(self):
        words = ["batch", trace("locks"), "-o", self.tmp / "out", "--hide", "System", "--generation", "0"]
        self.assertIn("--hide needs stacks", run(*words, "-f", "gc-csv", status=2).stderr)
        self.assertIn("--generation needs collections", run(*words, "-f", "folded", status=2).stderr)
        run(*words, "-f", "folded,gc-csv")


class Acting(support.TestCase):
    def test_a_stored_profile_gets_the_names_that_its_trace_gives(self):
        for name in ("names", "dynamic"):
            for ending in ("pb.gz", "folded"):
                stored = self.tmp / f"{name}.{ending}"
                run("convert", trace(name), "-o", stored)
                for style in ("short", "source"):
                    with self.subTest(stored=stored.name, style=style):
                        self.assertEqual(set(folded(stored, "--names", style)),
                                         set(folded(trace(name), "--names", style)))

    def test_top_groups_by_thread(self):
        self.assertRegex(run("top", trace("cpu"), "--by", "thread").stdout, r"main \(\d+\)")

    def test_filters_of_collections_act_on_gc_induced(self):
        induced = gc_rows(trace("gc"), "--reason", "induced")
        pauses = sorted(float(row["pause_ms"]) for row in induced)
        limit = ["--min-pause", f"{(pauses[0] + pauses[-1]) / 2:.3f}ms"]
        wanted = len(gc_rows(trace("gc"), "--reason", "induced", *limit))
        self.assertLess(wanted, len(induced))
        profile = ["-p", "gc-induced", "--weight", "count"]
        self.assertEqual(sum(folded(trace("gc"), *profile, *limit).values()), wanted)
        run("batch", trace("gc"), "-o", self.tmp, "-f", "folded", *profile, *limit)
        written, = self.tmp.glob("*.folded")
        self.assertEqual(sum(support.parse_folded(written.read_text()).values()), wanted)
        none = run("top", trace("gc"), *profile, "--min-pause", "1h", status=1)
        self.assertIn("the filters leave no induced collection", none.stderr)

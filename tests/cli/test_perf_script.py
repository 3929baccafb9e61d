"""The text of `perf script` with each choice of fields, as people save it, and in perfcollect's archives."""
import gzip
import io
import itertools
import json
import random
import subprocess
import tarfile

import support
from support import folded, info, run, zip_of

TO_FOLDED = ("-f", "folded", "-o", "-")
STACK = ("4005b1 work+0x21 (/app/server)", "400600 main+0x3a (/app/server)")
STACKS = {"server!main;server!work": 3}


def frame_lines(frames):
    return "".join("\t{:>16} {}\n".format(*frame.split(" ", 1)) for frame in frames)


def sample(heading, frames=STACK):
    return f"{heading} \n{frame_lines(frames)}\n"


def samples(heading="server 7/8 [001] {time}:    1000000 cpu-clock:", frames=STACK, count=3):
    return "".join(sample(heading.format(time=f"100.{1000 * i:06}"), frames) for i in range(count))


def unpacked(name):
    return subprocess.run([support.need("zstd"), "-dc", support.TESTDATA / name], capture_output=True).stdout


def report(*args, **options):
    return json.loads(run(*args, "--json", **options).stdout)


class Case(support.TestCase):
    def quietly(self, text, *args):
        """The folded stacks of a text that must give no warning."""
        result = run("convert", "-", *TO_FOLDED, *args, stdin=text)
        self.assertEqual(result.stderr, "")
        return support.parse_folded(result.stdout)


class Headings(Case):
    def test_each_choice_of_fields(self):
        for heading in ("server     8 {time}:    1000000 cpu-clock:",
                        "server     7/8     [001] {time}000:    1000000   cpu-clock:pppH:",
                        "server     8 [-01] U     {time}:    1000000 cpu-clock:u:",
                        "server     8 2026-01-02 03:04:05.678901 {time}:    1000000 cpu-clock:",
                        "server     8 {time}: cpu-clock:",
                        "server     8    1000000 cpu-clock:",
                        "server\t7/8\t\t[000] {time}:\t\t\t1000000 cpu-clock:",
                        "{time}:    1000000 task-clock:"):
            with self.subTest(heading):
                self.assertEqual(self.quietly(samples(heading, count=30)), {"server!main;server!work": 30})
                self.assertEqual(self.quietly(samples(heading, count=30), "--weight", "time").total(), 30000)

    def test_times_may_count_from_the_start_or_from_the_line_before(self):
        def printed(microseconds):
            text = "".join(sample(f"server 7/8 {time / 1e6:.6f}:    1000000 cpu-clock:") for time in microseconds)
            result = run("events", "-", "--match", "cpu-clock", stdin=text)
            self.assertEqual(result.stderr, "")
            return result.stdout

        gaps = [0, 1000, 1003, 1500000, 998, 1000, 40000, 1001]
        times = list(itertools.accumulate(gaps))
        absolute = printed(100_000_000 + time for time in times)
        self.assertEqual(absolute.count("cpu-clock"), len(gaps))
        self.assertEqual(printed(times), absolute)
        self.assertEqual(printed(gaps), absolute)

    def test_a_thread_name_may_hold_anything(self):
        for name in (".NET TP Worker", "pool 12", "77", "cc1", "k/2", "k/[2]", "a: b", "v 1.5: x", "#1", "x U"):
            for fields in ("7/8 [001]", "    8"):
                with self.subTest(name=name, fields=fields):
                    text = samples(f"{name} {fields} {{time}}:    1000000 cpu-clock:")
                    thread = report("threads", "-", stdin=text)["threads"][0]
                    self.assertEqual((thread["name"], thread["tid"]), (name, 8))

    def test_samples_without_stacks(self):
        line = "{:>16}     8 100.00{}000:    1000000 cpu-clock:  {:>16} work+0x21 (/app/server){}\n"
        for name, more in (("dd", ""), ("fourteen chars", "\n  server.c:5"), ("dd", " insn: 48 01 c8")):
            text = "".join(line.format(name, i, "4005b1", more) for i in range(3))
            self.assertEqual(self.quietly(text), {"server!work": 3})

    def test_samples_that_are_only_frames(self):
        for heading in ("", "server ", "cc1 "):
            self.assertEqual(folded("-", stdin=f"{heading}\n{frame_lines(STACK)}\n" * 3), STACKS)
        text = "     55e60b8311ba work\n     55e60b8311b0 [unknown]\n     55e60b8311ba work\n"
        self.assertEqual(folded("-", stdin=text), {"work": 2, "?": 1})

    def test_the_header_gives_what_headings_leave_out(self):
        event = "# ========\n# event : name = cpu-clock, , { sample_period, sample_freq } = "
        long_comments = "# sibling threads : 0-1\n" * 1000
        for header in (event + "500, freq = 1\n", event + "2000000, disabled = 1\n" + long_comments,
                       "# cmdline : perf record -F 500 -g\n# event : name = cpu-clock, type = 1\n"):
            self.assertEqual(self.quietly(header + samples("server     8"), "--weight", "time").total(), 6000)

    def test_other_events_are_not_added_to_cpu(self):
        text = samples() + sample("server 7/8 [001] 100.004000:          5 page-faults:", STACK[1:])
        self.assertEqual(self.quietly(text), STACKS)
        self.assertEqual(list(self.quietly(text, "-p", "event:page-faults")), ["server!main"])

    def test_both_spellings_of_sched_switch(self):
        for details in ("prev_comm=a b prev_pid=8 prev_prio=120 prev_state=S ==> next_comm=c:1 next_pid=9 next_prio=1",
                        "a b:8 [120] S ==> c:1:9 [120]"):
            text = sample(f"a b 7/8 [001] 100.000000: sched:sched_switch: {details}")
            listed = run("events", "-", "--match", "*sched_switch", stdin=text).stdout
            self.assertRegex(listed, r"NextThread\W+9\b")

    def test_records_give_processes_and_losses(self):
        text = ("perf-exec     0 0.000000: PERF_RECORD_COMM: perf-exec:7/7\n"
                "server     7 99.000000: PERF_RECORD_COMM exec: server:7/7\n"
                "server     7 99.100000: PERF_RECORD_FORK(7:8):(7:7)\n"
                "PERF_RECORD_FINISHED_ROUND\n"
                "server     7 99.200000: PERF_RECORD_LOST lost 12\n")
        found = info("-", stdin=text + samples("worker     8 {time}:    1000000 cpu-clock:"))
        self.assertEqual([(process["pid"], process["name"]) for process in found["processes"]], [(7, "server")])
        self.assertEqual(found["events_lost"], 12)


class Frames(Case):
    def test_names_keep_their_spaces_and_parentheses(self):
        for frame, name in (("f(int, char (*)(int)) const+0x1f (/app/server)", "server!f(int, char (*)(int)) const"),
                            ("std::function<void ()>::operator()+0x1 (/app/server)", "void ()>::operator()"),
                            ("operator+ (/app/server)", "server!operator+"),
                            ("(anonymous namespace)::f (/app (x86)/server)", "server!(anonymous namespace)::f"),
                            ("LazyCompile: *f a.js:1 (/tmp/perf-7.map)", "LazyCompile: *f a.js:1"),
                            ("Ljava/util/Map$Entry;::get (/tmp/perf-7.map)", "Map$Entry")):
            with self.subTest(frame):
                (stack,) = self.quietly(samples(frames=[f"4005b1 {frame}"]))
                self.assertIn(name, stack)
                self.assertNotRegex(stack, r"\+0x|/app|\.map")

    def test_inlined_frames_are_in_the_module_of_their_host(self):
        plain = samples(frames=("4005b1 add+0x21 (inlined)", *STACK))
        with_lines = plain.replace(" (inlined)\n", "\n  add.h:3 (inlined)\n").replace("server)\n", "server)\n  ??:0\n")
        for text in (plain, with_lines):
            self.assertEqual(self.quietly(text), {"server!main;server!work;server!add": 3})

    def test_source_lines_are_kept(self):
        text = samples().replace("work+0x21 (/app/server)\n", "work+0x21 (/app/server)\n  server.c:57\n")
        self.assertRegex(run("lines", "-", "--focus", "work", stdin=text).stdout, r"(?s)server\.c.*57")

    def test_registers_end_a_stack(self):
        self.assertEqual(self.quietly(samples().replace("\n\n", "\n ABI:2    AX:0x1    BX:0x2 \n")), STACKS)

    def test_a_perf_map_tells_the_process(self):
        frames = ["7f0000001000 void [App] App.Program::Main()[Optimized] (/tmp/perf-7.map)"]
        text = "".join(samples(f"worker {tid} {{time}}:    1000000 cpu-clock:", frames) for tid in (8, 9))
        self.assertEqual(self.quietly(text), {"App!App.Program.Main()": 6})

    def test_code_that_is_mapped_twice_is_named_through_its_mapping(self):
        self.write("perf-7.map", "0x7f0000001000 40 void [App] App.Program::Main()[Optimized]\n")
        text = samples(frames=["21010 [unknown] (/memfd:doublemapper (deleted))"])
        mapping = ("server 7/7 [001] 99.000000: PERF_RECORD_MMAP2 7/7: [0x7f0000000000(0x2000) @ 0x20000 00:01 5 0]: "
                   "r-xs /memfd:doublemapper (deleted)\n")
        self.assertEqual(folded(self.write("a.perf", mapping + text)), {"App!App.Program.Main()": 3})
        self.assertIn("--show-mmap-events", run("top", self.write("b.perf", text)).stderr)


class SavedFiles(Case):
    def test_each_way_of_saving_gives_the_same(self):
        text = samples()
        for name, data in (("CRLF", text.replace("\n", "\r\n")), ("mark", "\ufeff" + text), ("trimmed", text.strip()),
                           ("UTF-16", text.encode("utf-16")), ("spaces", text.expandtabs()),
                           ("no indent", "\n".join(line.strip() for line in text.split("\n"))),
                           ("no empty lines", text.replace("\n\n", "\n")), ("gzip", gzip.compress(text.encode())),
                           ("zip", zip_of({"out.txt": text}))):
            with self.subTest(name):
                self.assertEqual(self.quietly(data), STACKS)

    def test_a_cut_file_keeps_its_whole_samples(self):
        text = samples(count=4)
        for size in range(len(samples()) + 1, len(text) - 2):
            if "\n" in text[size - 1:size + 1]:
                continue
            with self.subTest(size):
                result = run("convert", "-", *TO_FOLDED, stdin=text[:size])
                self.assertEqual(support.parse_folded(result.stdout), STACKS)
                self.assertIn("cut", result.stderr)

    def test_foreign_lines_are_named_once(self):
        text = "Warning:\nProcessed 9 events and lost 1 chunks!\n\nCheck IO/CPU overload!\n\n" + samples() + "done 1\n"
        result = run("convert", "-", *TO_FOLDED, stdin=text)
        self.assertEqual(support.parse_folded(result.stdout), STACKS)
        self.assertRegex(result.stderr, r"\A.*skipped 4 of .* line 1\n\Z")

    def test_other_text_is_not_taken_for_it(self):
        self.assertEqual(folded("-", stdin="main;a b 12\nadd 3\n"), {"main;a b": 12, "add": 3})
        self.assertIn("not a trace", run("info", "-", stdin="app 12.5: started: ok\n", status=1).stderr)

    def test_changed_bytes_never_crash(self):
        text, chance = unpacked("perf-c-family.txt.zst")[:8000], random.Random(1)
        for _ in range(40):
            data = bytearray(text)
            for _ in range(60):
                data[chance.randrange(len(data))] = chance.choice(b"\n\t :/()[]+.#019f\xff")
            run("convert", "-", *TO_FOLDED, stdin=bytes(data), status=(0, 1))


class Perfcollect(Case):
    def members(self, text):
        with tarfile.open(fileobj=io.BytesIO(unpacked("perf-dotnet.tar.zst"))) as archive:
            files = {file.name.rsplit("/")[-1]: archive.extractfile(file).read() for file in archive if file.isfile()}
        files.update({"perf-jit.data": files["perf.data"], "perf.data.txt": text, "perfcollect.log": "Done.\n",
                      "lttngTrace/ust/metadata": "/* CTF 1.8 */\n", "lttngTrace/ust/channel0_0": b"\xc1\x1f\xfc\xc1"})
        return {f"app.trace/{name}": content for name, content in files.items()}

    def test_the_text_is_the_one_recording(self):
        result = run("convert", "-", *TO_FOLDED, stdin=zip_of(self.members(samples())))
        self.assertEqual(support.parse_folded(result.stdout), STACKS)
        self.assertEqual(result.stderr.count("LTTng"), 1)

    def test_perf_data_is_read_if_asked_for_or_if_the_text_names_nothing(self):
        expected = folded(support.TESTDATA / "perf-dotnet.tar.zst")
        self.assertEqual(folded("-", "--member", "perf.data", stdin=zip_of(self.members(samples()))), expected)
        for text in ("", unpacked("perf-dotnet.txt.zst")):
            self.assertEqual(folded("-", stdin=zip_of(self.members(text))), expected)

    def test_a_batch_counts_it_once_packed_or_not(self):
        self.write("packed/app.trace.zip", zip_of(self.members(samples())))
        for name, content in self.members(samples()).items():
            self.write(f"unpacked/{name}", content)
        for folder in ("packed", "unpacked"):
            run("batch", folder, "-o", f"{folder}-out", cwd=self.tmp)
            self.assertEqual(report("top", f"{folder}-out", cwd=self.tmp)["total"], 3)

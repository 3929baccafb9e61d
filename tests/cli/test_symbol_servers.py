"""Where symbols are looked for: folders, symbol stores, and servers on loopback with their cache."""
import email.utils
import gzip
import http.server
import json
import os
import socket
import struct
import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

from builders import etl, universal
from builders.cabinet import lzx_cabinet
from builders.nettrace import Trace
from support import TESTDATA, TestCase, need, run, trace

PDB = (TESTDATA / "Workload.pdb").read_bytes()
# A portable PDB's id opens its #Pdb stream, whose offset stands eight bytes before the stream's name.
ID_AT = int.from_bytes(PDB[PDB.index(b"#Pdb") - 8:][:4], "little")
GUID = uuid.UUID(bytes_le=PDB[ID_AT:ID_AT + 16]).hex
WINDOWS_KEY = f"Workload.pdb/{GUID.upper()}FFFFFFFF/Workload.pdb"
DOTNET_KEY = f"workload.pdb/{GUID}FFFFFFFF/workload.pdb"
CABINET_KEY = WINDOWS_KEY[:-1] + "_"
POINTER_KEY = WINDOWS_KEY.rsplit("/", 1)[0] + "/file.ptr"
OTHER_BUILD = PDB[:ID_AT] + bytes([PDB[ID_AT] ^ 1]) + PDB[ID_AT + 1:]
NATIVE_ID = uuid.UUID(int=0xABCDEF)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.give(self.server.answers.get(self.path[1:], self.server.otherwise))

    def give(self, answer):
        if callable(answer):
            answer(self)
        else:
            self.reply(200, answer)

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def status(code, **headers):
    return lambda handler: handler.reply(code, b"no symbols here", **headers)


def cut(handler):
    handler.reply(200, PDB[:len(PDB) // 2], **{"Content-Length": len(PDB)})


def stall(handler):
    handler.server.ended.wait()


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    os.close(handler.connection.detach())


def stall_halfway(handler):
    handler.reply(200, PDB[:50], **{"Content-Length": len(PDB)})
    stall(handler)


def gzipped(packed):
    return lambda handler: handler.reply(200, packed, **{"Content-Encoding": "gzip"})


def in_turn(*answers):
    """Gives each answer once, and the last one from then on."""
    left = list(answers)
    return lambda handler: handler.give(left.pop(0) if len(left) > 1 else left[0])


def native_key(name):
    return f"{name}/{NATIVE_ID.hex.upper()}1/{name}"


def names_asked(server):
    return [request.split("/")[1] for request in server.requests]


class SymbolCase(TestCase):
    def setUp(self):
        super().setUp()
        self.cache = self.tmp / "home/cache"
        self.env = {"XDG_CACHE_HOME": str(self.tmp / "xdg"), "no_proxy": "*", "NO_PROXY": "*",
                    "TRACEMILL_SYMBOL_TIMEOUT": "", "TRACEMILL_SYMBOL_RETRIES": "0"}

    def serve(self, answers=None, otherwise=status(404)):
        need("curl")
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.answers, server.otherwise, server.requests = answers or {}, otherwise, []
        server.ended = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.path = f"srv*{self.cache}*{server.url}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for step in (server.server_close, server.shutdown, server.ended.set):
            self.addCleanup(step)
        return server

    def lines(self, *paths, **env):
        options = [part for path in paths for part in ("--symbols", path)]
        return run("lines", trace("cpu"), "--focus", "Sixty", "--json", *options, env={**self.env, **env})

    def check(self, found, *paths, **env):
        """Asserts whether the workload got its lines, and returns the warnings."""
        result = self.lines(*paths, **env)
        self.assertEqual(any(row["line"] for row in json.loads(result.stdout)["lines"]), found, result.stderr)
        return result.stderr

    def cached(self, folder=None):
        folder = folder or self.cache
        return [str(path.relative_to(folder)) for path in folder.rglob("*")
                if path.is_file() and path.parent.name != ".misses"]

    def cabinet(self, content=PDB, options=("--zip",)):
        """What gcab makes of `content`; by default with MSZIP."""
        path = self.write("gcab/Workload.pdb", content)
        subprocess.run([need("gcab"), "--create", "--nopath", *options, path.with_suffix(".pd_"), path], check=True)
        return path.with_suffix(".pd_").read_bytes()

    def convert_native(self, names, path):
        """Converts a trace with a sample in one image for each PDB name."""
        recording = etl.Recording()
        for number, name in enumerate(names, 1):
            base = 0x10000000 + number * 0x100000
            recording.add(0, *etl.image_identity(etl.PID, base, name, NATIVE_ID),
                          etl.image(etl.PID, base, f"C:\\app\\m{number}.dll"))
            recording.sample(number, [base + 0x100])
        return run("convert", self.write("native.etl", recording.bytes()), "-f", "folded", "-o", "-",
                   "--symbols", path, env=self.env)


class Folders(SymbolCase):
    def test_each_layout_is_searched_in_any_case(self):
        for number, key in enumerate(["Workload.pdb", "WORKLOAD.PDB", WINDOWS_KEY, DOTNET_KEY, DOTNET_KEY.lower()]):
            with self.subTest(key):
                self.write(f"{number}/{key}", PDB)
                self.check(True, self.tmp / str(number))

    def test_two_tiers_need_their_marker(self):
        self.write(f"store/wo/{WINDOWS_KEY}", PDB)
        self.check(False, self.tmp / "store")
        self.write("store/index2.txt", "")
        self.check(True, f"srv*{self.tmp}/store")

    def test_a_file_may_be_named(self):
        self.check(True, self.write("Workload.pdb", PDB))

    def test_the_search_goes_past_another_build(self):
        self.write("old/Workload.pdb", OTHER_BUILD)
        self.write("new/Workload.pdb", PDB)
        self.check(False, self.tmp / "old")
        self.check(True, f"{self.tmp}/old;{self.tmp}/new")

    def test_a_folder_that_does_not_exist_gets_a_warning(self):
        self.assertIn("nowhere", self.check(False, self.tmp / "nowhere"))


class Servers(SymbolCase):
    def test_either_spelling_is_downloaded_once(self):
        for key in (WINDOWS_KEY, DOTNET_KEY):
            with self.subTest(key):
                self.cache = self.tmp / f"cache-{key == DOTNET_KEY}"
                server = self.serve({key: PDB})
                self.check(True, server.path)
                self.assertEqual(self.cached(), [key])
                self.assertEqual((self.cache / key).read_bytes(), PDB)
                server.requests.clear()
                self.check(True, server.path)
                self.assertEqual(server.requests, [])

    def test_a_windows_cache_folder_means_the_default_cache(self):
        server = self.serve({WINDOWS_KEY: PDB})
        self.check(True, _NT_SYMBOL_PATH=f"cache*C:\\cache;SRV*C:\\symbols*{server.url}/")
        self.assertEqual(self.cached(self.tmp / "xdg/tracemill/symbols"), [WINDOWS_KEY])

    def test_the_default_cache_falls_back_on_home(self):
        self.check(True, self.serve({WINDOWS_KEY: PDB}).url, XDG_CACHE_HOME="", HOME=str(self.tmp))
        self.assertEqual(self.cached(self.tmp / ".cache/tracemill/symbols"), [WINDOWS_KEY])

    def test_a_cache_element_serves_the_servers_after_it(self):
        self.check(True, f"cache*{self.cache};srv*{self.serve({WINDOWS_KEY: PDB}).url}")
        self.assertEqual(self.cached(), [WINDOWS_KEY])

    def test_a_miss_is_remembered_for_a_day(self):
        server = self.serve()
        self.check(False, server.path)
        server.answers[WINDOWS_KEY] = PDB
        server.requests.clear()
        self.check(False, server.path)
        self.assertEqual(server.requests, [])
        for marker in (self.cache / ".misses").iterdir():
            os.utime(marker, (0, marker.stat().st_mtime - 25 * 3600))
        self.check(True, server.path)

    def test_a_miss_holds_for_its_server_only(self):
        self.check(True, self.serve().path, self.serve({WINDOWS_KEY: PDB}).path)

    def test_a_redirect_is_followed(self):
        self.check(True, self.serve({WINDOWS_KEY: status(302, Location="/blob"), "blob": PDB}).path)

    def test_a_failure_is_neither_kept_nor_remembered(self):
        for word, answer in (("cut", cut), ("503", status(503)), ("match", OTHER_BUILD)):
            with self.subTest(word):
                self.cache = self.tmp / f"cache{len(word)}{word[0]}"
                server = self.serve({WINDOWS_KEY: answer})
                self.assertIn(word, self.check(False, server.path).replace(str(self.tmp), ""))
                self.assertEqual(self.cached(), [])
                server.answers[WINDOWS_KEY] = PDB
                self.check(True, server.path)

    def test_an_endless_promise_is_refused(self):
        server = self.serve({WINDOWS_KEY: status(200, **{"Content-Length": 1 << 40})})
        self.assertIn("larger", self.check(False, server.path))

    def test_a_refused_connection_is_one_warning_without_the_password(self):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            self.env["TRACEMILL_SYMBOL_RETRIES"] = ""
            result = self.convert_native(["a.pdb", "b.pdb"], f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}")
        self.assertEqual(result.stderr.count("no connection"), 1)
        self.assertIn("tried 2 times", result.stderr)
        self.assertNotIn("secret", result.stderr)

    def test_a_damaged_file_in_the_cache_is_replaced(self):
        path = self.write(f"home/cache/{WINDOWS_KEY}", PDB[:20])
        self.check(True, self.serve({WINDOWS_KEY: PDB}).path)
        self.assertEqual(path.read_bytes(), PDB)

    def test_parallel_runs_share_a_cache(self):
        runs = 4
        together = threading.Barrier(runs, timeout=60)

        def when_all_ask(handler):
            together.wait()
            handler.reply(200, PDB)

        server = self.serve({WINDOWS_KEY: when_all_ask})
        with ThreadPoolExecutor(runs) as pool:
            list(pool.map(lambda _: self.check(True, server.path), range(runs)))
        self.assertEqual(self.cached(), [WINDOWS_KEY])
        self.assertEqual((self.cache / WINDOWS_KEY).read_bytes(), PDB)

    def test_names_from_a_trace_stay_in_the_cache_and_in_the_path_of_the_url(self):
        odd = ["a?b#c.pdb", "%2e%2e", "x y@z;&.pdb", "{a,b}[1-2].pdb", "é.pdb"]
        refused = ["..", ".", "dir/..", ".. ", "a\r\nheader: b", "n" * 300, "file.ptr", "FILE.PTR"]
        server = self.serve(otherwise=b"not a PDB")
        self.convert_native([*odd, *refused, "../../up.pdb", "..\\..\\back.pdb"], f"{server.path}/base")
        names = set()
        for request in server.requests:
            self.assertRegex(request, r"^/base/([\w.~%-]+)/[0-9A-Fa-f]{33}/\1$")
            names.add(unquote(request.split("/")[2]))
        self.assertEqual(names, {*odd, "up.pdb", "back.pdb"})
        self.assertEqual({path.name for path in self.tmp.iterdir()}, {"home", "native.etl"})
        self.assertEqual(list(self.cache.parent.iterdir()), [self.cache])
        self.assertEqual(self.cached(), [])

    def test_nothing_is_fetched_or_written_unless_a_server_is_named(self):
        for paths in ([], ["srv*"], [f"srv*{self.tmp}"]):
            self.assertNotIn("curl", self.check(False, *paths, PATH=str(self.tmp)))
        self.assertEqual(list(self.tmp.iterdir()), [])


class Transfers(SymbolCase):
    def test_without_curl_a_warning_says_so(self):
        self.assertIn("curl program", self.check(False, self.serve().path, PATH=str(self.tmp)))

    def test_a_password_is_not_among_the_arguments_of_curl(self):
        server = self.serve({WINDOWS_KEY: PDB})
        self.write("bin/curl", f'#!/bin/sh\necho "$@" >>"$0.arguments"\nexec "{need("curl")}" "$@"\n').chmod(0o755)
        self.check(True, server.path.replace("http://", "http://user:secret@"), PATH=str(self.tmp / "bin"))
        self.assertNotIn("secret", (self.tmp / "bin/curl.arguments").read_text())

    def test_a_quote_in_the_address_reaches_the_server(self):
        server = self.serve()
        self.check(False, server.path + '/a"b')
        self.assertIn(f'/a"b/{WINDOWS_KEY}', server.requests)

    def test_a_passing_failure_is_retried(self):
        self.env["TRACEMILL_SYMBOL_RETRIES"] = ""
        failures = {"503": status(503), "429": status(429), "cut": cut, "reset": reset, "stall": stall_halfway}

        def run_through(name):
            server = self.serve({WINDOWS_KEY: in_turn(failures[name], PDB)})
            warnings = self.check(True, f"srv*{self.tmp / name}*{server.url}",
                                  TRACEMILL_SYMBOL_TIMEOUT="1" if name == "stall" else "")
            self.assertNotIn(server.url, warnings)
            self.assertEqual(server.requests.count(f"/{WINDOWS_KEY}"), 2, name)
            self.assertEqual((self.tmp / name / WINDOWS_KEY).read_bytes(), PDB, name)

        with ThreadPoolExecutor(len(failures)) as pool:
            list(pool.map(run_through, failures))

    def test_retry_after_is_waited_for(self):
        times = []

        def busy_once(handler):
            times.append(time.monotonic())
            handler.give(PDB if len(times) > 1 else status(429, **{"Retry-After": 1}))

        self.check(True, self.serve({WINDOWS_KEY: busy_once}).path, TRACEMILL_SYMBOL_RETRIES="1")
        self.assertGreaterEqual(times[1] - times[0], 1)

    def test_the_timeout_may_have_a_unit(self):
        self.env.update(TRACEMILL_SYMBOL_RETRIES="", TRACEMILL_SYMBOL_TIMEOUT="5m")
        server = self.serve(otherwise=status(503, **{"Retry-After": 3600}))
        self.assertIn("TRACEMILL_SYMBOL_TIMEOUT (300)", self.convert_native(["a.pdb"], server.path).stderr)

    def test_a_server_that_asks_for_a_long_wait_is_left_alone(self):
        self.env["TRACEMILL_SYMBOL_RETRIES"] = ""
        for wait in (3600, email.utils.formatdate(time.time() + 3600, usegmt=True)):
            with self.subTest(wait):
                server = self.serve(otherwise=status(503, **{"Retry-After": wait}))
                self.assertRegex(self.convert_native(["a.pdb", "b.pdb"], server.path).stderr,
                                 r"wait of 3\d\d\d s, more than TRACEMILL_SYMBOL_TIMEOUT \(120\)")
                self.assertEqual(len(server.requests), 1)

    def test_a_server_that_lets_no_connection_through_is_given_up_after_two_tries(self):
        self.env.update(TRACEMILL_SYMBOL_RETRIES="", TRACEMILL_SYMBOL_TIMEOUT="1")
        # Linux drops further attempts while the queue of a listening socket is full.
        with socket.create_server(("127.0.0.1", 0), backlog=0) as full, socket.create_connection(full.getsockname()):
            result = self.convert_native(["a.pdb", "b.pdb"], f"http://127.0.0.1:{full.getsockname()[1]}")
        self.assertEqual(result.stderr.count("no connection could be made in 1 s (tried 2 times)"), 1, result.stderr)
        self.assertNotIn("TRACEMILL_SYMBOL_TIMEOUT", result.stderr)

    def test_gzip_is_asked_for_and_unpacked(self):
        def only_gzipped(handler):
            handler.give(gzipped(gzip.compress(PDB)) if handler.headers["Accept-Encoding"] == "gzip" else status(406))

        self.check(True, self.serve({WINDOWS_KEY: only_gzipped}).path)
        self.assertEqual((self.cache / WINDOWS_KEY).read_bytes(), PDB)

    def test_gzip_without_its_checksum_is_not_kept(self):
        server = self.serve({WINDOWS_KEY: gzipped(gzip.compress(PDB)[:-8])})
        self.assertIn("gzip data is cut short", self.check(False, server.path))
        self.assertEqual(self.cached(), [])

    def test_a_pointer_leads_to_another_server(self):
        other = self.serve({"blob": self.cabinet()})
        self.check(True, self.serve({POINTER_KEY: f"PATH:{other.url}/blob\r\n".encode()}).path)
        self.assertEqual(self.cached(), [WINDOWS_KEY])
        self.assertEqual((self.cache / WINDOWS_KEY).read_bytes(), PDB)

    def test_no_pointer_or_redirect_leads_to_a_local_file(self):
        local = self.write("local/Workload.pdb", PDB)
        server = self.serve({"hop": status(302, Location=local.as_uri())})
        for place in (local, os.path.relpath(local), f"../../../../local/{local.name}", local.as_uri()):
            for prefix in ("", "PATH:"):
                with self.subTest(f"{prefix}{place}"):
                    server.answers[POINTER_KEY] = f"{prefix}{place}".encode()
                    self.assertIn("never read", self.check(False, server.path))
        server.answers[POINTER_KEY] = f"PATH:{server.url}/hop".encode()
        self.assertIn("protocol", self.check(False, server.path))
        server.answers[WINDOWS_KEY] = server.answers["hop"]
        self.assertIn("protocol", self.check(False, server.path))
        self.assertEqual(self.cached(), [])


class GivingUp(SymbolCase):
    def test_a_file_that_stalls_does_not_cost_the_server(self):
        self.env.update(TRACEMILL_SYMBOL_RETRIES="", TRACEMILL_SYMBOL_TIMEOUT="1")
        server = self.serve({native_key("a.pdb"): stall}, otherwise=b"not a PDB")
        warnings = self.convert_native(["a.pdb", "b.pdb"], server.path).stderr
        self.assertRegex(warnings, "a.pdb could not .* timed out .*tried 2 times.*TRACEMILL_SYMBOL_TIMEOUT")
        self.assertEqual(names_asked(server), ["a.pdb", "a.pdb", "b.pdb", "b.pdb"])

    def test_a_server_is_given_up_after_three_stalls_in_a_row(self):
        self.env.update(TRACEMILL_SYMBOL_RETRIES="", TRACEMILL_SYMBOL_TIMEOUT="1")
        server = self.serve(otherwise=stall)
        warnings = self.convert_native(["a.pdb", "b.pdb", "c.pdb"], server.path).stderr
        self.assertRegex(warnings, "cannot be used: .*TRACEMILL_SYMBOL_TIMEOUT.* timed out")
        self.assertEqual(names_asked(server), ["a.pdb", "a.pdb", "b.pdb"])
        self.assertEqual(list(self.cache.iterdir()), [])

    def test_retries_end_while_a_server_keeps_failing_and_resume_once_it_answers(self):
        self.env["TRACEMILL_SYMBOL_RETRIES"] = "1"
        server = self.serve({native_key("e.pdb"): b"not a PDB"}, otherwise=status(503))
        warnings = self.convert_native([f"{letter}.pdb" for letter in "abcdef"], server.path).stderr
        self.assertRegex(warnings, "d.pdb could not .*503 .*not retried")
        tries = [server.requests.count("/" + native_key(f"{letter}.pdb")) for letter in "abcdf"]
        self.assertEqual(tries, [2, 2, 2, 1, 2])
        self.assertFalse((self.cache / ".misses").exists())

    def test_a_refusal_promises_nothing_of_the_next_run(self):
        for code, advice in ((403, "checksums, which no trace has"), (401, "your access")):
            warnings = self.check(False, self.serve(otherwise=status(code)).path)
            self.assertIn(advice, warnings)
            self.assertNotIn("next run", warnings)
            self.assertLessEqual(warnings.count("checksums"), 1)

    def test_a_refusal_is_not_retried(self):
        server = self.serve(otherwise=status(401))
        self.assertIn("401", self.check(False, server.path, TRACEMILL_SYMBOL_RETRIES=""))
        self.assertEqual(len(server.requests), len(set(server.requests)))
        self.assertEqual(list(self.cache.iterdir()), [])


class StandInsOnServers(SymbolCase):
    def test_a_cabinet_is_cached_unpacked(self):
        forms = {"mszip": self.cabinet(), "stored": self.cabinet(options=()), "lzx": lzx_cabinet("Workload.pdb", PDB),
                 "gzipped": gzipped(gzip.compress(self.cabinet()))}
        for name, answer in forms.items():
            with self.subTest(name):
                self.cache = self.tmp / name
                self.check(True, self.serve({CABINET_KEY: answer}).path)
                self.assertEqual(self.cached(), [WINDOWS_KEY])
                self.assertEqual((self.cache / WINDOWS_KEY).read_bytes(), PDB)

    def test_a_bucket_that_refuses_what_it_lacks_gives_its_cabinet(self):
        server = self.serve({CABINET_KEY: self.cabinet()}, otherwise=status(403))
        self.assertNotIn("Workload.pdb", self.check(True, server.path))

    def test_a_server_that_refuses_the_names_of_stand_ins_has_a_miss(self):
        server = self.serve(otherwise=lambda handler: handler.reply(404 if handler.path.endswith(".pdb") else 400))
        self.assertNotIn(server.url, self.check(False, server.path))
        server.requests.clear()
        self.check(False, server.path)
        self.assertEqual(server.requests, [])

    def test_a_bad_stand_in_is_neither_kept_nor_remembered(self):
        whole = self.cabinet()
        flipped = whole[:-20] + bytes([whole[-20] ^ 1]) + whole[-19:]
        cases = [(CABINET_KEY, whole[:len(whole) // 2], "cut short"), (CABINET_KEY, flipped, "damaged"),
                 (CABINET_KEY, status(503), "503"), (POINTER_KEY, status(503), "503"),
                 (POINTER_KEY, b"MSG: The build was purged.\r\n", "The build was purged"),
                 (POINTER_KEY, b"", "not one line"), (POINTER_KEY, b"PATH:a\x1b[2J", "not one line"),
                 (POINTER_KEY, b"x" * 9000, "8192 bytes")]
        for number, (key, answer, words) in enumerate(cases):
            with self.subTest(number):
                self.cache = self.tmp / f"cache{number}"
                server = self.serve({key: answer})
                self.assertIn(words, self.check(False, server.path))
                self.assertEqual(self.cached(), [])
                server.answers[CABINET_KEY] = whole
                self.check(True, server.path)

    def test_a_pointer_to_nothing_is_a_warning_without_its_secret(self):
        server = self.serve()
        server.answers[POINTER_KEY] = f"{server.url}/blob?signature=secret".encode()
        warnings = self.check(False, server.path)
        self.assertRegex(warnings, "file.ptr points, .*404")
        self.assertNotIn("secret", warnings)

    def test_expansion_is_bounded(self):
        server = self.serve({WINDOWS_KEY: gzipped(gzip.compress(bytes(1 << 20)) * 300)})
        self.assertIn("expansion limit", self.check(False, server.path))
        self.assertEqual(self.cached(), [])


class StandInsOnDisk(SymbolCase):
    def test_a_cabinet_is_found_in_each_layout(self):
        cabinet = self.cabinet()
        self.write("3/index2.txt", "")
        for number, key in enumerate(["Workload.pd_", CABINET_KEY, CABINET_KEY.upper(), f"wo/{CABINET_KEY}"]):
            with self.subTest(key):
                self.write(f"{number}/{key}", cabinet)
                self.check(True, self.tmp / str(number))
                self.assertNotIn(".pdb", [path.suffix for path in (self.tmp / str(number)).rglob("*.*")
                                          if path.is_file()])
        self.check(True, self.tmp / "0/Workload.pd_")

    def test_a_cabinet_that_is_cut_or_of_another_build_is_named(self):
        for content, words in ((self.cabinet()[:200], "cut short"), (self.cabinet(OTHER_BUILD), "does not match")):
            self.write(f"store/{CABINET_KEY}", content)
            self.assertRegex(self.check(False, self.tmp / "store"), f"Workload.pd_ .*{words}")

    def test_a_pointer_is_followed_however_it_is_written(self):
        target = self.write("builds/é 1/any name", PDB)
        packed = self.write("builds/Workload.pd_", self.cabinet())
        for pointer in (f"{target}", f"PATH:{target}\r\n", f"\ufeffpath: {target}\n", f"{target}\r\n".encode("utf-16"),
                        "../../../builds/é 1/any name", f"PATH:{packed}"):
            with self.subTest(pointer):
                self.write(f"store/{POINTER_KEY}", pointer)
                self.check(True, f"srv*{self.tmp}/store")

    def test_a_pointer_that_is_not_followed_is_named(self):
        server = self.serve(otherwise=PDB)
        for pointer, words in ((f"PATH:{self.tmp}/gone", "gone, which is no file"), ("MSG:purged", "purged"),
                               (f"PATH:{server.url}/blob", "points to a server")):
            with self.subTest(pointer):
                self.write(f"store/{POINTER_KEY}", pointer)
                self.assertRegex(self.check(False, self.tmp / "store"), f"file.ptr .*{words}")
        self.assertEqual(server.requests, [])

    def test_a_pointer_in_a_cache_is_not_followed(self):
        self.write(f"home/cache/{POINTER_KEY}", str(self.write("local.pdb", PDB)))
        self.check(False, self.serve().path)


class LinuxKeys(SymbolCase):
    BUILD_ID = "0123456789abcdef"
    ELF = {"build_id": BUILD_ID}

    def convert(self, metadata, path):
        built = Trace(6).add(0, universal.existing_process("app"), universal.mapping_metadata(1, json.dumps(metadata)),
                             universal.mapping(1, 0x10000, 0x1FFFF, "/absent/libApp.so", metadata=1))
        built.add(1, universal.cpu(), stack=[0x10100])
        return run("convert", self.write("app.nettrace", built.bytes()), "-f", "folded", "-o", "-",
                   "--symbols", path, env=self.env)

    def test_debuginfod_is_asked_for_debug_information_then_the_executable(self):
        server = self.serve()
        self.convert(self.ELF, f"debuginfod*{server.url}")
        self.assertEqual(server.requests, [f"/buildid/{self.BUILD_ID}/{part}" for part in ("debuginfo", "executable")])

    def test_a_store_is_asked_for_a_padded_build_id(self):
        server, padded = self.serve(), self.BUILD_ID.ljust(40, "0")
        self.convert(self.ELF, server.path)
        self.assertEqual(server.requests[0], f"/_.debug/elf-buildid-sym-{padded}/_.debug")
        self.assertEqual(server.requests[-1], f"/libapp.so/elf-buildid-{padded}/libapp.so")

    def test_a_ready_to_run_map_is_asked_for_by_version_and_signature(self):
        server = self.serve()
        self.convert({"perfmap_name": "App.ni.r2rmap", "perfmap_signature": "AB" * 16, "perfmap_version": 1},
                     server.path)
        self.assertEqual(server.requests[0], f"/App.ni.r2rmap/r2rmap-v1-{'ab' * 16}/App.ni.r2rmap")

    def test_a_build_id_tree_is_searched(self):
        path = self.write(f"debug/.build-id/01/{self.BUILD_ID[2:]}.debug", b"\x7fELF, but damaged")
        self.assertIn(str(path), self.convert(self.ELF, self.tmp / "debug").stderr)

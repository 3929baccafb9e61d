"""Where symbols are looked for: folders, symbol stores, and servers on loopback with their cache."""
import http.server
import json
import os
import socket
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

from builders import etl, universal
from builders.nettrace import Trace
from support import TESTDATA, TestCase, need, run, trace

PDB = (TESTDATA / "Workload.pdb").read_bytes()
# A portable PDB's id opens its #Pdb stream, whose offset stands eight bytes before the stream's name.
ID_AT = int.from_bytes(PDB[PDB.index(b"#Pdb") - 8:][:4], "little")
GUID = uuid.UUID(bytes_le=PDB[ID_AT:ID_AT + 16]).hex
WINDOWS_KEY = f"Workload.pdb/{GUID.upper()}FFFFFFFF/Workload.pdb"
DOTNET_KEY = f"workload.pdb/{GUID}FFFFFFFF/workload.pdb"
OTHER_BUILD = PDB[:ID_AT] + bytes([PDB[ID_AT] ^ 1]) + PDB[ID_AT + 1:]
NATIVE_ID = uuid.UUID(int=0xABCDEF)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        answer = self.server.answers.get(self.path[1:], self.server.otherwise)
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


class SymbolCase(TestCase):
    def setUp(self):
        super().setUp()
        self.cache = self.tmp / "home/cache"
        self.env = {"XDG_CACHE_HOME": str(self.tmp / "xdg"), "no_proxy": "*", "NO_PROXY": "*"}

    def serve(self, answers=None, otherwise=status(404)):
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

    def test_a_redirect_to_a_file_is_not(self):
        server = self.serve({WINDOWS_KEY: status(302, Location=self.write("local.pdb", PDB).as_uri())})
        self.assertIn("protocol", self.check(False, server.path))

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

    def test_a_stalled_server_is_asked_once(self):
        server = self.serve(otherwise=stall)
        self.env["TRACEMILL_SYMBOL_TIMEOUT"] = "1"
        self.assertIn("timed out", self.convert_native(["a.pdb", "b.pdb"], server.path).stderr)
        self.assertEqual(len(server.requests), 1)

    def test_a_refused_connection_is_one_warning_without_the_password(self):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            result = self.convert_native(["a.pdb", "b.pdb"], f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}")
        self.assertEqual(result.stderr.count("no connection"), 1)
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
        refused = ["..", ".", "dir/..", ".. ", "a\r\nheader: b", "n" * 300]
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

    def test_libcurl_is_loaded_only_for_a_download(self):
        server = self.serve({WINDOWS_KEY: PDB})
        for paths in ([], ["srv*"], [f"srv*{self.tmp}"]):
            self.assertNotIn("libcurl", self.check(False, *paths, LD_DEBUG="files"))
        self.assertEqual(server.requests, [])
        self.assertEqual(list(self.tmp.iterdir()), [])
        self.assertIn("libcurl", self.check(True, server.path, LD_DEBUG="files"))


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


class WithoutLibcurl(SymbolCase):
    def setUp(self):
        super().setUp()
        for name in ("libcurl.so.4", "libcurl-gnutls.so.4"):
            self.write(f"lib/{name}", "not a library")
        self.env["LD_LIBRARY_PATH"] = str(self.tmp / "lib")

    def test_the_curl_program_downloads(self):
        script = f'#!/bin/sh\n: >"$0.ran"\nunset LD_LIBRARY_PATH\nexec "{need("curl")}" "$@"\n'
        self.write("bin/curl", script).chmod(0o755)
        self.env["PATH"] = str(self.tmp / "bin")
        server = self.serve({DOTNET_KEY: cut, "blob": PDB})
        self.assertIn("cut short", self.check(False, server.path))
        self.assertEqual(self.cached(), [])
        server.answers[DOTNET_KEY] = status(302, Location="/blob")
        self.check(True, server.path)
        self.assertEqual(server.requests.count(f"/{WINDOWS_KEY}"), 1)
        self.assertTrue((self.tmp / "bin/curl.ran").exists())

    def test_without_the_program_too_a_warning_says_so(self):
        self.assertIn("curl program", self.check(False, self.serve().path, PATH=str(self.tmp)))

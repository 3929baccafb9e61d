"""What a client put in a path stays out of the files that people pass on, unless --paths asks for it."""
import base64
import gzip
import json
import re
import string
import zlib

from builders import clr
from builders.nettrace import Recording
from support import TestCase, folded, run
from test_request_tracking import STOP, activity, log, start

SECRETS = ("/users/SECRET.ann@example.com", "/reset/eyJhbGciOiJIUzI1NiJ9.SECRET.abc", "/share/SECRET%20file/doc")
FORMATS = ("pprof", "html", "firefox", "speedscope", "chromium", "folded")
NAMES = [f"{letter}ana" for letter in string.ascii_lowercase]


def serving(*paths, endpoints=()):
    """Each request throws once, and takes a millisecond more than the last. Those in `endpoints` reach a controller."""
    recording = Recording()
    for number, path in enumerate(paths, start=1):
        ms, ids = 100 * number, activity("11")
        recording.add(ms, start(path), labels=ids)
        if path in endpoints:
            recording.add(ms, log("Executing endpoint 'Shop.Controller.Action (Shop)'"), labels=ids)
        recording.add(ms, clr.exception("E"), stack="A.Work", labels=ids).add(ms + number, STOP, labels=ids)
    return recording.bytes()


def report(data, *args):
    return json.loads(run("requests", "-", "--json", *args, stdin=data).stdout)


def routes(data, *args):
    return {row["route"]: row["count"] for row in report(data, *args)["routes"]}


def contents(path):
    """The bytes of a file, unpacked, and what a page holds as deflated base64."""
    data = path.read_bytes()
    data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    if path.suffix == ".html":
        data += b"".join(zlib.decompress(base64.b64decode(blob), 47) for blob in re.findall(rb"[\w+/]{200,}=*", data))
    return data


class Routes(TestCase):
    def test_plain_words_stay(self):
        for path in ("/", "/api/v2/order-items/", "/Home/GetOrders", "/favicon.ico", "/_health", "/healthchecks",
                     "/.well-known/openid-configuration", "/oauth2/authorize", "/API/recommendations"):
            self.assertEqual(routes(serving(path)), {f"GET {path}": 1})

    def test_anything_else_is_an_id(self):
        for segment in ("7", "ann@example.com", "ann%40example.com", "user42", "4111-1111-1111-1111", "ann.smith",
                        "dQw4w9WgXcQ", "xkqzvbtrw", "deadbeefcafe", "ABCDEF", "sk_live_aBcDeFgHiJkL", "a;session=b",
                        "abcdefghijklmnopqrstuvwxyz", "one-two-three-four-five", "zoë"):
            self.assertEqual(routes(serving(f"/a/{segment}/b?key=c")), {"GET /a/{id}/b": 1}, segment)

    def test_many_siblings_become_one_route_with_all_their_figures(self):
        data = serving(*(f"/users/{name}/cart" for name in NAMES), "/orders/new", "/orders/17")
        self.assertEqual(routes(data), {"GET /users/{id}/cart": 26, "GET /orders/new": 1, "GET /orders/{id}": 1})
        first = report(data)["routes"][0]
        self.assertEqual([first[key] for key in ("total_ms", "p50_ms", "max_ms", "exceptions")], [351, 13, 26, 26])
        latency = folded("-", "-p", "latency", "--by", "request", stdin=data)
        self.assertEqual(sum(time for stack, time in latency.items() if "/users/{id}/cart" in stack), 351_000)
        self.assertEqual(len(routes(data, "--paths")), 28)

    def test_the_filter_takes_the_name_that_siblings_gave(self):
        data = serving(*(f"/users/{name}" for name in NAMES), "/orders/new", "/orders/17")
        self.assertEqual(routes(data, "--request", "/users/{id}"), {"GET /users/{id}": 26})
        self.assertEqual(routes(data, "--request", "/users/bana"), {"GET /users/{id}": 1})
        self.assertEqual([row["path"] for row in report(data, "--request", "/orders/{id}")["slowest"]], ["/orders/17"])
        self.assertIn("no request matches", run("requests", "-", "--request", "/{no}", stdin=data, status=1).stderr)

    def test_a_request_that_matched_no_endpoint_has_no_path(self):
        data = serving("/early", "/home", "/late", endpoints=["/home"])
        self.assertEqual(routes(data), {"GET [no endpoint]": 2, "GET /home": 1})
        self.assertEqual(routes(data, "--request", "GET [no endpoint]"), {"GET [no endpoint]": 2})
        self.assertEqual(routes(data, "--paths"), {"GET /early": 1, "GET /home": 1, "GET /late": 1})


class Files(TestCase):
    def setUp(self):
        super().setUp()
        self.trace = self.write("t.nettrace", serving(*SECRETS))

    def assert_only_paths_tells(self, *words, name):
        for option in ((), ("--paths",)):
            output = self.trace.parent / f"{len(option)}{name}"
            run(*words, self.trace, *option, "-o", output)
            files = [path for path in output.rglob("*") if path.is_file()] if output.is_dir() else [output]
            self.assertEqual(any(b"SECRET" in contents(path) for path in files), bool(option), (words, option))

    def test_no_format_has_them(self):
        for name in FORMATS:
            ending = {"pprof": "pb.gz", "html": "html", "folded": "folded"}.get(name, f"{name}.json")
            options = ("-p", "exceptions", "--by", "request", "-f", name)
            self.assert_only_paths_tells("convert", *options, name=f"a.{ending}")
            self.assert_only_paths_tells("batch", *options, name=name)
        self.assert_only_paths_tells("convert", "-p", "latency", name="latency.pb.gz")
        self.assert_only_paths_tells("merge", "-p", "exceptions", "--by", "request", name="merged.pb.gz")

    def test_a_saved_report_has_none(self):
        for name in ("a.txt", "a.md", "a.csv"):
            self.assert_only_paths_tells("requests", name=name)
        self.assertNotIn("SECRET", run("requests", self.trace, "-f", "markdown").stdout)

    def test_the_terminal_and_json_show_single_requests(self):
        self.assertIn(SECRETS[0], run("requests", self.trace).stdout)
        self.assertEqual({row["path"] for row in report(self.trace.read_bytes())["slowest"]}, set(SECRETS))

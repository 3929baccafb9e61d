"""How events find their request: --by request and --request, on built traces."""
import gzip
import json

from builders import clr, etl
from builders.event import Event, pack, utf16
from builders.nettrace import Recording
from support import TestCase, folded, parse_csv, run, trace

HOSTING = "Microsoft.AspNetCore.Hosting"
STOP = Event(HOSTING, 4, name="RequestStop")


def start(path):
    return Event(HOSTING, 3, name="RequestStart", parts=(utf16("GET"), utf16(path)))


def log(message):
    parts = (pack("ii", 2, 1), utf16("Microsoft.AspNetCore.Routing.X"), pack("i", 0), utf16("Name"), utf16(message))
    return Event("Microsoft-Extensions-Logging", 2, name="FormattedMessage", parts=parts)


def activity(nibbles):
    """The labels of an event whose activity id has this path, in hex."""
    path = bytes.fromhex(nibbles.ljust(24, "0"))
    checksum = sum(int.from_bytes(path[at:at + 4], "little") for at in (0, 4, 8)) + 0x599D99AD
    return {"activity": path + pack("I", checksum % 2**32)}


def throw(recording, ms, nibbles, tid=1):
    recording.add(ms, clr.exception("E"), stack="A.Work", tid=tid, labels=activity(nibbles))


def throws(recording, *args):
    roots = {}
    for stack, count in folded("-", "-p", "exceptions", "--by", "request", *args, stdin=recording.bytes()).items():
        root = stack.split(";")[0].removeprefix("[request] ")
        roots[root] = roots.get(root, 0) + count
    return roots


def requests(recording):
    answer = run("requests", "-", "--json", stdin=recording.bytes())
    return {row["route"]: row["count"] for row in json.loads(answer.stdout)["routes"] if row["count"]}, answer.stderr


def two_requests(version=6):
    recording = Recording(version=version)
    recording.add(1, start("/users/ann"), labels=activity("11"))
    throw(recording, 2, "11")
    recording.add(3, log("Executing endpoint 'HTTP: GET, POST /users/{name} => Find'"), labels=activity("111"))
    recording.add(4, start("/orders/17?page=2"), labels=activity("12"))
    throw(recording, 5, "1123", tid=2)
    throw(recording, 6, "12", tid=2)
    recording.add(7, STOP, tid=2, labels=activity("11")).add(8, STOP, tid=3, labels=activity("12"))
    throw(recording, 9, "11")
    return recording


def collecting_requests():
    """Each of three requests induces a collection, and gets its route only when it ends."""
    recording = Recording()
    for number, path in enumerate(("/a", "/b", "/c"), start=1):
        ms, ids = 100 * number, activity(f"1{number}")
        recording.add(ms, start(path), labels=ids).add(ms + 1, clr.gc_triggered(), stack="A.Collect", labels=ids)
        for at, event, options in clr.collection(ms + 2, number, reason=clr.INDUCED, length=10 * number):
            recording.add(at, event, **options)
        recording.add(ms + 50, STOP, labels=ids)
    return recording.bytes()


class Collections(TestCase):
    def test_an_induced_pause_goes_to_its_own_request_though_it_is_tallied_during_the_next(self):
        stacks = folded("-", "-p", "gc-induced", "--by", "request", stdin=collecting_requests())
        self.assertEqual({stack.split(";")[0]: pause for stack, pause in stacks.items()},
                         {"[request] GET /a": 10_000, "[request] GET /b": 20_000, "[request] GET /c": 30_000})

    def test_the_filter_keeps_the_collections_that_a_request_triggered(self):
        path = self.write("t.nettrace", collecting_requests())
        table = parse_csv(run("convert", path, "-f", "gc-csv", "-o", "-", "--request", "/b").stdout)
        self.assertEqual([float(row["pause_ms"]) for row in table], [20])
        for args in ((), ("--list",)):
            self.assertEqual(run("gc", path, "--json", "--request", "/c", *args).stdout,
                             run("gc", path, "--json", "--min-pause", "25ms", *args).stdout)
        refused = run("gc", "-", "--follow", "--request", "/b", stdin=collecting_requests(), status=None)
        self.assertIn("--follow cannot act with --request", refused.stderr)

    def test_a_real_collection_under_server_gc_has_the_request_that_allocated(self):
        path = trace("service-paths")
        self.assertEqual(run("gc", path, "--list", "--request", "/catalog").stdout, run("gc", path, "--list").stdout)
        paused = folded(path, "-p", "cpu", "--by", "request", "--include", r"\[GC\]")
        self.assertEqual(list(paused), ["[request] GET /catalog;[GC]"])
        self.assertIn("triggered none", run("gc", path, "--request", "/restock", status=1).stderr)


class Tracking(TestCase):
    def test_events_before_the_template_and_on_other_threads_end_under_it(self):
        for version in (4, 5, 6):
            self.assertEqual(throws(two_requests(version)),
                             {"GET /users/{name}": 2, "GET [no endpoint]": 1, "[no request]": 1})

    def test_the_filter_takes_a_route_or_a_path(self):
        for glob in ("/users/ann", "GET /users/{name}", "*/USERS/*"):
            self.assertEqual(throws(two_requests(), "--request", glob), {"GET /users/{name}": 2})
        failed = run("top", "-", "-p", "exceptions", "--request", "/none", stdin=two_requests().bytes(), status=None)
        self.assertIn("no request matches '/none'", failed.stderr)

    def test_pprof_has_the_label_and_a_warning_has_the_share(self):
        answer = run("convert", "-", "-p", "exceptions", "--by", "request", "-f", "pprof", "-o", "-",
                     stdin=two_requests().bytes())
        self.assertIn(b"\x32\x11GET /users/{name}", gzip.decompress(answer.data))
        self.assertIn("25.0% of exceptions is [no request]", answer.stderr)

    def test_a_controller_gets_the_template_that_the_matcher_logged(self):
        matched = log("Endpoint 'C.Get (App)' with route pattern 'a/{b}' is valid for the request path '/a/x'")
        recording = Recording().add(
            1, start("/a/x"), matched, log("Executing endpoint 'C.Get (App)'"), STOP, labels=activity("11"))
        self.assertEqual(requests(recording)[0], {"GET /a/{b}": 1})

    def test_an_id_that_lost_its_byte_keeps_its_children_and_repeats(self):
        recording = Recording()
        for ms, path in ((1, "/first"), (5, "/second")):
            recording.add(ms, start(path), labels=activity("14c0"))
            throw(recording, ms + 1, "14c011", tid=2)
            recording.add(ms + 2, STOP, labels=activity("14c0"))
        self.assertEqual(throws(recording), {"GET /first": 1, "GET /second": 1})

    def test_sixteen_is_not_the_parent_of_seventeen(self):
        recording = Recording().add(1, start("/a"), labels=activity("1c10"))
        throw(recording, 2, "1c11")
        self.assertEqual(throws(recording), {"[no request]": 1})

    def test_pairs_serve_with_and_without_http(self):
        for has_http in (False, True):
            recording = Recording().add(1, Event("Jobs", 1, name="RunStart"), labels=activity("11"))
            recording.add(2, Event("Jobs", 3, name="StepStart"), labels=activity("111"))
            throw(recording, 3, "111")
            recording.add(4, Event("Jobs", 2, name="RunStop"), labels=activity("11"))
            if has_http:
                recording.add(5, start("/a"), STOP, labels=activity("12"))
            self.assertEqual(throws(recording), {"Jobs/Run": 1})

    def test_routes_beyond_the_limit_are_together_with_a_warning(self):
        recording = Recording()
        for number in range(10_050):
            recording.add(number, start("/" + "/".join("abcdefghij"[int(digit)] for digit in str(number))), STOP,
                          labels=activity("11"))
        self.assertIn("so 50 requests (0.5%) are together under [other routes]", requests(recording)[1])

    def test_request_events_alone_give_unknown_latency(self):
        recording = Recording().add(1, start("/a")).add(21, STOP)
        self.assertEqual(folded("-", "-p", "latency", stdin=recording.bytes()), {"[unknown]": 20_000})

    def test_pairs_before_the_first_http_request_keep_their_latency(self):
        recording = Recording().add(1, Event("Jobs", 1, name="RunStart")).add(8, Event("Jobs", 2, name="RunStop"))
        recording.add(10, start("/a")).add(30, STOP)
        self.assertEqual(folded("-", "-p", "latency", "--by", "request", stdin=recording.bytes()),
                         {"[request] GET /a;[unknown]": 20_000, "[request] Jobs/Run;[unknown]": 7_000})

    def test_overlapping_spans_alone_are_requests(self):
        recording = Recording()
        for name, span_id, begin, end in (("Import", "a1", 1, 11), ("Export", "b2", 2, 32), ("Import", "c3", 3, 7)):
            parts = (utf16("App"), utf16(name), pack("H", 1), utf16("SpanId"), utf16(span_id))
            for ms, number, event in ((begin, 16, "ActivityStart"), (end, 17, "ActivityStop")):
                recording.add(ms, Event("Microsoft-Diagnostics-DiagnosticSource", number, name=event, parts=parts),
                              tid=begin)
        routes = json.loads(run("requests", "-", "--json", stdin=recording.bytes()).stdout)["routes"]
        self.assertEqual({row["route"]: (row["count"], row["total_ms"]) for row in routes},
                         {"Import": (2, 14), "Export": (1, 30)})

    def test_the_activity_ids_of_an_etl_tie_events_to_requests(self):
        log = etl.Recording().add(0, etl.thread(etl.PID, 102), *etl.manifest(HOSTING, {
            3: ("RequestStart", {"method": "UnicodeString", "path": "UnicodeString"}), 4: ("RequestStop", {})}))
        log.add(1, start("/a"), **activity("11")).add(2, start("/b"), **activity("12"))
        for ms, ids in ((3, activity("111")), (4, activity("12")), (5, {"related": activity("11")["activity"]}),
                        (6, activity("13"))):
            log.add(ms, clr.exception("E"), stack="A.Work", tid=102, **ids)
        log.add(7, STOP, **activity("11")).add(8, STOP, **activity("12")).rundown()
        self.assertEqual(throws(log), {"GET /a": 2, "GET /b": 1, "[no request]": 1})

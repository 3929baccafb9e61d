"""Spans as requests: their names, --route-by, connections, open requests, and the finding `slow-request`."""
import json
import shlex

from builders.event import Event, pack, utf16
from builders.nettrace import Recording
from support import TestCase, folded, run, trace
from test_request_tracking import STOP, activity, start

SOURCE = "Microsoft-Diagnostics-DiagnosticSource"
ROOT = "0" * 16


def diagnostic(number, event, name, arguments):
    parts = [utf16("App"), utf16(name), pack("H", len(arguments))]
    parts += [utf16(text) for pair in arguments.items() for text in pair]
    return Event(SOURCE, number, name=event, parts=tuple(parts))


def add_span(recording, begin, end, name, ids, shown=None, **arguments):
    """Its display name comes only with its end. `begin` or `end` is None if the trace lacks it."""
    arguments = {"SpanId": ids.rjust(16, "a"), "ParentSpanId": ROOT, "DisplayName": name, **arguments}
    if begin is not None:
        recording.add(begin, diagnostic(16, "ActivityStart", name, arguments), labels=activity(ids))
    if end is not None:
        arguments["DisplayName"] = shown or name
        recording.add(end, diagnostic(17, "ActivityStop", name, arguments), labels=activity(ids))
    return recording


def ask(command, source, *args):
    if isinstance(source, Recording):
        return json.loads(run(command, "-", "--json", *args, stdin=source.bytes()).stdout)
    return json.loads(run(command, source, "--json", *args).stdout)


def counts(source, *args):
    return {row["route"]: row["count"] for row in ask("requests", source, *args)["routes"]}


def slow_finding(source, *args):
    return next((each for each in ask("summary", source, *args)["findings"] if each["kind"] == "slow-request"), None)


class Recorded(TestCase):
    def assert_as_printed(self, name, routes, *args):
        rows = {row["route"]: row for row in ask("requests", trace(name), *args)["routes"]}
        lines = trace(name).with_name(f"{name}.printed.txt").read_text().splitlines()
        printed = {kind: (int(count), float(ms)) for kind, count, ms in map(str.split, lines)}
        for kind, route in routes.items():
            count, ms = printed[kind]
            self.assertEqual(rows[route]["count"], count)
            self.assertAlmostEqual(rows[route]["total_ms"], ms, delta=0.6 * count, msg=route)

    def test_hub_calls_agree_with_their_own_clock_on_every_transport(self):
        self.assert_as_printed("spans-hub", {kind: f"Spans.Chat/{kind}" for kind in ("History", "Typing")})

    def test_jobs_agree_with_their_own_clock_beside_a_health_check(self):
        self.assert_as_printed("spans-worker", {kind: f"process {kind}" for kind in ("email", "render", "invoice")})
        self.assertEqual(counts(trace("spans-worker")),
                         {"process email": 3, "process render": 3, "process invoice": 3, "nightly batch": 1,
                          "GET /healthz": 1, "notify {id} https://example.com/reset/{id}": 1})

    def test_jobs_inside_a_batch_can_be_chosen(self):
        self.assert_as_printed("spans-worker", {kind: f"archive {kind}" for kind in ("orders", "logs")},
                               "--request", "archive*")
        self.assertEqual(counts(trace("spans-worker"), "--request", "archive logs"), {"archive logs": 2})

    def test_a_job_that_is_chosen_by_its_late_name_keeps_its_steps(self):
        stacks = folded(trace("spans-worker"), "-p", "latency", "--request", "*invoice")
        self.assertGreater(sum(time for stack, time in stacks.items() if "FetchRateAsync" in stack), 355_000)

    def test_a_job_that_computes_after_a_timer_has_its_samples(self):
        stacks = folded(trace("spans-worker"), "-p", "cpu", "--by", "request", "--include", r"Pages\.Draw")
        self.assertEqual({stack.split(";")[0] for stack in stacks}, {"[request] process render"})

    def test_connections_come_last_and_are_not_slow(self):
        answer = ask("requests", trace("spans-hub"), "--slowest", "100")
        self.assertEqual([row["route"] for row in answer["routes"] if row["connection"]], ["GET /feed", "GET /chat"])
        self.assertTrue(answer["routes"][-2]["connection"])
        self.assertEqual(answer["open_at_end"], 2)
        self.assertFalse({"GET /feed", "GET /chat"} & {row["route"] for row in answer["slowest"]})
        self.assertEqual(slow_finding(trace("spans-hub"))["message"], "Spans.Chat/History takes a median of 81 ms "
                         "over 12 requests: 99% awaiting in Spans.Rooms.LoadAsync.")

    def test_connections_are_no_work_for_diff(self):
        routes = ask("requests", trace("spans-hub"))["routes"]
        answer = ask("diff", trace("spans-hub"), trace("spans-hub"), "--per", "request")
        self.assertEqual(answer["new_count"], sum(row["count"] for row in routes if not row["connection"]))

    def test_route_by_is_refused_where_there_are_no_routes(self):
        path, by = trace("spans-worker"), ("--route-by", "tenant")
        for words in (["top"], ["info"], ["gc"], ["threads"], ["convert", "-f", "folded", "-o", "-"],
                      ["batch", "-o", self.tmp / "refused"]):
            self.assertIn("--route-by needs routes", run(*words, path, *by, status=2).stderr)
        self.assertIn("tenant=", run("tree", path, *by, "--by", "request").stdout)
        run("top", path, *by, "--request", "*tenant=*")
        for number, words in enumerate((["--by", "request"], ["-f", "html"], ["-p", "latency"])):
            run("batch", path, *by, "-o", self.tmp / str(number), *words)

    def test_the_hung_request_is_the_slowest_and_its_command_shows_where(self):
        first, second = ask("requests", trace("spans-worker"))["slowest"][:2]
        self.assertEqual((first["route"], first["open"], first["method"], second["open"]),
                         ("GET /export/{name}", True, "Spans.Exports.WaitForLeaseAsync", False))
        self.assertIn("(still open)", run("requests", trace("spans-worker")).stdout)
        finding = slow_finding(trace("spans-worker"))
        self.assertRegex(finding["message"], r"GET /export/\{name\} may hang.* 1\.7 s.*Exports\.WaitForLeaseAsync")
        self.assertIn("WaitForLeaseAsync", run(*shlex.split(finding["command"])[1:]).stdout)

    def test_a_tag_divides_routes_in_reports_and_profiles(self):
        path, by = trace("spans-worker"), ("--route-by", "tenant")
        self.assertEqual(counts(path, *by, "--request", "process email"),
                         {"process email tenant=north": 2, "process email tenant=south": 1})
        stacks = folded(path, "-p", "latency", "--by", "request", *by, "--request", "*invoice tenant=south")
        self.assertEqual({stack.split(";")[0] for stack in stacks}, {"[request] process invoice tenant=south"})
        finding = slow_finding(path, *by, "--request", "process*")
        self.assertIn("FetchRateAsync", run(*shlex.split(finding["command"])[1:]).stdout)
        self.assertRegex(run("requests", path, "--route-by", "tennant", status=1).stderr, "can take .*tenant, job.id")

    def test_what_is_passed_on_has_no_secret(self):
        for args in (("requests", "-f", "markdown", "--slowest", "100"), ("summary",),
                     ("convert", "-p", "latency", "--by", "request", "-f", "folded", "-o", "-")):
            self.assertNotRegex(run(args[0], trace("spans-worker"), *args[1:]).stdout, "SECRET|ann@")


class Built(TestCase):
    def test_names_lose_their_values(self):
        kept = ("Shop.Api.OrdersHub/GetOrdersByCustomerIdAsync", "order-events process", "Sha256 of S3 file",
                "Bestellung prüfen")
        masked = {"order 12345": "order {id}", "job-42": "job-{id}",
                  "DELETE /u/ann@x.org": "DELETE /u/{id}",
                  "SELECT a FROM t WHERE b = 'c'": "SELECT a FROM t WHERE b = ?",
                  "GET /u/ann@x.org?t=1": "GET /u/{id}",
                  "find 'Ann Lee' now": "find {id} now", "login user=ann": "login user={id}",
                  "pay sk_live_4eC39HqLyjWDarjtT1zd": "pay sk_live_{id}", "key aBcDeFgHiJ": "key {id}",
                  "get redis://ann:pw@cache:6379/0": "get redis://cache:6379/{id}",
                  "run 0f8fad5b-d9cb-469f-a165-70867728950e": "run {id}"}
        names = {**{name: name for name in kept}, **masked}
        recording = Recording()
        for number, name in enumerate(names):
            add_span(recording, 2 * number, 2 * number + 1, "work", "11", name)
        self.assertEqual(set(counts(recording)), set(names.values()))
        self.assertIn("login user=ann", counts(recording, "--paths"))

    def test_a_command_names_the_process_among_several(self):
        recording = Recording(version=6)
        for pid, length in ((70, 1), (80, 300)):
            arguments = {"SpanId": "a" * 16, "ParentSpanId": ROOT}
            for time, number, event in ((pid, 16, "ActivityStart"), (pid + length, 17, "ActivityStop")):
                recording.add(time, diagnostic(number, event, "job", arguments), tid=pid, pid=pid,
                              labels=activity("11"))
        words = shlex.split(slow_finding(self.write("two.nettrace", recording.bytes()))["command"])[1:]
        self.assertEqual(words[-2:], ["--process", "80"])
        self.assertEqual([row["pid"] for row in ask(*words)["routes"]], [80])

    def test_calls_and_routes_read_tags_alike(self):
        tags = ("note:a, b, k8s/pod name:p, client.address:::1, "
                "db.statement:SELECT a, b::int FROM t WHERE c = 1, x y:secret")
        recording = add_span(Recording(), 1, None, "job", "11", TagObjects=tags.partition(", db.")[0])
        add_span(recording, 2, 3, "query", "111", ParentSpanId="1" * 16, TagObjects=tags)
        add_span(recording, None, 4, "job", "11")
        self.assertEqual([call["name"] for call in ask("requests", recording)["routes"][0]["calls"]],
                         ["SELECT a, b::int FROM t WHERE c = ?"])
        for key, value in (("note", "a, b"), ("k8s/pod name", "p"), ("client.address", "::1")):
            self.assertEqual(counts(recording, "--route-by", key), {f"job {key}={value}": 1})

    def test_calls_past_those_that_are_remembered_keep_their_names(self):
        recording = add_span(Recording(), 1, None, "job", "11")
        for n in range(4200):
            add_span(recording, 2 + n, 2.5 + n, f"step {n}", "111", ParentSpanId="1" * 16,
                     TagObjects=f"db.statement:SELECT {'ab'[n % 2]} FROM t WHERE id = {n}")
        add_span(recording, None, 5000, "job", "11")
        self.assertEqual({call["name"]: call["count"] for call in ask("requests", recording)["routes"][0]["calls"]},
                         {f"SELECT {column} FROM t WHERE id = ?": 2100 for column in "ab"})

    def test_the_names_of_steps_lose_their_values_too(self):
        recording = add_span(Recording(), 1, None, "job", "11")
        add_span(recording, 2, 3, "send", "111", "send to ann@example.com", ParentSpanId="1" * 16)
        add_span(recording, None, 4, "job", "11")
        self.assertEqual([call["name"] for call in ask("requests", recording)["routes"][0]["calls"]], ["send to {id}"])

    def test_hundreds_of_display_names_are_values(self):
        recording = Recording()
        for number in range(201):
            name = "".join("aeioubdgkm"[int(digit)] for digit in str(number))
            add_span(recording, 2 * number, 2 * number + 1, "greet", "11", f"greet {name}")
        self.assertEqual(counts(recording), {"greet {id}": 201})

    def test_values_of_a_tag_are_masked_and_names_still_divide(self):
        kept = ("SendInvoice", "north", "acme-corp", "tenant-42", "shop2024", "404", "eu-west-1")
        secrets = ("ann@example.org", "eyJhbGciOiJIUzI1NiJ9", "4111111111111111", "aBcDeFgHiJ12", "--key=k")
        recording = Recording()
        for number, value in enumerate(kept + secrets):
            add_span(recording, 2 * number, 2 * number + 1, "job", "11", TagObjects=f"who:{value}")
        self.assertEqual(counts(recording, "--route-by", "who"),
                         {**{f"job who={value}": 1 for value in kept}, "job who={id}": len(secrets)})
        self.assertEqual(set(counts(recording, "--route-by", "who", "--paths")),
                         {f"job who={value}" for value in kept + secrets})
        report = run("requests", "-", "--route-by", "who", "-f", "markdown", stdin=recording.bytes()).stdout
        self.assertNotRegex(report, "example|eyJ|41111|aBcD")

    def test_values_past_the_limit_are_together_with_a_warning(self):
        recording = Recording()
        for number in range(1003):
            add_span(recording, 2 * number, 2 * number + 1, "job", "11", TagObjects=f"a:x, y, n:{number}, b:z")
        self.assertEqual(counts(recording, "--route-by", "n")["job n=[other]"], 3)
        self.assertEqual(counts(recording, "--route-by", "a"), {"job a=x, y": 1003})
        self.assertIn("1000 values of n, so 3 requests",
                      run("requests", "-", "--route-by", "n", stdin=recording.bytes()).stderr)

    def test_a_tag_of_a_step_divides_an_http_route_and_one_of_a_job_lifts_it_from_its_batch(self):
        recording = Recording().add(1, start("/a"), labels=activity("11"))
        add_span(recording, 2, 3, "load", "111", ParentSpanId="1" * 16, TagObjects="kind:x")
        recording.add(4, STOP, labels=activity("11"))
        add_span(recording, 5, None, "batch", "12")
        add_span(recording, 6, 7, "job", "121", ParentSpanId="1" * 16, TagObjects="kind:y")
        add_span(recording, None, 8, "batch", "12")
        self.assertEqual(counts(recording), {"GET /a": 1, "batch": 1})
        self.assertEqual(counts(recording, "--route-by", "kind"), {"GET /a kind=x": 1, "batch": 1, "job kind=y": 1})

    def test_calls_and_the_steps_of_an_earlier_request_are_no_requests(self):
        recording = add_span(Recording(), 1, 2, "poll", "17", Kind="Client")
        self.assertEqual(counts(recording), {"poll": 1})
        add_span(recording, 3, 4, "load", "181", ParentSpanId="1" * 16)
        recording.add(5, start("/a"), labels=activity("11"))
        add_span(recording, 6, 7, "load", "111", ParentSpanId="2" * 16)
        recording.add(8, STOP, labels=activity("11"))
        add_span(recording, 9, 10, "consume", "12", ParentSpanId="3" * 16, Kind="Consumer")
        self.assertEqual(counts(recording), {"GET /a": 1, "consume": 1})

    def test_a_route_is_slow_from_a_median_of_50_ms(self):
        self.assertIsNone(slow_finding(add_span(Recording(), 1, 50, "job", "11")))
        self.assertEqual(slow_finding(add_span(Recording(), 1, 51, "job", "11"))["message"],
                         "job took 50 ms in its one request.")

    def test_an_open_span_hangs_only_if_nothing_moves_in_it(self):
        for ids, hangs in (("111", False), ("12", True)):
            recording = add_span(Recording(), 1, None, "loop", "11")
            add_span(recording, 3000, 3001, "step", ids, ParentSpanId="1" * 16)
            self.assertEqual(slow_finding(recording) is not None, hangs)

    def test_a_proxy_that_offers_every_upgrade_hides_no_hung_request(self):
        for plain_requests, listed in ((0, []), (2, ["GET /stuck"])):
            offer = diagnostic(2, "Event", "Start", {"IsUpgradableRequest": "True"})
            recording = Recording().add(1, start("/stuck"), offer, labels=activity("11"))
            for ms in range(plain_requests):
                recording.add(2 + ms, start("/a"), offer, diagnostic(2, "Event", "Stop", {"IsUpgraded": "False"}), STOP,
                              labels=activity("12"))
            self.assertEqual([row["route"] for row in ask("requests", recording)["slowest"] if row["open"]], listed)

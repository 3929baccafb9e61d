"""The events command, against what the workload logged and Microsoft's listings of third-party traces."""
import json
import re
from collections import Counter

from support import TestCase, corpus, expected, folded, info, parse_csv, printed, run, trace

ASYNC = trace("async")
VIP = '=Zoë, "vip"'


def rows(path, pattern, *args):
    return [json.loads(line) for line in run("events", path, "--match", pattern, "--json", *args).data.splitlines()]


def counts(path, *args):
    report = json.loads(run("events", path, "--json", *args).stdout)
    return Counter({(row["provider"], row["name"]): row["count"] for row in report["counts"]})


def tally(events):
    return Counter((event["provider"], event["name"]) for event in events)


def baseline(name):
    return expected(f"{name}.baseline.txt").read_text(encoding="utf-8-sig")


class Counts(TestCase):
    def test_counts_are_the_workloads(self):
        requests = int(re.search(r"requests=(\d+)", printed("async"))[1])
        found = counts(ASYNC)
        self.assertEqual(found["Shop-Checkout", "RequestStart"], requests)
        self.assertEqual(found["Shop-Checkout", "RequestStop"], requests)
        self.assertEqual(sum(found.values()), info(ASYNC)["events"])

    def test_csv_has_the_same_counts(self):
        table = parse_csv(run("events", ASYNC, "-f", "csv").stdout)
        self.assertEqual({(row["provider"], row["name"]): int(row["count"]) for row in table}, counts(ASYNC))

    def test_filters_narrow_counts_as_they_do_rows(self):
        tid = rows(ASYNC, "RequestStop")[0]["tid"]
        for option in (("--from", "300ms", "--to", "600ms"), ("--thread", tid)):
            found = counts(ASYNC, *option)
            self.assertEqual(found, tally(rows(ASYNC, "*", *option)))
            self.assertTrue(0 < sum(found.values()) < info(ASYNC)["events"])


class Rows(TestCase):
    def test_every_event_is_listed_once_in_time_order(self):
        events = rows(ASYNC, "*")
        self.assertEqual(tally(events), counts(ASYNC))
        times = [event["time_ms"] for event in events]
        self.assertEqual(times, sorted(times))

    def test_own_events_have_their_fields(self):
        starts = rows(ASYNC, "shop-*/requeststart")
        self.assertEqual([event["fields"]["items"] for event in starts], [n % 5 for n in range(len(starts))])
        self.assertEqual({event["fields"]["customer"] for event in starts}, {VIP, "guest"})
        self.assertEqual({event["fields"]["cents"] for event in rows(ASYNC, "RequestStop")}, {398})

    def test_runtime_events_have_fields_without_a_schema(self):
        collections = int(re.search(r"collections=(\d+)", printed("gc"))[1])
        numbers = [event["fields"]["Count"] for event in rows(trace("gc"), "GC/Start")]
        self.assertLessEqual(set(range(1, collections + 1)), set(numbers))

    def test_csv_and_text_say_what_json_does(self):
        events = rows(ASYNC, "Shop-Checkout")
        table = parse_csv(run("events", ASYNC, "--match", "Shop-Checkout", "-f", "csv").stdout)
        self.assertEqual([(float(row["time_ms"]), int(row["tid"]), json.loads(row["fields"])) for row in table],
                         [(event["time_ms"], event["tid"], event["fields"]) for event in events])
        lines = run("events", ASYNC, "--match", "Shop-Checkout").stdout.splitlines()[1:]
        self.assertEqual([float(line.split()[0]) for line in lines], [event["time_ms"] for event in events])
        self.assertIn("customer=" + json.dumps(VIP, ensure_ascii=False), lines[0])

    def test_stacks_are_those_of_the_event_profile(self):
        stacks = Counter(";".join(reversed(event["stack"])) for event in rows(ASYNC, "RequestStart", "--stacks"))
        self.assertEqual(stacks, folded(ASYNC, "-p", "event:Shop-Checkout/RequestStart"))

    def test_a_filter_by_name_gives_the_rows_of_its_id(self):
        process = info(ASYNC)["processes"][0]
        events = rows(ASYNC, "*", "--process", process["name"])
        self.assertEqual(len(events), info(ASYNC)["events"])
        self.assertTrue(events == rows(ASYNC, "*", "--process", process["pid"]))

    def test_time_and_thread_filters_keep_their_rows(self):
        events = rows(ASYNC, "RequestStop")
        tid = events[0]["tid"]
        self.assertEqual(rows(ASYNC, "RequestStop", "--thread", tid), [row for row in events if row["tid"] == tid])
        self.assertEqual(rows(ASYNC, "RequestStop", "--from", "300ms", "--to", "600ms"),
                         [row for row in events if 300 <= row["time_ms"] <= 600])

    def test_no_match_lists_the_providers_and_leaves_no_file(self):
        result = run("events", ASYNC, "--match", "Nobody/*", "-o", self.tmp / "rows", status=1)
        self.assertIn("Shop-Checkout", result.stderr)
        self.assertFalse((self.tmp / "rows").exists())

    def test_stacks_need_a_match(self):
        self.assertIn("--match", run("events", ASYNC, "--stacks", status=2).stderr)

    def test_a_profile_is_refused(self):
        path = self.write("a.folded", "main;work 3\n")
        self.assertIn("the trace", run("events", path, "--match", "*", "--stacks", status=1).stderr)


class Baselines(TestCase):
    def test_arrays(self):
        name = "eventpipe-dotnetcore5.0-win-x64-arraytypes.nettrace"
        wanted = [dict(re.findall(r'(arg\d)="([^"]*)"', line)) for line in baseline(name).splitlines()
                  if line.startswith("TestEventSource0/")]
        found = [event["fields"] for event in rows(corpus(f"{name}.zip"), "TestEventSource0")]
        spell = {list: lambda value: str(value).replace(" ", ""), int: "{:,}".format, str: str}
        self.assertEqual([{key: spell[type(value)](value) for key, value in row.items()} for row in found], wanted)

    def test_nested_structs(self):
        name = "eventpipe-dotnetcore2.1-linux-x64-tracelogging.netperf"
        wanted = re.search(r'MySource/TestNestedStructs.* ="(.*)"/>', baseline(name))[1].replace("&quot;", '"')
        self.assertEqual(rows(corpus(f"{name}.zip"), "TestNestedStructs")[0]["fields"], json.loads(wanted))

    def test_primitive_types_in_etl(self):
        wanted = [dict(re.findall(r"(\w+)=([^;]*);", line)) for line in baseline("primitive-types").splitlines()
                  if line.startswith("EVENT") and "solar_system/" in line]
        found = rows(corpus("primitive-types.etl.zip"), "solar_system")
        self.assertEqual(len(found), 5)
        for event, row in zip(found, wanted):
            fields = event["fields"]
            for key in ("string", "boolean", "int16", "int32", "uint16", "uint32", "uint64"):
                self.assertEqual(str(fields[f"{key}_type"]), row[f"{key}_type"])
            # The trace declares this one unsigned; Microsoft's listing shows the same bits with a sign.
            self.assertEqual(fields["int64_type"], int(row["int64_type"]) % 2**64)
            self.assertEqual(ord(fields["char_type"]), int(row["char_type"]))
            self.assertEqual(fields["guid_type"][:20], row["guid_type"][:20])
            self.assertEqual(fields["file_time_type"][11:22], row["file_time_type"][9:20])

    def test_runtime_events_in_etl(self):
        wanted = re.findall(r"EVENT ([\d,.]+): \S+/GC/Start PID=(\d+); TID=(\d+);.* Count=(\d+);.* Depth=(\d+);",
                            baseline("gcevents"))
        found = [(f"{row['time_ms']:,.3f}", row["pid"], row["tid"], row["fields"]["Count"], row["fields"]["Depth"])
                 for row in rows(corpus("gcevents.etl.zip"), "GC/Start")]
        self.assertEqual([tuple(map(str, row)) for row in found], wanted)


class Values(TestCase):
    """Against the source of tests/programs/sources."""

    def fields(self, pattern, *args):
        return [event["fields"] for event in rows(trace("sources"), pattern, *args)]

    def test_both_kinds_of_source_have_their_bools(self):
        for source in ("Depot-Plain", "Depot-Described"):
            self.assertEqual(self.fields(f"{source}/Parcel"),
                             [{"fragile": fragile, "weight": 7, "label": "box"} for fragile in (True, False)])

    def test_arrays_structs_and_decimals(self):
        self.assertEqual(self.fields("Checks"), [{"passed": [True, False, True], "last": 9}])
        self.assertEqual(self.fields("Nested"), [{"lid": {"Open": True, "Width": 3}, "last": 9}])
        self.assertEqual(self.fields("Price"), [{"price": 12.5, "paid": True, "last": 9}])
        self.assertEqual(self.fields("Written"), [{"ok": False, "count": 3}])

    def test_a_payload_that_fits_both_sizes_is_read_as_its_sources_others(self):
        self.assertEqual(self.fields("Pair"), [{"a": True, "b": False, "count": count, "label": "a long label"}
                                               for count in (0x0102030405060708, 0)])

    def test_text_has_the_words_of_enumerations_and_json_their_numbers(self):
        text = run("events", trace("gc"), "--match", "GC/Start").stdout
        words = re.findall(r"Reason=(\w+)  Type=(\w+)", text)
        numbers = [(event["fields"]["Reason"], event["fields"]["Type"]) for event in rows(trace("gc"), "GC/Start")]
        reasons = {0: "AllocSmall", 1: "Induced", 4: "AllocLarge", 7: "InducedNotForced", 10: "InducedCompacting"}
        types = ("NonConcurrentGC", "BackgroundGC", "ForegroundGC")
        self.assertEqual(words, [(reasons[reason], types[kind]) for reason, kind in numbers])
        self.assertIn("Reason=SuspendForGC ", run("events", trace("gc"), "--match", "GC/SuspendEEStart").stdout)

    def test_a_wait_for_a_lock_ends_in_the_waiter(self):
        for profile in ("contention", "waits"):
            stack, microseconds = folded(trace("sources"), "-p", profile, "--names", "short").most_common(1)[0]
            self.assertEqual(stack.split(";")[-1], "Sources.Program.WaitForLock")
            self.assertAlmostEqual(microseconds, 400_000, delta=10_000)
        self.assertIn("WaitForEvent;System.Threading.WaitHandle.",
                      " ".join(folded(trace("sources"), "-p", "waits", "--names", "short")))

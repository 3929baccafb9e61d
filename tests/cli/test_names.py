"""Source names, names without addresses, names in pprof, and `diff` across builds."""
import gzip
import json
from collections import Counter

from builders import clr
from builders.nettrace import Recording
from support import TestCase, folded, run, trace

GENERIC = "System.Collections.Generic."
METHODS = {
    "Shop!Shop.Orders.Total(int32,class System.String)": "Shop.Orders.Total",
    "Shop!Shop.Orders..ctor()": "Shop.Orders..ctor",
    "Shop!Shop.Orders+Line.get_Price()": "Shop.Orders.Line.get_Price",
    "Shop!Shop.Orders+<ForCustomer>d__0.MoveNext()": "Shop.Orders.ForCustomer",
    "Shop.Orders+<ForCustomer>d__0.MoveNext": "Shop.Orders.ForCustomer",
    "Shop!Shop.Orders+<All>d__2`1[System.__Canon].MoveNext()": "Shop.Orders.All",
    "Shop!Shop.Orders+<All>d__2.<>m__Finally1()": "Shop.Orders.All.finally",
    "Shop!Shop.Orders+<System-IAsyncDisposable-DisposeAsync>d__4.MoveNext()":
        "Shop.Orders.System.IAsyncDisposable.DisposeAsync",
    "Shop!Shop.Catalog+<>c.<Page>b__1_2(class Shop.Product)": "Shop.Catalog.Page.lambda",
    "Shop!Shop.Catalog+<>c__DisplayClass1_0.<Page>b__0()": "Shop.Catalog.Page.lambda",
    "Shop!Shop.Catalog+<>c__DisplayClass1_0..ctor()": "Shop.Catalog.closure..ctor",
    "Shop!Shop.Catalog+<>c+<<-ctor>b__3_0>d.MoveNext()": "Shop.Catalog..ctor.lambda",
    "Shop!Shop.Catalog.<.ctor>b__3_0()": "Shop.Catalog..ctor.lambda",
    "App!App.Jobs.<Run>g__Step|3_0()": "App.Jobs.Run.Step",
    "App!App.Jobs+<<Run>g__Step|3_0>d.MoveNext()": "App.Jobs.Run.Step",
    "App!Program.<Main>$(class System.String[])": "Program.Main",
    "App!Program+<<Main>$>d__0.MoveNext()": "Program.Main",
    "App!Program+<>c+<<<Main>$>b__0_14>d.MoveNext()": "Program.Main.lambda",
    f"Lib!{GENERIC}List`1+Enumerator[System.__Canon].MoveNext()": GENERIC + "List<T>.Enumerator.MoveNext",
    f"Lib!{GENERIC}Dictionary`2[System.Int32,A.B`1[C.D]].Add(!0,!1)": GENERIC + "Dictionary<T1,T2>.Add",
    "Lib!Lib.Tools.Sort[System.__Canon](!!0[])": "Lib.Tools.Sort",
    "App!<>f__AnonymousType3`2[System.__Canon,System.Int32].ToString()": "anonymous<T1,T2>.ToString",
    "App!App.<Parser>F9A3C01__Token.Read()": "App.Token.Read",
    "App!Gen.<RegexGenerator_g>F9A3C01__Email_2+RunnerFactory.Scan()": "Gen.Email.RunnerFactory.Scan",
    "App!App.Jobs+VB$StateMachine_4_Run.MoveNext()": "App.Jobs.Run",
    "App!App.Jobs+_Closure$__4-0._Lambda$__1()": "App.Jobs.lambda",
    "App!App.Jobs+total@12-3.Invoke(int32)": "App.Jobs.total.lambda",
    "App!App.Jobs+fetch@40.MoveNext()": "App.Jobs.fetch",
    "Anonymously Hosted DynamicMethods Assembly!dynamicClass.lambda_method5(?)": "dynamicClass.lambda_method",
    "Lib!dynamicClass.Regex12_Scan(?,?<wchar>)": "dynamicClass.Regex_Scan",
    "Lib!dynamicClass.IL_STUB_PInvoke(int32)": "dynamicClass.IL_STUB_PInvoke",
    "App!dynamicClass.Rule7()": "dynamicClass.Rule7",
}
TYPES = {
    "System.Byte[]": "System.Byte[]",
    f"{GENERIC}List`1[Shop.Orders+Line]": GENERIC + "List<Shop.Orders.Line>",
    f"{GENERIC}Dictionary`2+Entry[System.String,System.Int32[]][]":
        GENERIC + "Dictionary<System.String,System.Int32[]>.Entry[]",
    "Box`1[System.Int32,Shop.Orders+<Load>d__3]": "Box<System.Int32,Shop.Orders.Load.state>",
    "Entry[System.__Canon][,]": "Entry<T>[,]",
    "A.List`1[[System.String, mscorlib, Version=4.0]]": "A.List<System.String>",
    "A.List<Shop.Catalog+<>c__DisplayClass1_0>": "A.List<Shop.Catalog.closure>",
    "<>f__AnonymousType0`1[System.Int32]": "anonymous<System.Int32>",
}
NOT_MANAGED = ("libc.so.6!memcpy", "libcoreclr.so!WKS::gc_heap::mark(unsigned char*)", "vmlinux!copy.isra.0",
               "ntdll!RtlAllocateHeap", "App!?", "?", "libc.so.6+0x1f20", "[thread] a.b (13)", "[GC]",
               "main.(*Server).run", "handle (app.py:12)")

MAIN, LOAD = "App!App.Program.Main()", "Shop!Shop.Orders+<Load>d__3.MoveNext()"
PARSE = "System.Text!System.Text.Reader.Parse(int32)"
STACKS = f"{MAIN};{LOAD};{PARSE} 6\n{MAIN};{LOAD} 3\n{MAIN} 1\n"


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def fields(data):
    """The (number, value) pairs of a protobuf message that has only numbers and bytes."""
    at = 0
    while at < len(data):
        tag, at = varint(data, at)
        value, at = varint(data, at)
        if tag & 7 == 2:
            value, at = data[at:at + value], at + value
        yield tag >> 3, value


def report(*args):
    return json.loads(run(*args, "--json").stdout)


def self_weights(*args):
    return {row["name"]: row["self"] for row in report("top", *args)["by_self"]}


def source_name(name):
    (stack,) = folded("-", "--names", "source", stdin=f"main;{name} 1\n")
    return stack.removeprefix("main;")


def dynamic_method(address):
    recording = Recording()
    method = recording.program.address("dynamicClass.Scan", signature=f"void  (pMT: {address},pMT: {address}<wchar>)")
    return recording.samples([method]).bytes()


class SourceNames(TestCase):
    def test_methods(self):
        self.assertEqual({name: source_name(name) for name in METHODS}, METHODS)

    def test_types_keep_their_arguments(self):
        self.assertEqual({name: source_name(f"[type] {name}").removeprefix("[type] ") for name in TYPES}, TYPES)

    def test_other_frames_and_source_names_stay_as_they_are(self):
        names = [*NOT_MANAGED, *METHODS.values(), *(f"[type] {name}" for name in TYPES.values())]
        self.assertEqual([source_name(name) for name in names], names)

    def test_malformed_names_keep_their_weight(self):
        whole = [*METHODS, *(f"[type] {name}" for name in TYPES)]
        names = [part for name in whole for cut in range(1, len(name)) for part in (name[:cut], name[cut:])]
        names += ["A.B+" + "<" * 9000 + "x" + ">d" * 9000, "[type] " + "A`1[" * 9000, "A.B`99999999999.C()"]
        path = self.write("a.folded", "".join(f"main;{name}x 1\n" for name in names))
        self.assertEqual(folded(path, "--names", "source").total(), len(names))

    def test_a_recording_has_nothing_of_the_compiler_left(self):
        stacks = folded(trace("async"), "-p", "wall", "--names", "source")
        self.assertEqual(stacks.total(), folded(trace("async"), "-p", "wall").total())
        self.assertNotRegex("\n".join(stacks), r"[dbg]__\w|__Canon|DisplayClass|`\d")


class Defaults(TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.write("a.folded", STACKS)

    def test_text_reports_have_source_names(self):
        for command in (["top"], ["tree"], ["lines", "--focus", "Load"], ["diff", self.write("b.folded", "a 1\n")]):
            with self.subTest(command[0]):
                self.assertIn("Shop.Orders.Load", run(*command, self.path).stdout)
                self.assertIn(LOAD, run(*command, self.path, "--names", "full").stdout)
                self.assertIn(LOAD, run(*command, self.path, "--json").stdout)

    def test_what_programs_read_has_full_names(self):
        for name in ("folded", "speedscope"):
            self.assertIn(LOAD, run("convert", self.path, "-f", name, "-o", "-").stdout)
        self.assertIn(LOAD, run("diff", self.path, self.path, "-f", "folded").stdout)
        self.assertIn("Orders+<Load>d__3.MoveNext()", run("report", self.path, "topN").stdout)

    def test_stacks_of_events(self):
        recording = Recording()
        recording.add(1, clr.exception("Oops"), stack="App.Jobs+<Run>d__1.MoveNext")
        words = ("events", self.write("a.nettrace", recording.bytes()), "--match", "*/Exception*", "--stacks")
        self.assertIn("at App.Jobs.Run\n", run(*words).stdout)
        self.assertIn("App!App.Jobs+<Run>d__1.MoveNext()", run(*words, "-f", "csv").stdout)

    def test_options_match_a_name_as_recorded_or_as_shown(self):
        for text in ("Shop!Shop.Orders", "d__3", "Shop.Orders.Load"):
            with self.subTest(text):
                source = (self.path, "--names", "source")
                self.assertEqual(folded(*source, "--include", text).total(), 9)
                self.assertEqual(folded(*source, "--exclude", text), {"App.Program.Main": 1})
                self.assertEqual(folded(*source, "--hide", text)["App.Program.Main"], 4)
                self.assertEqual(folded(*source, "--root", text)["Shop.Orders.Load"], 3)
                self.assertEqual(folded(*source, "--leaf", text), {"App.Program.Main;Shop.Orders.Load": 9})
                focused = report("top", *source, "--focus", text)["focus"]["frames"]
                self.assertEqual([row["name"] for row in focused], ["Shop.Orders.Load"])

    def test_own_code_is_told_by_either_name_or_the_module(self):
        path = self.write("b.folded", f"Web!Shop.Orders+<Load>d__3.MoveNext();{PARSE} 6\n")
        for prefix in ("Web", "Web!Shop", "Shop.Orders+", "Shop.Orders.Load"):
            self.assertEqual(self_weights(path, "--names", "source", "--own", prefix), {"Shop.Orders.Load": 6})

    def test_a_type_is_chosen_by_either_name(self):
        path = self.write("b.folded", "A.Main;[type] A.List`1[A.B] 5\nA.Main;[type] A.C 2\n")
        for text in ("List`1", "List<A.B>"):
            types = report("top", path, "--names", "source", "--type", text)["by_type"]
            self.assertEqual([(row["type"], row["weight"]) for row in types], [("A.List<A.B>", 5)])

    def test_the_runtimes_plumbing_is_still_known(self):
        recording = Recording()
        recording.add(1, clr.exception("Oops"), stack="App.Run;System.Threading.Tasks.Task`1[A.B].get_Result")
        path = self.write("a.nettrace", recording.bytes())
        self.assertEqual(self_weights(path, "-p", "exceptions", "--names", "source"), {"App.Run": 1})


class Addresses(TestCase):
    def test_a_trace_loses_them(self):
        for address in ("0x7f9eb890f9a8", "00007FFD1234ABCD"):
            self.assertEqual(folded("-", stdin=dynamic_method(address)), {"App!dynamicClass.Scan(?,?<wchar>)": 1})

    def test_stored_files_lose_them_and_merge_with_new_ones(self):
        stored = self.write("a.folded", "App!dynamicClass.Scan(pMT: 0x7f01,pMT: 0x7f02<wchar>) 1\n")
        run("convert", "-", "-o", self.tmp / "new.pb.gz", stdin=dynamic_method("0x7f03"))
        run("merge", stored, self.tmp / "new.pb.gz", "-o", self.tmp / "both.folded")
        self.assertEqual(folded(self.tmp / "both.folded"), {"App!dynamicClass.Scan(?,?<wchar>)": 2})


class Pprof(TestCase):
    def convert(self, stacks, *args):
        run("convert", self.write("a.folded", stacks), "-o", self.tmp / "a.pb.gz", *args)
        return self.tmp / "a.pb.gz"

    def tables(self, path):
        """The strings, mappings, locations and functions; each row is a Counter of its fields."""
        message = list(fields(gzip.decompress(path.read_bytes())))
        rows = ([Counter(dict(fields(value))) for number, value in message if number == table] for table in (3, 4, 5))
        return [value.decode() for number, value in message if number == 6], *rows

    def functions(self, path):
        strings, _, _, functions = self.tables(path)
        return {(strings[function[2]], strings[function[3]]) for function in functions}

    def test_arguments_are_only_in_the_system_name(self):
        stacks = "[thread] main (13);A!A.F(int32);A!A.F(B<C.D>);m!f;m!K::operator();m!K::get(int) const 1\n"
        path = self.convert(stacks)
        self.assertEqual(self.functions(path),
                         {("[thread] main (13)", ""), ("A!A.F", "A!A.F(int32)"), ("A!A.F", "A!A.F(B<C.D>)"),
                          ("m!f", ""), ("m!K::operator()", ""), ("m!K::get", "m!K::get(int) const")})
        self.assertEqual(folded(path), folded("-", stdin=stacks))

    def test_native_work_is_listed_under_its_caller(self):
        stacks = "A!A.F(int32);[native code] 1\nA!A.G();[native code] 2\n[native code] 4\nother [native code] 8\n"
        path = self.convert(stacks)
        self.assertEqual({function for function in self.functions(path) if "native" in function[0]},
                         {("A!A.F [native code]", "[native code]"), ("A!A.G [native code]", "[native code]"),
                          ("[native code]", ""), ("other [native code]", "")})
        self.assertEqual(folded(path), folded("-", stdin=stacks))

    def test_a_style_that_is_asked_for_is_the_name(self):
        self.assertEqual(self.functions(self.convert(f"{LOAD} 1\n", "--names", "full")), {(LOAD, "")})
        self.assertEqual(self.functions(self.convert(f"{LOAD} 1\n", "--names", "source")), {("Shop.Orders.Load", "")})

    def test_mappings_count_from_one_and_start_with_the_program(self):
        strings, mappings, locations, functions = self.tables(self.convert(f"{MAIN};{PARSE} 1\n"))
        self.assertEqual([(row[1], strings[row[5]]) for row in mappings], [(1, "App"), (2, "System.Text")])
        for location in locations:
            function = functions[dict(fields(location[4]))[1] - 1]
            self.assertEqual(strings[function[2]].split("!")[0], strings[mappings[location[2] - 1][5]])


class AcrossBuilds(TestCase):
    def pair(self, old, new):
        return self.write("old.folded", old), self.write("new.folded", new)

    def changes(self, *args):
        return [(row["name"], row["change"]) for row in report("diff", *args)["by_self"]]

    def test_renumbering_is_no_change_in_any_style(self):
        stacks = ("A!A.B+<Run>d__{0}.MoveNext() 40\nA!A.B+<>c.<Run>b__{0}_0() 30\n"
                  "X!dynamicClass.lambda_method{0}(pMT: 0x7f{0}) 25\nX!dynamicClass.lambda_method{1}() 5\n")
        pair = self.pair(stacks.format(1, 2), stacks.format(2, 1))
        for style in ("full", "short", "source"):
            self.assertEqual(self.changes(*pair, "--names", style, "--fail-above", 0), [])

    def test_full_style_shows_the_new_builds_heaviest_name(self):
        pair = self.pair("A!A.B.<Run>b__1_0() 10\n", "A!A.B.<Run>b__2_0() 1\nA!A.B.<Run>b__2_1() 14\n")
        self.assertEqual(self.changes(*pair), [("A!A.B.<Run>b__2_1()", 5)])

    def test_the_verdict_does_not_depend_on_the_style(self):
        pair = self.pair("A!A.B.Run(int32) 10\n", "A!A.B.Run(int64) 10\n")
        for style in ("full", "source"):
            run("diff", *pair, "--names", style, "--fail-above", 0, status=3)

    def test_own_gathers_growth_that_is_spread_over_a_library(self):
        stacks = "Web!Shop.Export();System.A() {0}\nWeb!Shop.Export();System.B() {0}\nWeb!Shop.Price() {1}\n"
        pair = self.pair(stacks.format(10, 80), stacks.format(15, 70))
        run("diff", *pair, "--fail-above", 6)
        for prefix in ("Shop", "Web"):
            self.assertEqual(self.changes(*pair, "--own", prefix),
                             [("Web!Shop.Export()", 10), ("Web!Shop.Price()", -10)])
            run("diff", *pair, "--own", prefix, "--fail-above", 6, status=3)

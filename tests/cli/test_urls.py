"""A URL in place of a file gets advice on how to pipe or mount it."""
import re

import support
from support import run, trace

URL = "s3://bucket/app.nettrace"
WITHOUT_INPUT = {"record", "watch", "generate", "help"}


class Urls(support.TestCase):
    def refusal(self, *args, status=1):
        return run(*args, status=status, cwd=self.tmp).stderr

    def test_every_command_shows_how_to_pipe_or_mount(self):
        commands = set(re.findall(r"^  ([a-z][a-z-]+)  ", run("--help").stdout, re.MULTILINE)) - WITHOUT_INPUT
        self.assertLessEqual({"convert", "batch", "query", "trend"}, commands)
        more = {"report": ["topN"], "query": ["select 1"], "batch": ["-o", "out"], "gather": ["-o", "out"],
                "merge": ["-o", "out.pb.gz"]}
        for command in sorted(commands):
            with self.subTest(command=command):
                (line,) = self.refusal(command, URL, *more.get(command, [])).splitlines()
                self.assertRegex(line, rf"^tracemill: {URL}: .*`aws s3 cp URL - \| tracemill top -`.*mount-s3")
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_the_advice_fits_the_scheme(self):
        for scheme, advice in (("S3", "aws s3"), ("gs", "gcloud storage cat"), ("hdfs", "hdfs dfs -cat"),
                               ("abfss", "rclone cat"), ("file", "without file://")):
            self.assertIn(advice, self.refusal("info", f"{scheme}://bucket/app.nettrace"))

    def test_a_list_and_the_names_in_it_are_checked(self):
        self.write("list", f"{trace('cpu')}\n{URL}\n")
        for command in ("batch", "merge"):
            for listing in ("list", URL):
                self.assertIn(f"{URL}: is a URL", self.refusal(command, "--files-from", listing, "-o", "out"))

    def test_an_output_makes_no_folder_named_after_the_scheme(self):
        for command in ("batch", "convert", "top"):
            self.assertIn("local path", self.refusal(command, trace("cpu"), "-o", "s3://bucket/out", status=2))
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_a_file_with_such_a_name_is_read(self):
        self.write("s3:/bucket/app.nettrace", trace("cpu").read_bytes())
        self.assertEqual(support.folded(URL, cwd=self.tmp), support.folded(trace("cpu")))

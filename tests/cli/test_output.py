"""Text from a trace stays text, in every report and message."""
import csv
import io
import json
import re
import unittest

from harness import JSON_TRACES, LOGS, Case, rows, run, span, strict_json

AWKWARD = "\033]0;title\007\033[2J\x9b\x08\x7f\u202e"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
FREE_TEXT = {"name", "tid", "function", "module", "file", "sdfg_name", "target_type", "simulation_shapes", "detail"}


def tainted(value, key=None):
    if isinstance(value, dict):
        return {name + (AWKWARD if name.startswith("perf::") else ""): tainted(member, name)
                for name, member in value.items()}
    if isinstance(value, list):
        return [tainted(item, key) for item in value]
    is_free = isinstance(value, str) and key in FREE_TEXT and not value.endswith("_name")
    return value + AWKWARD + "\0\ud800" if is_free else value


def csv_rows(done):
    return list(csv.reader(io.StringIO(done.stdout.decode())))


class PlainText(Case):
    def assert_plain(self, done):
        self.assertIsNone(CONTROLS.search((done.stdout + done.stderr).decode("utf-8")), done.args)

    def tainted_traces(self):
        raw = AWKWARD.encode() + b"\xff\xc0\x81"
        for path in JSON_TRACES:
            yield json.dumps(tainted(json.loads(path.read_bytes()))).encode()
        yield LOGS[0].read_bytes().replace(b"Float", raw).replace(b"warmup_runs", raw)
        yield LOGS[1].read_bytes().replace(b"WR", raw).replace(b"TRISC_0,", raw + b",")

    def reports_of(self, path):
        refusal = run("-r", "gpu", path).stderr + run("-r", "bounds", path).stderr
        return re.search(rb"these do: (.*) diff", refusal)[1].decode().split()

    def test_every_report_in_every_form(self):
        for data in self.tainted_traces():
            path = self.write("file" + AWKWARD, data)
            self.assertIn(b"\\u0007", run("-r", "events", "-F", "json", path).stdout)
            for arguments in [["-r", name] for name in self.reports_of(path)] + [["--diff", path], [path]]:
                for form in ("text", "csv", "json", "markdown", "folded"):
                    with self.subTest(data=data[:60], arguments=arguments, form=form):
                        done = run(*arguments, "-F", form, "--labels", AWKWARD + ":1", path)
                        is_refused = form == "folded" and arguments not in (["-r", "tree"], [path])
                        self.assertEqual(done.returncode, 2 if is_refused else 0, done.stderr)
                        self.assert_plain(done)
                        if form == "json":
                            self.assertIn("rows", strict_json(done.stdout))
                        if form == "csv":
                            self.assertEqual(len({len(row) for row in csv_rows(done)}), 1)
            self.assert_plain(run("--validate", path))
            self.assert_plain(run("--save", "-", path))

    def test_messages(self):
        path = JSON_TRACES[0]
        for arguments in ([AWKWARD], ["--" + AWKWARD], ["-\033"], ["-r", AWKWARD, path], ["-g", AWKWARD, path],
                          ["-f", "name~(" + AWKWARD, path], ["-r", "ops", "-s", AWKWARD, path],
                          ["--range", AWKWARD, path], ["--save", self.folder / AWKWARD / "file", path],
                          ["--hierarchy", AWKWARD, LOGS[0]]):
            with self.subTest(arguments=arguments):
                done = run(*arguments)
                self.assert_refused(done)
                self.assert_plain(done)

    def test_colour_adds_only_its_own_codes(self):
        text = run("-r", "ops", "--color", "always", self.input([span(AWKWARD)])).stdout.decode()
        self.assertIn("\033[1m", text)
        self.assertIsNone(CONTROLS.search(re.sub("\033\\[[0-9]*m", "", text)))

    def test_ascii_means_ascii(self):
        for name in ("summary", "tree", "timeline"):
            for arguments, env in ((["--ascii"], {}), ([], {"LC_ALL": "C"})):
                text = run("-r", name, *arguments, self.input([span("gr\u00f6\u00dfe" * 40)]), env=env).stdout
                self.assertTrue(text and text.isascii(), text)

    def test_json_gives_names_back_exactly(self):
        names = [AWKWARD, 'a"b\\c', "nul\0", "line\nbreak", "\U0001f600", "\u2028"]
        path = self.input([span(name, start=i) for i, name in enumerate(names)])
        self.assertEqual([row["name"] for row in rows("events", path)], names)
        self.assertLessEqual(set(names), {row["path"][-1] for row in rows("tree", path)})

    def test_bad_bytes_become_replacement_characters(self):
        path = self.input(b'[{"ph":"X","ts":0,"dur":1,"name":"a\xffb\xc0\x81c"}]')
        self.assertEqual(rows("events", path)[0]["name"], "a\ufffdb\ufffd\ufffdc")
        self.assertEqual(rows("tree", path)[-1]["path"][-1], "a\ufffdb\ufffd\ufffdc")

    def test_no_csv_cell_starts_a_formula(self):
        formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", '=",="']
        path = self.input([span(text, i, cat=text, tid=text, args={"a": text}) for i, text in enumerate(formulas)])
        for arguments in (["-r", "events"], ["-r", "tree"], ["-r", "ops", "-g", "args.a"], ["-r", "timeline"]):
            cells = [cell for row in csv_rows(run(*arguments, "-F", "csv", path)) for cell in row]
            self.assertTrue(any("SUM(A1)" in cell for cell in cells))
            self.assertEqual([cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))], [])

    def test_csv_quotes_and_negative_numbers(self):
        path = self.input([span('say "a,b"', tid=-7)])
        row = next(csv.DictReader(io.StringIO(run("-r", "events", "-F", "csv", path).stdout.decode())))
        self.assertEqual((row["name"], row["tid"]), ('say "a,b"', "-7"))


if __name__ == "__main__":
    unittest.main()

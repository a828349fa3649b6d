"""What scripts rely on: columns, definitions, ordering, --save and exit statuses."""
import csv
import gzip
import itertools
import json
import statistics
import unittest

from harness import SAMPLES, Case, failure, pick, report, rows, run, span, text, trace, warning_counts

COMMON = {
    "summary": "file family spans tracks wall_ns",
    "events": "name cat pid tid start_ns dur_ns self_ns depth",
    "tree": "path name calls total_ns self_ns avg_ns pct_parent pct_wall",
    "ops": "name calls total_ns self_ns avg_ns min_ns p50_ns p99_ns max_ns stddev_ns outer_ns",
    "slowest": "name dur_ns",
    "timeline": "track spans busy_ns",
}
OWN = {
    "clang.json.gz": {}, "daisy.json.gz": {}, "daisy-aggregated.json.gz": {},
    "train.json.gz": {"ops": COMMON["ops"] + " target self_device_ns device_ns"},
    "tensorcast.json.gz": {"averages": "name calls", "bounds": "model wall_ns memory_ns comm_ns mma_ns gp_ns other_ns"},
    "tensile-base.log.gz": {"problems": "M N K batch typeA typeD gpu_sum_ns total_ns"},
    "tenstorrent.csv.gz": {"launches": "launch chip op label cores fw_ns kernel_ns gap_ns",
                           "zones": "risc name n start_med_ns start_max_ns end_med_ns end_max_ns total_ns",
                           "sequence": "risc name k n start_med_ns dur_med_ns",
                           "cores": "chip x y start_ns end_ns busy_ns"},
}
LENGTHS = [9, 1, 4, 2]
SOURCE = trace([span("f", 10 * i, length) for i, length in enumerate(LENGTHS)] +
               [span('g, "the other"', 50, 20), span("h", 70, 3), span("i", 80, 3)])


class SampleCase(Case):
    def sample(self, name):
        """A shipped sample; of the large device log, only the first cores."""
        if name != "tenstorrent.csv.gz":
            return SAMPLES / name
        with gzip.open(SAMPLES / name) as log:
            return self.write("cores.csv", b"".join(itertools.islice(log, 2000)))


class Reports(SampleCase):
    def test_every_family_has_the_promised_columns_in_json_and_csv(self):
        for sample, own in OWN.items():
            for name, columns in {**COMMON, **own}.items():
                parsed = report(name, "-n", 3, self.sample(sample))
                self.assertEqual((list(parsed), parsed["report"]), (["report", "rows", "totals", "warnings"], name))
                self.assertLessEqual(set(columns.split()), set(parsed["rows"][0]), (sample, name))
                lines = list(csv.reader(text("-r", name, "-F", "csv", "-n", 3, self.sample(sample)).splitlines()))
                self.assertEqual((sorted(lines[0]), len(lines) - 1), (sorted(parsed["rows"][0]), len(parsed["rows"])))

    def test_every_report_copes_with_a_filter_that_matches_nothing(self):
        for sample, own in OWN.items():
            for name in [*COMMON, *own]:
                options = ["-f", "no-such-name", self.sample(sample)]
                self.assertTrue(text("-r", name, *options))
                if name not in ("summary", "bounds"):
                    self.assertEqual(rows(name, *options), [], (sample, name))

    def test_statistics(self):
        row, = rows("ops", "-f", "name=f", stdin=SOURCE)
        self.assertEqual(pick([row], "calls", "total_ns", "avg_ns", "min_ns", "p50_ns", "p99_ns", "max_ns"),
                         [(4, 16000, 4000, 1000, 4000, 9000, 9000)])
        self.assertAlmostEqual(row["stddev_ns"], statistics.pstdev(LENGTHS) * 1000)

    def test_order_limit_and_totals(self):
        def order(*options):
            return "".join(row["name"][0] for row in rows("ops", *options, stdin=SOURCE))

        self.assertEqual([order(), order("-s", "calls"), order("-s", "+total_ns"), order("-s", "+max_ns", "-n", 3),
                          order("-n", 0)], ["gfhi", "fghi", "hifg", "hif", ""])
        self.assertEqual(report("ops", "-n", 1, stdin=SOURCE)["totals"], report("ops", stdin=SOURCE)["totals"])
        self.assertEqual(report("ops", "-n", 1, stdin=SOURCE)["totals"]["total_ns"], 42000)

    def test_skip_first(self):
        self.assertEqual(pick(rows("ops", "--skip-first", 1, stdin=SOURCE), "name", "total_ns"), [("f", 7000)])
        self.assertEqual(pick(rows("slowest", "--skip-first", 1, stdin=SOURCE), "dur_ns"), [4000, 2000, 1000])

    def test_csv_quotes_and_json_stays_utf8(self):
        table = csv.DictReader(text("-r", "ops", "-F", "csv", stdin=SOURCE).splitlines())
        self.assertEqual(next(table)["name"], 'g, "the other"')
        self.assertEqual(rows("ops", stdin=SOURCE.replace(b"other", b"\xff"))[0]["name"], 'g, "the \ufffd"')

    def test_ascii_and_colour(self):
        for sample in OWN:
            self.assertTrue(text("--ascii", self.sample(sample)).isascii(), sample)
        self.assertNotIn("\x1b", text("-r", "ops", stdin=SOURCE))
        self.assertIn("\x1b[", text("-r", "ops", "--color", "always", stdin=SOURCE))

    def test_a_parent_alone_is_activity(self):
        shown = text("--ascii", stdin=trace([span("main", 0, 1000), span("f", 400, 100)]))
        strip = next(line for line in shown.splitlines() if line.startswith("  all"))[9:]
        self.assertEqual(len(set(strip)), 1, strip)


class Saving(SampleCase):
    def test_a_saved_run_reads_back_the_same(self):
        for sample in OWN:
            saved = self.folder / "saved.json.gz"
            text("--save", saved, self.sample(sample))
            self.assertIn("traceEvents", json.loads(gzip.decompress(saved.read_bytes())))
            before, after = rows("summary", self.sample(sample))[0], rows("summary", saved)[0]
            self.assertEqual(after["spans"], before["spans"], sample)
            if sample.endswith(".json.gz"):
                self.assertEqual(rows("ops", saved), rows("ops", self.sample(sample)), sample)

    def test_a_trace_saved_in_a_later_format_is_flagged(self):
        for version, expected in (1, {}), (2, {"bad_value": 1}):
            saved = trace([span("a", 0, 5)], tracetop={"format": version})
            self.assertEqual(warning_counts(report("ops", stdin=saved)), expected)

    def test_only_what_is_chosen_is_saved(self):
        saved = self.folder / "saved.json"
        text("--save", saved, "-f", "name=f dur>1us", stdin=SOURCE)
        self.assertEqual(pick(json.loads(saved.read_text())["traceEvents"], "dur"), [9, 4, 2])

    def test_an_input_is_never_overwritten(self):
        path = self.write("in.json", SOURCE)
        failure("--save", path, "-f", "name=f", path)
        self.assertEqual(path.read_bytes(), SOURCE)


class Statuses(Case):
    def test_bad_usage_names_the_mistake(self):
        for options, message in [
                (["--nope"], "--nope"), (["-r"], "needs a value"), (["-r", "nope"], "no report 'nope'"),
                (["-F", "xml"], "text csv json"), (["-n", "-1"], "whole number"), (["--stat", "max"], "p50"),
                (["-r", "ops", "-s", "nope"], "no column 'nope'.*total_ns"), (["--range", "1..2"], "unit"),
                (["--range", "2s..1s"], "ends before"), (["--fail-over", "5"], "--diff"), (["--diff"], "two FILEs"),
                (["--mhz", "0"], "MHz"), (["--launch", "0"], "from 1"), (["--merge", "--combine"], "together"),
                (["-r", "zones"], "does not apply.*summary.*ops"), (["--combine"], "daisy")]:
            self.assertRegex(failure(*options, stdin=SOURCE), f"^tracetop: .*{message}", options)

    def test_bad_values_for_a_family(self):
        self.assertIn("--labels", failure("--labels", "a:b", SAMPLES / "tenstorrent.csv.gz"))
        self.assertIn("absent.csv", failure("--ops-csv", self.folder / "absent.csv", SAMPLES / "tenstorrent.csv.gz"))
        self.assertIn("--comm", failure("--comm", "(", SAMPLES / "train.json.gz"))

    def test_a_file_that_holds_no_trace(self):
        for name, content in ("empty", ""), ("notes", "hello\n"), ("other.json", '{"a": 1}'):
            self.assertRegex(failure(self.write(name, content)), f"^tracetop: .*/{name}: ")
        self.assertIn("No such file", failure(self.folder / "absent"))

    def test_a_trace_without_events_is_fine_and_says_so(self):
        for source in b"[]", trace([]), trace([], schemaVersion=1, deviceProperties=[]):
            self.assertRegex(text(stdin=source), "(?i)no (spans|events)")
            for name in COMMON.keys() - {"summary"}:
                self.assertEqual(rows(name, stdin=source), [])

    def test_strict_and_validate(self):
        cut = SOURCE[:-30]
        self.assertEqual([run(*options, stdin=source).returncode for source in (SOURCE, cut)
                          for options in ([], ["--strict"], ["--validate"])], [0, 0, 0, 0, 1, 1])

    def test_content_decides_and_not_the_name(self):
        inputs = self.write("x.csv", gzip.compress(SOURCE)), self.write("y.gz", SOURCE), "-"
        self.assertEqual(pick(rows("summary", *inputs, stdin=b"TIMING:a:1\n"), "family"),
                         ["chrome", "chrome", "tensile"])

    def test_help_and_version(self):
        self.assertIn("--fail-over PCT", text("-h"))
        self.assertRegex(text("-V"), r"^tracetop \d")


if __name__ == "__main__":
    unittest.main()

"""Checks that run both on our own fixtures and on the corpus. Each class is mixed into a Case."""
import collections
import csv
import re
from decimal import Decimal

from harness import events_of, named, pick, report, rows, sections, text

# The titles of TensorCast's tables, and the options that ask for the same.
TABLE_FORMS = {f"table_averages group_by_input_shapes={shapes} dump_op_bound_results={bound}":
               ["-g", "shapes"] * shapes + ["-g", "bound"] * bound
               for shapes in (False, True) for bound in (False, True)}


class ChromeChecks:
    """A test names a folder of `traces`, and those of them that have `only_complete_events`."""

    def test_every_trace_opens_in_every_report_and_format(self):
        paths = sorted(self.traces.glob("*.json*"))
        summary = rows("summary", *paths)
        self.assertEqual(pick(summary, "file", "family"), [(str(path), "chrome") for path in paths])
        self.assertGreater(min(pick(summary, "spans")), 0)
        for name in "events", "tree", "ops", "slowest", "timeline":
            table = rows(name, *paths)
            self.assertEqual(len(set(pick(table, "run"))), len(paths))
            lines = list(csv.DictReader(text("-r", name, "-F", "csv", *paths).splitlines(keepends=True)))
            self.assertEqual(pick(lines, "run"), pick(table, "run"))
            self.assertTrue(text("-r", name, "-n", 20, *paths))

    def test_complete_events_sum_as_a_json_parser_has_them(self):
        for name in self.only_complete_events:
            totals = collections.Counter()
            for event in events_of(self.traces / name, parse_float=Decimal):
                if event.get("ph") == "X":
                    totals[event["name"]] += round(event["dur"] * 1000)
            self.assertEqual(dict(pick(rows("ops", self.traces / name), "name", "total_ns")), dict(totals), name)


class TensorCastChecks:
    """A test names a folder of `traces` with TensorCast's output beside them. Of those it names the ones whose every
    time is `exact`, the `others`, those with `lone_streams`, and a `pair`: one model on a fast device and a slow."""

    def sample(self, name):
        return next(self.traces.glob(f"{name}.json*"))

    def expected(self, name):
        return sections(next(self.traces.glob(f"{name}.expected.txt*")))

    def test_analytic_tables_byte_for_byte(self):
        for name in self.exact:
            for title, options in TABLE_FORMS.items():
                self.assertEqual(text("-r", "averages", *options, self.sample(name)), self.expected(name)[title],
                                 (name, title))

    def test_execution_times_and_breakdowns(self):
        columns = {"memory_bound": "memory_ns", "communication_bound": "comm_ns", "compute_bound_mma": "mma_ns",
                   "compute_bound_gp": "gp_ns"}
        for name in self.exact + self.others:
            bounds = {row["model"]: row for row in rows("bounds", self.sample(name))}
            walls = dict(line.split() for line in self.expected(name)["total_execution_time_s"].splitlines())
            self.assertEqual(list(bounds), list(walls))
            for model, seconds in walls.items():
                self.assertAlmostEqual(bounds[model]["wall_ns"], float(seconds) * 1e9, msg=(name, model),
                                       delta=0.001 if model == "analytic" else 1000)
            breakdowns = self.expected(name)["get_breakdowns"]
            for model, bound, seconds in re.findall(r"(\w+)_OpBound\t(\w+)\t(.*)", breakdowns):
                self.assertAlmostEqual(bounds[model][columns[bound]], float(seconds) * 1e9, delta=0.001)

    def test_rounding_leaves_no_overlap_or_nesting(self):
        for name in self.exact + self.others:
            events = report("events", self.sample(name))
            self.assertEqual(pick(events["warnings"], "kind"), ["empty"] if name == "empty" else [], name)
            self.assertLessEqual(set(pick(events["rows"], "depth")), {0})

    def test_rounding_leaves_no_gap_on_a_lone_stream(self):
        for name in self.lone_streams:
            ends = {}
            for row in rows("events", self.sample(name)):
                self.assertAlmostEqual(row["start_ns"], ends.get(row["pid"], 0), delta=0.001)
                ends[row["pid"]] = row["start_ns"] + row["dur_ns"]

    def test_a_slower_device_runs_the_same_ops_and_its_worst_model_decides(self):
        paths = [self.sample(name) for name in self.pair]
        diff = report("diff", *paths)
        self.assertEqual(named(diff, "added") | named(diff, "removed"), set())
        self.assertEqual(pick(diff["rows"], "a_calls"), pick(diff["rows"], "b_calls"))

        fast, slow = (dict(pick(rows("bounds", path), "model", "wall_ns")) for path in paths)
        self.assertAlmostEqual(diff["totals"]["ratio"], max(slow[model] / fast[model] for model in fast))
        self.assertGreater(diff["totals"]["ratio"], 1)

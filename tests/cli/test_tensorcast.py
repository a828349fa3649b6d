"""TensorCast simulations, against the simulator's own tables and exact times."""
import csv
import re
import unittest

from answers import TABLE_FORMS, TensorCastChecks
from harness import FIXTURES, SAMPLES, Case, contents, pick, report, rows, span, text, trace

APPROXIMATE = ["decode_a3_empirical_first", "prefill_a2_2model_2stream", "prefill_a3_2model_2stream", "bound_rules"]
PIPELINE = "qwen3_32b_pipeline"
ROUNDING_NS = 500.001  # of a time that only `dur` gives


def cells_by_row(table):
    """Each row's cells by heading, under the cells that identify the row."""
    lines = [line for line in table.splitlines() if not line.startswith("Total time")]
    columns = [slice(*dashes.span()) for dashes in re.finditer("-+", lines[0])]
    found = [{lines[1][column].strip(): line[column].strip() for column in columns} for line in lines[3:-1]]
    return {tuple(cell for title, cell in row.items() if re.match("Name|Bound|Input", title)): row for row in found}


def nanoseconds(cell):
    """A printed time, and the size of its last digit."""
    number, unit = re.fullmatch(r"([\d.]+)(\w+)", cell).groups()
    scale = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[unit]
    return float(number) * scale, scale / 1000


class Upstream(TensorCastChecks, Case):
    traces = FIXTURES / "tensorcast"
    exact = ["decode_a3", "decode_a3_fused", "june_decode_a3", "empty"]
    others = APPROXIMATE + [PIPELINE]
    lone_streams = ["decode_a3_empirical_first", PIPELINE]
    pair = "prefill_a3_2model_2stream", "prefill_a2_2model_2stream"

    def test_pipeline_tables_byte_for_byte(self):
        def tables(output):
            return re.sub(r"^\[.*\]$", "", output, flags=re.M).split("\n\n\n")

        self.assertCountEqual([table.strip() for table in tables(text("-r", "averages", self.sample(PIPELINE)))],
                              [table.strip() for table in tables(next(iter(self.expected(PIPELINE).values())))])

    def test_other_tables_within_rounding(self):
        for name in APPROXIMATE:
            for title, options in TABLE_FORMS.items():
                ours = cells_by_row(text("-r", "averages", *options, self.sample(name)))
                theirs = cells_by_row(self.expected(name)[title])
                self.assertEqual(ours.keys(), theirs.keys())
                for key, row in theirs.items():
                    for heading, cell in row.items():
                        if heading.startswith("analytic") or not heading.endswith((" total", " avg")):
                            self.assertEqual(ours[key][heading], cell, (name, key, heading))
                            continue
                        time, digit = nanoseconds(cell)
                        calls = int(row["# of Calls"]) if heading.endswith("total") else 1
                        self.assertAlmostEqual(nanoseconds(ours[key][heading])[0], time,
                                               delta=calls * ROUNDING_NS + digit)

    def test_pipeline_transfers_are_counted_apart(self):
        theirs = dict(re.findall(r"pipeline_parallel\t(\w+)\t(.*)", self.expected(PIPELINE)["get_breakdowns"]))
        ours, = rows("bounds", self.sample(PIPELINE))
        self.assertAlmostEqual(ours["transfer_ns"], float(theirs["communication"]) * 1e9, delta=0.001)
        self.assertAlmostEqual(ours["total_ns"] - ours["transfer_ns"], float(theirs["compute"]) * 1e9, delta=0.001)

    def test_every_op_has_its_true_time_and_bound(self):
        paths = sorted(self.traces.glob("*.exact.tsv*"))
        self.assertTrue(paths)
        for path in paths:
            ops = list(csv.DictReader(contents(path).splitlines(), delimiter="\t"))
            for model, stream in set(pick(ops, "model", "stream")):
                theirs = [op for op in ops if (op["model"], op["stream"]) == (model, stream) and float(op["time_s"])]
                ours = [row for row in rows("events", "-f", f"model={model} stream={stream}",
                                            self.sample(path.name.split(".")[0])) if row["dur_ns"]]
                if model != "analytic":
                    theirs = [op for op in theirs if float(op["time_s"]) > 5e-7]
                self.assertEqual(pick(ours, "name", "bound"), pick(theirs, "name", "bound"))
                for row, op in zip(ours, theirs):
                    self.assertAlmostEqual(row["dur_ns"], float(op["time_s"]) * 1e9,
                                           delta=0.001 if model == "analytic" else ROUNDING_NS)
                    self.assertAlmostEqual(row["start_ns"], float(op["start_s"]) * 1e9, msg=(path.name, op),
                                           delta=0.001 if model == "analytic" else 3000)


def op(name, start, duration, stream=0, **arguments):
    return span(name, start, duration, pid=0, tid=stream, cat="analytic",
                args={"simulation_shapes": "[]", **{key: str(value) for key, value in arguments.items()}})


class OwnTraces(Case):
    def test_rival_models_are_never_added(self):
        path = SAMPLES / "tensorcast.json.gz"
        bounds, averages = rows("bounds", path), rows("averages", path)
        self.assertEqual(pick(bounds, "model"), ["analytic", "empirical"])
        self.assertEqual(rows("summary", path)[0]["wall_ns"], bounds[0]["wall_ns"])
        self.assertEqual(2 * sum(pick(averages, "calls")), len(rows("events", path)))
        for model in bounds:
            ops = [row for row in rows("ops", path) if row["model"] == model["model"]]
            self.assertAlmostEqual(sum(pick(ops, "total_ns")), model["total_ns"], delta=0.01)
            self.assertAlmostEqual(sum(model[f"{part}_ns"] for part in ("memory", "comm", "mma", "gp", "other")),
                                   model["total_ns"], delta=0.01)

    def test_many_rounded_times_neither_overlap_nor_add_up_in_the_execution_time(self):
        for true_time in 2.6, 2.4:
            bounds = report("bounds", stdin=trace([op("mm", round(i * true_time), round(true_time))
                                                   for i in range(200)]))
            self.assertEqual(bounds["warnings"], [])
            self.assertAlmostEqual(bounds["rows"][0]["wall_ns"], 200 * true_time * 1000, delta=1000)

    def test_a_true_overlap_is_still_reported(self):
        events = report("events", stdin=trace([op("a", 0, 10), op("b", 5, 10)]))
        self.assertEqual(pick(events["warnings"], "kind"), ["overlap"])

    def test_a_bound_is_told_from_the_launch_costs_of_its_ops(self):
        def overview(memory, launch):
            return " ".join(text(stdin=trace([op("mm", 0, 10, memory_access_time_s=memory,
                                                 static_cost_time_s=launch)])).split())

        self.assertIn("ops bound by memory take 100% of the ops' time.", overview(9.5e-6, 0.5e-6))
        self.assertIn("take 100% of the ops' time: 10% at the bound, and 90% in launch and other costs.",
                      overview(1e-6, 9e-6))

    def test_the_finding_agrees_with_the_time_by_bound(self):
        source = trace([op("copy", 0, 30, memory_access_time_s=18e-6, static_cost_time_s=12e-6),
                        op("reduce", 30, 20, communication_time_s=20e-6)])
        self.assertEqual(pick(rows("ops", "-g", "=bound", stdin=source), "total_ns"), [30000, 20000])
        self.assertIn("memory take 60% of the ops' time: 36% at the bound, and 24%", text(stdin=source))

    def test_every_report_has_the_exact_times(self):
        # Each mm takes 2 + 0.25 us, which dur rounds to 2. The collective runs beside them.
        costs = {"memory_access_time_s": 2e-6, "static_cost_time_s": 0.25e-6}
        source = trace([op("mm", 0, 2, **costs), op("mm", 2, 2, **costs), op("sum", 0, 3, 1, comm_time_s=3.125e-6)])
        for name, column, wanted in [("summary", "wall_ns", [4500]), ("tree", "total_ns", [4500, 3125]),
                                     ("slowest", "dur_ns", [3125, 2250, 2250]), ("timeline", "busy_ns", [4500, 3125]),
                                     ("averages", "analytic_avg_ns", [2250, 3125])]:
            found = [row for row in rows(name, stdin=source) if name != "tree" or row["name"] in ("mm", "sum")]
            self.assertEqual([round(row[column], 3) for row in found], wanted, name)


if __name__ == "__main__":
    unittest.main()

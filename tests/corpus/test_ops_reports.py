"""Real Tenstorrent ops reports against tt-perf-report's answers, corrected where that is known to be wrong."""
import csv
import io
import math
import re
import statistics
import unittest
from collections import Counter

from corpus import CORPUS
from harness import Case, contents, events_of, pick, report, rows, sections, text

FOLDER = CORPUS / "tenstorrent"
REPORTS = sorted(FOLDER.glob("ops_*.csv*"))
FILTERS = {"default": "step>1", "whole file": None, "first region": "step=1"}
TAGS = {"DRAM-sharded": "shard", "lower the": "lower", "more accurate": "raise", "accurate enough": "hint",
        "larger grid": "grid", "in L1": "l1", "set block sizes": "config", "in0_block_w": "block",
        "subblock": "subblock", "look fine": "fine"}
TRUE_BYTES = {"BFLOAT16": 2, "FLOAT32": 4, "BFLOAT8_B": 17 / 16, "BFLOAT4_B": 9 / 16}
THEIR_BYTES = {**TRUE_BYTES, "BFLOAT8_B": 1, "BFLOAT4_B": 1 / 2}


def table(section):
    return list(csv.DictReader(io.StringIO(section), delimiter="\t"))


def number(cell):
    return None if cell == "-" else float(cell)


def size(record, title):
    return int((record.get(title) or record[title + "_PAD[LOGICAL]"]).partition("[")[0])


def dram_bytes(record, sizes):
    return sum(math.prod(size(record, f"{name}_{axis}") for axis in "WZYX") * sizes[record[f"{name}_DATATYPE"]]
               for name in ("INPUT_0", "INPUT_1", "OUTPUT_0") if "DRAM" in record[f"{name}_MEMORY"])


def is_convolution(code):
    return "Conv" in code


def useful_share(record):
    """Of the channels that tt-perf-report counts, those that are no padding and belong to an output's group."""
    channels = int(re.search(r"'input_tensor_shape': '[^']*?(\d+)\W*'", record["ATTRIBUTES"])[1])
    groups = re.search(r"'groups': '(\d+)", record["ATTRIBUTES"])
    return channels // int(groups[1] if groups else 1) / size(record, "INPUT_0_X")


def tags(advice):
    pieces = advice.split("; ") if advice else []
    return [next(tag for words, tag in TAGS.items() if words in piece) for piece in pieces]


class Answer:
    """One way of running tt-perf-report on one file, beside ours."""

    def __init__(self, path, title, expected):
        self.records = dict(enumerate(csv.DictReader(io.StringIO(contents(path), newline="")), 2))
        self.options = {row["key"]: row["value"] for row in table(expected[f"{title}: options"])}
        self.ops, (self.totals,), self.summary = (table(expected[f"{title}: {name}"])
                                                  for name in ("ops", "totals", "summary by op code"))
        narrowing = FILTERS[title] if "signposts" in path.name else None
        self.arguments = (["-f", narrowing] if narrowing else []) + [path]
        self.perf = report("perf", *self.arguments)

        # It forgets the gap before the first op that it selects.
        self.first = self.perf["rows"][0]
        self.forgotten = self.first["gap_ns"] or 0


def answers():
    for path in REPORTS:
        expected = sections(FOLDER / (path.name.partition(".")[0] + ".expected.txt"))
        for title in sorted({name.partition(":")[0] for name in expected}):
            yield f"{path.name}, {title}", Answer(path, title, expected)


class Upstream(Case):
    @classmethod
    def setUpClass(cls):
        cls.answers = dict(answers())

    def assert_near(self, ours, theirs, places=3, scale=1):
        if theirs is None:
            self.assertIsNone(ours)
        else:
            self.assertAlmostEqual(ours, theirs * scale, delta=1.01 * 10 ** -places * scale)

    def check_matmul(self, answer, ours, theirs):
        record = answer.records[ours["id"]]
        rate = dram_bytes(record, TRUE_BYTES) / ours["kernel_ns"]
        self.assert_near(ours["dram_bytes_per_s"] / 1e9, rate)
        self.assert_near(ours["pct_dram"], rate / (2.88 if answer.options["architecture"] == "wormhole" else 5.12), 2)
        if not rate:  # it gives such an op no bound
            self.assertEqual(ours["bound"], "FLOP" if number(theirs["flop_pct"]) >= 65 else "SLOW")
            return

        self.assert_near(dram_bytes(record, THEIR_BYTES) / ours["kernel_ns"], number(theirs["dram_gb_s"]))
        self.assertEqual(ours["bound"], theirs["bound"])
        advice = [tag for tag in theirs["advice"].split(",") if tag not in ("-", "grid")]
        if ours["bound"] == "FLOP" and ours["cores"] < int(answer.options["worker_cores"]):
            advice.insert(0, "grid")
        self.assertEqual(tags(ours["advice"]), advice)

    def check_op(self, answer, ours, theirs):
        self.assertEqual(pick([ours], "op", "kernel_ns", "cores", "chip"),
                         [(theirs["op_code"], *(number(theirs[key]) for key in ("device_ns", "cores", "chip")))])
        if ours is not answer.first:  # it also shows the 0 before a chip's first op, if host ops come first
            self.assertEqual(ours["gap_ns"], number(theirs["gap_ns"]) or None)
        if not answer.forgotten:
            self.assert_near(ours["pct_total"], number(theirs["total_pct"]), 2)

        shape, share = theirs["shape"], 1
        if is_convolution(ours["op"]):
            share = useful_share(answer.records[ours["id"]])
            m, k, n = shape.split("x")
            shape = f"{m}x{round(int(k) * share)}x{n}"
        self.assertEqual(ours["shape"] or "-", shape)
        self.assert_near(ours["flop_per_s"], number(theirs["tflop_s"]), scale=share * 1e12)
        self.assert_near(ours["pct_flop"] and ours["pct_flop"] / share, number(theirs["flop_pct"]), 2)

        if "Matmul" in ours["op"]:
            self.check_matmul(answer, ours, theirs)
        else:
            self.assertEqual((ours["bound"] or "-", ours["advice"], ours["pct_dram"]), (theirs["bound"], None, None))

    def test_ops(self):
        self.assertEqual(len(self.answers), 8)
        for name, answer in self.answers.items():
            by_id = {row["id"]: row for row in answer.perf["rows"]}
            for theirs in answer.ops:
                with self.subTest(name, id=theirs["id"]):
                    if answer.records[int(theirs["id"])]["OP TYPE"] == "signpost":
                        self.assertNotIn(int(theirs["id"]), by_id)
                    else:
                        self.check_op(answer, by_id[int(theirs["id"])], theirs)

    def test_totals(self):
        for name, answer in self.answers.items():
            with self.subTest(name):
                ours, theirs = answer.perf["totals"], {key: float(cell) for key, cell in answer.totals.items()}
                self.assertEqual((ours["ops"], ours["host_ops"], ours["kernel_ns"], ours["gap_ns"] - answer.forgotten,
                                  ours["high_gaps"] - bool(answer.forgotten)),
                                 pick([theirs], "device_ops", "host_ops", "device_ns", "gap_ns", "high_gaps")[0])
                self.assertAlmostEqual((ours["gap_excess_ns"] - max(answer.forgotten - 6000, 0)) / 1000,
                                       theirs["tracing_saves_us"], delta=1)

                bounds = Counter(row["bound"] for row in answer.perf["rows"] if row["dram_bytes_per_s"])
                for bound in "DRAM", "FLOP", "BOTH", "SLOW":
                    self.assertEqual(bounds[bound], theirs[bound])
                self.assertEqual(answer.perf["warnings"], [])

    def test_summaries(self):
        for name, answer in self.answers.items():
            groups = rows("perf", "-g", "op", *answer.arguments)
            self.assertEqual({row["op"].split()[0] for row in groups}, set(pick(answer.summary, "op_code")))
            for theirs in answer.summary:
                with self.subTest(name, op=theirs["op_code"]):
                    ours = [row for row in groups if row["op"].split()[0] == theirs["op_code"]]
                    self.assertEqual(sum(pick(ours, "calls")), int(theirs["count"]))
                    self.assert_near(sum(row["kernel_ns"] or 0 for row in ours) / 1000, number(theirs["device_us"]), 2)
                    self.assert_near(ours[0]["pct_kernel"] or 0, number(theirs["device_pct"]), 2)
                    self.check_flop_shares(answer, ours[0], theirs)

    def check_flop_shares(self, answer, ours, theirs):
        figures = pick([ours], "pct_flop_min", "pct_flop_max", "pct_flop_avg", "pct_flop_stddev", "pct_flop")[0]
        if is_convolution(ours["op"]):
            ops = [row for row in answer.perf["rows"] if row["op"] == ours["op"]]
            shares = [row["pct_flop"] / useful_share(answer.records[row["id"]]) for row in ops]
            times = pick(ops, "kernel_ns")
            figures = (min(shares), max(shares), statistics.mean(shares), statistics.stdev(shares),
                       sum(share * time for share, time in zip(shares, times)) / sum(times))
        for figure, key in zip(figures, ("min", "max", "mean", "std", "weighted")):
            self.assert_near(figure, number(theirs[f"flop_pct_{key}"]), 2)


class Stories(Case):
    def test_the_clock_tells_the_architecture(self):
        for name, chip in ("ops_bh_signposts.csv", "Blackhole"), ("ops_wh_2025_02.csv.gz", "Wormhole"):
            self.assertIn(f"{chip}'s (by its clock)", text("-r", "perf", FOLDER / name))

    def test_every_signpost_is_marked(self):
        saved = self.folder / "saved.json"
        text("--save", saved, FOLDER / "ops_bh_signposts.csv")
        self.assertEqual([event["name"] for event in events_of(saved) if event["ph"] == "i"],
                         ["integral_image_start", "integral_image_end"] * 3)

    def test_host_ops_have_their_time(self):
        self.assertEqual(round(report("perf", FOLDER / "ops_wh_2025_02.csv.gz")["totals"]["host_ns"], -4), 6_960_000)

    def test_the_pair(self):
        pair = FOLDER / "ops_pair_a.csv.gz", FOLDER / "ops_pair_b.csv.gz"
        diff = report("diff", "--fail-over", 0, *pair)
        self.assertEqual(pick([diff["totals"]], "basis", "a_ns", "b_ns"), [("kernel", 508828207, 501346515)])
        self.assertIn("508.8 ms to 501.3 ms", text("-r", "diff", *pair))
        self.assertEqual(pick(diff["rows"], "name", "status")[:3],
                         [("TransposeDeviceOperation", "faster"), ("ConcatDeviceOperation", "slower"),
                          ("SliceDeviceOperation", "slower")])

    def test_saved_reports(self):
        saved = self.folder / "saved.json"
        for path in REPORTS:
            text("--save", saved, path)
            self.assertEqual(report("perf", saved), report("perf", path))


if __name__ == "__main__":
    unittest.main()

"""Tenstorrent ops reports that are small enough to work out by hand."""
import sys
import unittest

from harness import ROOT, SAMPLES, Case, contents, failure, overview, pick, report, rows, text, warning_kinds

sys.path.insert(0, str(ROOT / "tests" / "tools"))
from simulate_ops_report import BLOCKS, COLUMNS, GAP, KERNEL, Report, as_csv, matmul, sample, tensor  # noqa: E402

SAMPLE = SAMPLES / "ops_perf_results.csv.gz"
CYCLES = "DEVICE FW START CYCLE", "DEVICE FW END CYCLE"


def without(*columns):
    return [column for column in COLUMNS if column not in columns]


def messages(parsed):
    return " ".join(warning["message"] for warning in parsed["warnings"])


def two_chips(matmul_time=3000):
    made = Report()
    made.host("cat", 700)
    made.op("Tilize", [100, 200])
    for _ in range(2):
        made.signpost("layer one")
        made.op("Matmul", [1000, matmul_time], gap=10_000, cells=matmul(32, 32, 32))
        made.op("AllGather", [400, 501], gap=500)
        made.signpost("done")
    return made.rows


class ReportCase(Case):
    def file(self, records, name="ops.csv", **options):
        return self.write(name, as_csv(records, **options).encode())

    def one(self, time, cells, code="Matmul", cores=64, mhz=1000):
        made = Report(mhz)
        made.op(code, [time], cores=cores, cells=cells)
        return rows("perf", self.file(made.rows))[0]


class Ops(ReportCase):
    def test_chips_are_merged(self):
        perf = report("perf", self.file(two_chips()))
        self.assertEqual(pick(perf["rows"], "id", "op", "chip", "kernel_ns", "gap_ns", "host_ns")[:4],
                         [(2, "(torch) cat", None, None, None, 700), (4, "Tilize", 1, 200, None, None),
                          (7, "Matmul", 1, 3000, 10_000, None), (8, "AllGather", 0, 450.5, 500, None)])
        self.assertEqual(pick([perf["totals"]], "ops", "kernel_ns", "gap_ns"), [(5, 7101, 21_000)])
        self.assertEqual(perf["warnings"], [])

    def test_one_chip_alone(self):
        path = self.file(two_chips())
        self.assertEqual(pick(rows("perf", "-f", "chip=0", path), "kernel_ns"), [100, 1000, 400, 1000, 400])
        self.assertEqual(pick(rows("chips", path), "chip", "kernel_ns", "slowest"), [(0, 2900, 0), (1, 7202, 3)])

    def test_chips_says_that_it_leaves_out_collectives(self):
        path = self.file(two_chips())
        self.assertIn('"Slowest in" leaves out 2 collectives', text("-r", "chips", path))
        self.assertNotIn("leaves out", text("-r", "chips", "-f", "op=Matmul", path))

    def test_an_op_that_only_one_chip_runs(self):
        for times in [5, None], [None, 5]:
            made = Report()
            for code, each in ("A", [1, 2]), ("B", times), ("C", [4, 3]):
                made.op(code, each)
            ops = rows("perf", self.file(made.rows))
            self.assertEqual(pick(ops, "op", "kernel_ns"), [("A", 2), ("B", 5), ("C", 4)])

    def test_groups(self):
        path = self.file(two_chips())
        self.assertEqual(pick(rows("perf", "-g", "op", path), "op", "calls", "kernel_ns"),
                         [("Matmul", 2, 6000), ("AllGather", 2, 901), ("Tilize", 1, 200), ("(torch) cat", 1, None)])
        self.assertEqual(pick(rows("perf", "-g", "=step,signpost", path), "step", "signpost", "kernel_ns"),
                         [(None, None, 200), (1, "layer one", 3450.5), (2, "layer one", 3450.5)])

    def test_a_chip_is_laid_out_by_its_gaps(self):
        starts = pick(rows("events", "-f", "chip=0", self.file(two_chips())), "start_ns")
        self.assertEqual([start - starts[0] for start in starts], [0, 10_100, 11_600, 22_000, 23_500])

    def test_a_replay_stays_after_its_signpost(self):
        made = Report()
        for session in 1, 2:
            made.signpost(f"pass {session}")
            made.op("Add", [session], cells={"HOST START TS": 7, "GLOBAL CALL COUNT": 1024, "METAL TRACE ID": 0,
                                             "METAL TRACE REPLAY SESSION ID": session})
        for records, key in (made.rows, 'signpost="pass 2"'), (made.rows, "replay=2"), (made.rows[1::2], "step=2"):
            self.assertEqual(pick(rows("perf", "-f", key, self.file(records)), "kernel_ns"), [2])

    def test_overview(self):
        lines = overview(self.file(two_chips()))
        self.assertIn("Gaps between ops cost 21.0 us, 74.7% of kernels and gaps together. "
                      "Tracing could save up to 8.00 us in 2 untraced gaps over 6.5 us.", lines)
        self.assertIn("Matmul takes the most kernel time: 6.00 us (84.5%).", lines)
        self.assertIn("1 op ran on the host, for 700 ns.", lines)

    def test_the_sample_is_the_generators(self):
        self.assertEqual(contents(SAMPLE), as_csv(sample()))


class Rates(ReportCase):
    def test_a_matmul_on_each_architecture(self):
        flop, size = 2 * 1024 * 512 * 256, 1024 * 512 * 2 + 512 * 256 * 17 / 16 + 1024 * 256 * 2
        for mhz, core_peak, dram_peak in (1000, 74e12 / 72, 288e9), (1350, 1.3824e12, 512e9):
            op = self.one(100_000, matmul(1024, 512, 256, "BFLOAT8_B"), cores=8, mhz=mhz)
            self.assertEqual((op["shape"], op["bound"]), ("1024x512x256", "SLOW"))
            self.assertAlmostEqual(op["flop_per_s"], flop * 1e4, delta=1)
            self.assertAlmostEqual(op["pct_flop"], 100 * flop * 1e4 / core_peak / 8, 2)
            self.assertAlmostEqual(op["pct_dram"], 100 * size * 1e4 / dram_peak, 2)

    def test_the_file_may_name_its_architecture(self):
        made = Report(1000)
        made.op("Matmul", [1000], cells={**matmul(32, 32, 32), "DEVICE ARCH": "blackhole"})
        self.assertIn("Blackhole's: 512", text("-r", "perf", self.file(made.rows, columns=COLUMNS + ["DEVICE ARCH"])))

    def test_each_file_of_a_merge_has_its_own_peaks(self):
        paths, keys = [], ("pct_flop", "pct_dram", "bound", "advice")
        for mhz in 1000, 1350, 800:
            made = Report(mhz)
            made.op("Matmul", [250_000], cores=8, cells=matmul(1024, 1024, 1024))
            made.op("Conv2d", [9000], cells={**matmul(1024, 32, 64), "ATTRIBUTES": "C(window_hw=(3;5))"})
            paths.append(self.file(made.rows, f"{mhz}.csv"))

        alone = [op for path in paths for op in pick(rows("perf", path), *keys)]
        saved = self.folder / "saved.json"
        text("--save", saved, "--merge", *paths)
        for inputs in ["--merge", *paths], [saved]:
            self.assertEqual(pick(rows("perf", *inputs), *keys), alone)
        self.assertIn("800.csv: no chip that is known", messages(report("perf", "--merge", *paths)))
        self.assertRegex(text("-r", "perf", "--merge", *paths), r"(?s)Wormhole's.*Blackhole's.*its\sown")

    def test_advice(self):
        for time, cores, cells, bound, advice in [
            (30_000, 64, matmul(32, 2048, 2048), "DRAM", "try a DRAM-sharded program config"),
            (300_000, 8, matmul(1024, 1024, 1024), "FLOP", "use a larger grid (8 of 64 cores)"),
            (900_000, 64, matmul(64, 64, 64), "SLOW", "put input 0 in L1; set block sizes in a program config"),
            (900_000, 64, matmul(64, 64, 64, memory="L1", fidelity="LoFi", attributes=BLOCKS % (1, 1, 1)), "SLOW",
             "raise in0_block_w to 2 or more; widen the 1x1 output subblock; HiFi4 would be more accurate"),
        ]:
            self.assertEqual(pick([self.one(time, cells, cores=cores)], "bound", "advice"), [(bound, advice)])

    def test_a_convolution_counts_the_channels_of_a_group(self):
        cells = {**matmul(1024, 32, 64), **tensor("INPUT_0", 999, 16),
                 "ATTRIBUTES": "{'groups': '4'; 'input_tensor_shape': '{1; 8; 8; 12}'; 'w': 'C(window_hw=(3;5))'}"}
        self.assertEqual(pick([self.one(1000, cells, "Conv2d")], "shape", "bound"), [("1024x45x64", None)])


class Spreadsheets(ReportCase):
    def assert_reads_the_same(self, path, *ignored):
        def answer(file):
            return [{key: row[key] for key in row if key not in ignored}
                    for row in rows("perf", file) + rows("perf", "-g", "signpost,step", file)]
        self.assertEqual(answer(path), answer(SAMPLE))

    def test_dialects(self):
        for options in [{"delimiter": ";"}, {"delimiter": "\t"}, {"lineterminator": "\n"}, {"lineterminator": "\r"},
                        {"quoting": 1}, {"columns": COLUMNS[::-1]}, {"columns": without("OP TYPE", "HOST START TS")}]:
            with self.subTest(options):
                path = self.write("ops.csv", as_csv(sample(), **options).encode("utf-8-sig"))
                self.assert_reads_the_same(path)
                self.assertEqual(report("perf", path)["warnings"], [])

    def test_titles_in_any_case(self):
        header, body = as_csv(sample()).split("\r\n", 1)
        for titles in header.lower(), header.title():
            path = self.write("ops.csv", f"{titles}\r\n{body}".encode("utf-8-sig"))
            self.assert_reads_the_same(path)
            self.assertEqual(report("perf", path)["warnings"], [])
        self.assertNotIn("OP CODE", failure(self.write("prose.log", b"bad op code, and no op type\n")))

    def test_a_total_is_no_op(self):
        for columns in COLUMNS, without("OP TYPE"):
            for label in "Total", "":
                total = [{"OP CODE": label, KERNEL: "1.01E+04"}]
                for records in two_chips() + total, total + two_chips():
                    path = self.file(records, columns=columns)
                    perf = report("perf", path)
                    self.assertEqual(pick([perf["totals"]], "ops", "kernel_ns", "host_ops"), [(5, 7101, 1)])
                    self.assertEqual(pick(perf["warnings"], "kind", "count"), [("extra_text", 1)])
                    report("diff", "--fail-over", 1, self.file(two_chips(), "a.csv"), path)

    def test_rows_that_all_lack_type_and_chip_are_ops(self):
        perf = report("perf", self.file([{"OP CODE": "Add", KERNEL: 5}, {"OP CODE": "Mul", KERNEL: 7}]))
        self.assertEqual(pick(perf["rows"], "op", "kernel_ns"), [("Add", 5), ("Mul", 7)])

    def test_decimal_commas_and_thousands(self):
        records = [{**row, **{key: f"{row[key]:,},00".replace(",", ".", (len(str(row[key])) - 1) // 3)
                              for key in (KERNEL, GAP) if key in row}} for row in sample()]
        self.assert_reads_the_same(self.file(records, delimiter=";"))

    def test_rounded_cycles(self):
        path = self.file([{**row, **{key: f"{row[key]:.2E}" for key in CYCLES if key in row}} for row in sample()])
        self.assertIn("rounded the cycles", messages(report("perf", path)))
        self.assert_reads_the_same(path, "bound", "advice", "pct_dram", "pct_flop", "pct_flop_min", "pct_flop_max",
                                   "pct_flop_avg", "pct_flop_stddev")
        self.assertEqual(rows("perf", "--mhz", 1000, path), rows("perf", SAMPLE))

    def test_sorted_rows(self):
        records = sorted(sample(), key=lambda row: row.get(KERNEL, 0))
        self.assert_reads_the_same(self.file(records), "id")
        self.assertIn("put back", messages(report("perf", self.file(records))))

        perf = report("perf", self.file(records, columns=without("HOST START TS")))
        self.assertEqual(perf["totals"], report("perf", SAMPLE)["totals"])
        self.assertIn("signposts are not used", messages(perf))

    def test_dropped_columns(self):
        for column in GAP, "DEVICE ID", "MATH FIDELITY", "CORE COUNT", "INPUT_1_MEMORY":
            self.assertIn(column, messages(report("perf", self.file(sample(), columns=without(column)))))
        for column in KERNEL, "OP CODE":
            self.assertIn(column, failure(self.file(sample(), columns=without(column))))

    def test_cuts(self):
        whole = as_csv(two_chips()).encode()
        cut = report("perf", self.write("cut.csv", whole[:whole.rindex(b"AllGather") + 40]))
        self.assertEqual((cut["totals"]["kernel_ns"], warning_kinds(cut)), (7101 - 50.5, {"truncated"}))
        self.assertIn("cut off in its header", failure(self.write("cut.csv", whole[:100])))

    def test_a_cut_at_a_line_ending(self):
        whole, cut = self.file(two_chips(), "whole.csv"), self.file(two_chips()[:-2], "cut.csv")
        for inputs in [cut], ["--merge", cut, whole], ["--merge", whole, cut]:
            perf = report("perf", *inputs)
            self.assertEqual(pick(perf["warnings"], "kind", "count"), [("truncated", 1)])
            self.assertIn("cut.csv: the file is cut off: its last op (AllGather) has rows for 1 of the 2",
                          messages(perf))
        report("diff", "--fail-over", 10, whole, cut, status=1)

    def test_a_last_op_on_fewer_chips_need_not_be_a_cut(self):
        uneven = Report()
        for times in [1, 2], [1, 2], [3, None], [1, 2], [3, None]:
            uneven.op(f"Op{times[0]}", times)
        closed = two_chips()[:-2] + two_chips()[-1:]
        unreadable = two_chips()[:-2] + [{**two_chips()[-2], "DEVICE ID": "x"}]
        for records in uneven.rows, closed, unreadable:
            self.assertNotIn("truncated", warning_kinds(report("perf", self.file(records))))

    def test_a_line_break_in_a_cell(self):
        records = two_chips()
        records[3]["ATTRIBUTES"] = "two\nlines"
        self.assertEqual(report("perf", self.file(records)), report("perf", self.file(two_chips())))


class Comparing(ReportCase):
    def test_the_gate_judges_merged_kernel_time(self):
        a, b = self.file(two_chips(), "a.csv"), self.file(two_chips(4000), "b.csv")
        totals = report("diff", "--fail-over", 10, a, b, status=1)["totals"]
        self.assertEqual(pick([totals], "basis", "a_ns", "b_ns"), [("kernel", 7101, 9101)])
        self.assertIn("100% of the increase is in Matmul (+2.00 us)", text("-r", "diff", a, b))
        self.assertIn("summed over chips, it is mostly in Matmul", text("-r", "diff", "-g", "chip", a, b))
        self.assertEqual(report("diff", "--per-step", a, b)["totals"]["b_ns"], 4450.5)

    def test_losses_fail_the_gate(self):
        one_chip = [row for row in two_chips() if row.get("DEVICE ID") != 1]
        untimed = [{**row, KERNEL: ""} if row["OP CODE"] == "Matmul" else row for row in two_chips()]
        for records in one_chip, untimed:
            report("diff", "--fail-over", 10, self.file(two_chips(), "a.csv"), self.file(records), status=1)


class Saving(ReportCase):
    def test_a_saved_report_is_a_report(self):
        saved = self.folder / "saved.json"
        for options in [], ["-f", "step=3"], ["-f", "dur>60us"]:
            text("--save", saved, *options, SAMPLE)
            for group in [], ["-g", "=step,signpost"]:
                self.assertEqual(report("perf", *group, saved), report("perf", *group, *options, SAMPLE))


if __name__ == "__main__":
    unittest.main()

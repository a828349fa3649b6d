"""--peak-tflops and --peak-gbps on a Tenstorrent ops report."""
import unittest

from harness import Case, rows, text
from test_ops_report import Report, as_csv, matmul

FLOP, BYTES = 2 * 1024 * 512 * 256, 2 * (1024 * 512 + 512 * 256 + 1024 * 256)


class StatedPeaks(Case):
    def file(self, mhz, cores):
        made = Report(mhz)
        made.op("Matmul", [100_000], cores=cores, cells=matmul(1024, 512, 256, "BFLOAT16"))
        return self.write("ops.csv", as_csv(made.rows).encode())

    def test_an_op_has_its_cores_part_of_the_chip(self):
        for mhz, cores, part in (1000, 32, 0.5), (777, 64, 1):
            arguments = "--peak-tflops", 10, "--peak-gbps", 100, self.file(mhz, cores)
            (op,) = rows("perf", *arguments)
            self.assertAlmostEqual(op["pct_flop"], 100 * FLOP * 1e4 / 10e12 / part, 2)
            self.assertAlmostEqual(op["pct_dram"], 100 * BYTES * 1e4 / 100e9, 2)
            self.assertIn("Peaks are as stated", text("-r", "perf", *arguments))

    def test_no_share_is_above_all(self):
        self.assertIsNone(rows("perf", "--peak-tflops", 1, self.file(1000, 64))[0]["pct_flop"])


if __name__ == "__main__":
    unittest.main()

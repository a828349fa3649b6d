"""A comparison's rows add up to what it judges: chips are merged, and nested calls count once."""
import unittest

from harness import pick, report, rows, span, trace, warning_kinds
from test_ops_report import ReportCase, two_chips

FIGURES = "name", "a_calls", "a_ns", "b_ns"


class Chips(ReportCase):
    def setUp(self):
        super().setUp()
        self.paths = self.file(two_chips(), "a.csv"), self.file(two_chips(4000), "b.csv")

    def test_an_op_takes_its_slowest_chip_and_a_collective_the_mean(self):
        found = pick(rows("diff", *self.paths), *FIGURES)
        self.assertEqual(found[0], ("Matmul", 2, 6000, 8000))
        self.assertIn(("AllGather", 2, 902, 902), found)
        self.assertEqual(pick(rows("diff", "--per-step", *self.paths), *FIGURES)[0], ("Matmul", 1, 3000, 4000))

    def test_a_statistic_is_of_merged_ops(self):
        totals = report("diff", "--stat", "avg", "-f", "Matmul", "--fail-over", 30, *self.paths, status=1)["totals"]
        self.assertEqual((totals["a_ns"], totals["b_ns"]), (3000, 4000))

    def test_grouping_by_chip_keeps_them_apart(self):
        self.assertEqual(pick(rows("diff", "-g", "chip", "-f", "Matmul", *self.paths), "chip", "b_ns"),
                         [(1, 8000), (0, 2000)])


class Groups(ReportCase):
    def test_a_call_within_another_of_its_group_counts_once(self):
        a, b = (self.write(f"{time}.json", trace([span("f", 0, time, cat="c"), span("g", 0, 50, cat="c")]))
                for time in (100, 200))
        self.assertEqual(pick(rows("diff", "-g", "=cat", a, b), "a_ns", "b_ns"), [(100000, 200000)])

    def test_lengths_are_those_of_what_is_selected(self):
        def log(*sizes):
            return "".join(f"TIMING_CONTEXT:M={size},N=8,K=8\nTIMING:pre_problem:2\nTIMING:post_problem:1\n"
                           for size in sizes)

        a, b = self.write("a.log", log(8, 16)), self.write("b.log", log(8, 16, 32))
        self.assertEqual(len(warning_kinds(report("diff", a, b))), 1)
        self.assertEqual(len(warning_kinds(report("diff", "-f", "M=8", a, b))), 0)


if __name__ == "__main__":
    unittest.main()

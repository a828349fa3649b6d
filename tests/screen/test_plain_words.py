"""What the screens of each family say first, and how they explain their figures."""
import sys
import unittest

from replaying import ROOT, Case, screen

sys.path[:0] = [str(ROOT / "tests" / "tools"), str(ROOT / "tests" / "cli")]
from harness import fixture, span, trace  # noqa: E402
from regions import region  # noqa: E402
from simulate_ops_report import Report, as_csv, matmul  # noqa: E402
from test_tensorcast import op  # noqa: E402
from test_tenstorrent import device_log, launch  # noqa: E402


class Words(Case):
    def shown(self, keys, *contents):
        paths = [self.write(f"run{number}", content) for number, content in enumerate(contents)]
        text = screen(keys, *(["-d"] if len(paths) > 1 else []), *paths, size="130x70")
        return " ".join(text.replace("\u2502", " ").split())


def ops(*calls):
    """Each call is a code, its nanoseconds and the gap before it."""
    made = Report()
    for code, time, gap in calls:
        made.op(code, [time], gap=gap)
    return as_csv(made.rows).encode()


class OpsReports(Words):
    WAITING = ops(("Add", 1000, 0), ("Add", 1000, 16_000), ("Add", 1000, 20_000_000))

    def test_compilation_is_no_saving(self):
        shown = self.shown("", self.WAITING)
        self.assertIn("mostly waits: gaps between ops take 20.0 ms, and kernels only 3.00 us.", shown)
        self.assertIn("save up to 10.0 us in 1 untraced gap of 6.5 us to 10 ms.", shown)

    def test_advice_says_how_many_calls_it_is_for(self):
        made = Report()
        for cores in 2, 2, 64:
            made.op("Matmul", [10_000], cores=cores, cells=matmul(32, 32, 32))
        self.assertIn("20.0 us (66.7%) in 2 of its 3 calls", self.shown("", as_csv(made.rows).encode()))

    def test_views_say_what_they_lack(self):
        for keys, words in ("5 V V V", "There are no steps"), ("5 U U", "Kernel share"), ("5 U", "no second chip"):
            self.assertIn(words, self.shown(keys, self.WAITING))

    def test_rows_of_one_side_explain_a_change(self):
        shown = self.shown("", ops(("Old", 30_000, 0)), ops(("New", 12_000, 0), ("Next", 8000, 0)))
        self.assertIn("added and removed rows come to -10.0 us, led by Old (-30.0 us)", shown)

    def test_calls_and_their_length_share_a_change(self):
        self.assertIn("more and slower", self.shown("", ops(("Add", 1000, 0)), ops(*[("Add", 2000, 0)] * 2)))


class DeviceLogs(Words):
    """A cycle is 2 ns."""

    def test_a_gap_and_two_kinds_of_launch(self):
        starts, lengths = [0, 1000, 2000, 102_100, 103_000, 104_000], [100] * 3 + [400] * 3
        log = device_log([marker for number, start in enumerate(starts)
                          for marker in launch(start, lengths[number], number + 1, cores=(1,))])
        shown = self.shown("", log)
        self.assertIn("kernels only 3.00 us. One gap of 200 us, before launch 4, is 95.8%", shown)
        self.assertIn("averages 200 ns in launches 1-3, but 800 ns in launches 4-6.", shown)
        self.assertIn("what starts earlier is negative. k numbers", self.shown("5 V V", log))

    def test_cores_opens_on_the_uneven_launch(self):
        log = device_log(launch(0, 1000, 1, cores=(1,)) + launch(0, 200, 1, cores=(2,)) + launch(5000, 100, 2))
        self.assertIn("(36.3% of their kernel time)", self.shown("", log))  # 400 cycles of 1000 + 101
        self.assertIn("launch 1/2", self.shown("5", log))
        self.assertIn("launch 2/2", self.shown("5 }", log))


class TimingLogs(Words):
    LOG = (b"TIMING:python_kernel_codegen:4000\nTIMING:python_kernel_compilation:6000\n"
           b"TIMING:python_benchmark_problems:10000\n")

    def test_the_largest_phase_and_the_rest(self):
        shown = self.shown("", self.LOG)
        self.assertIn("python_kernel_compilation takes 60% of the wall clock: 6.00 s, of which 4.00 s is "
                      "python_kernel_codegen.", shown)
        self.assertIn("Other 4.00 s 40.0%", shown)

    def test_solutions_come_first(self):
        shown = screen("2 V", fixture("tensile", "tensile-base.log"), size="120x36")
        self.assertRegex(shown, r"\n>. solution \d")


class Overviews(Words):
    def test_a_level_strip_and_repeats_are_left_out(self):
        shown = self.shown("", trace([span("a", start, 10) for start in (0, 10, 20)]))
        self.assertNotIn("Activity", shown)
        self.assertEqual(shown.partition("without equal repeats")[2].count("10.0 us"), 1)
        self.assertIn("Activity", self.shown("", trace([span("a", 0, 10), span("a", 20, 10)])))

    def test_regions_of_one_name_are_told_apart(self):
        shown = self.shown("", trace([region(1, 7, 30), region(1, 8, 10, counters={"perf::TASK-CLOCK": 5000})]))
        self.assertIn("on SEQUENTIAL, element 7 300 us 75.0%", shown)
        self.assertIn("Next is gemm [L1-9] on SEQUENTIAL (element 8 of s0): 100 us", shown)

    def test_a_clock_counter_is_a_time(self):
        source = trace([region(1, 8, 10, counters={"perf::TASK-CLOCK": 5000})])
        self.assertIn("TASK-CLOCK mean 5.00 us", self.shown("4 i", source))

    def test_shares_of_a_simulation_add_up(self):
        source = trace([op("mm", 0, 922, memory_access_time_s=526e-6, static_cost_time_s=396e-6),
                        op("reduce", 922, 78, communication_time_s=78e-6)])
        self.assertIn("92% of the ops' time: 53% at the bound, and 39%", self.shown("", source))
        self.assertIn("922 us 92.2%", self.shown("4", source))


if __name__ == "__main__":
    unittest.main()

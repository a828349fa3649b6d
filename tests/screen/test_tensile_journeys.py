"""From a slow TensileLite run to the phase that made it so."""
import unittest

from replaying import CASES, SAMPLES, Case, rows, screen

BASE, SLOW = "tensile-base.log.gz", "tensile-slow.log.gz"


def selected(shown):
    return next(line for line in shown.splitlines() if line.startswith(">"))


def compared(keys, *options):
    return screen(keys, *options, "-d", BASE, SLOW)


def worst_problem():
    return max(rows("problems", SAMPLES / SLOW), key=lambda row: row["total_ns"])


class Compare(Case):
    def test_enter_on_a_problem_shows_its_phases_on_both_sides(self):
        worst = worst_problem()
        before, = rows("problems", "-f", f'size="{worst["size"]}"', SAMPLES / BASE)
        shown = compared("7 V V V Enter")

        self.assertIn(f"size {worst['size']}", shown)
        self.assertRegex(selected(shown), r"solve_cpu_slow +- +[\d.]+ s +\+")
        self.assertRegex(shown, rf"cpu_reference_gemm +{before['cpu_reference_ns'] / 1e6:.0f} ms "
                                rf"+{worst['cpu_reference_ns'] / 1e9:.2f} s")
        self.assertEqual(compared("7 V V V Down Enter Esc"), compared("7 V V V Down"))

    def test_a_problem_that_one_side_lacks(self):
        self.write("a.log", "TIMING_CONTEXT:M=1\nTIMING:cpu_data_init:90\nTIMING_CONTEXT:M=2\nTIMING:pre_problem:1\n")
        self.write("b.log", "TIMING_CONTEXT:M=2\nTIMING:pre_problem:1\n")
        shown = screen("7 V V V Enter", "-d", "a.log", "b.log", cwd=self.folder)
        self.assertRegex(selected(shown), r"cpu_data_init +90.0 ms +- +-90.0 ms")

    def test_an_unplaced_timer_adds_nothing_to_its_problem(self):
        for name, probe in ("a.log", ""), ("b.log", "TIMING:probe:80\n"):
            self.write(name, f"TIMING_CONTEXT:M=1\n{probe}TIMING:pre_problem:100\nTIMING:python_client_execution:300\n"
                             "TIMING:python_benchmark_problems:301\n")
        self.assertRegex(screen("7 V V V", "-d", "a.log", "b.log", cwd=self.folder), r"1x\?.* 100 ms +100 ms")

    def test_enter_on_a_test_and_back_to_the_grouping(self):
        shown = compared("7 Enter", "-g", "=test")
        self.assertIn("test gemm/bf16_gemm.yaml", shown)
        self.assertIn("python_benchmark_problems", shown)
        self.assertEqual(compared("7 Enter Esc", "-g", "=test"), compared("7", "-g", "=test"))

    def test_enter_on_one_timer_still_shows_its_histograms(self):
        self.assertNotIn("[Tree]", compared("7 Enter"))


class OneRun(Case):
    def test_the_picker_shows_sizes_and_finds_by_them(self):
        worst = worst_problem()
        self.assertRegex(screen("e", SLOW), rf">{worst['problem']} +{worst['size']} ")
        self.assertIn(f"problem={worst['problem']} ", screen(f"e / text:{worst['size'].split()[0]} Enter", SLOW))

    def test_going_deeper_lands_on_the_heaviest_leaf(self):
        for keys in "Down " * 11 + "Enter", "6 Enter", "2 e Enter", "Down " * 7 + "Enter":
            with self.subTest(keys):
                self.assertIn("solve_cpu_slow", selected(screen(keys, SLOW)))

    def test_inferred_places_are_called_so(self):
        log = CASES / "tensile-unknown-nested.log"
        self.assertIn("Places inferred", screen("2", log))
        self.assertRegex(screen("4 Down Down i", log, size="120x36"), "place +inferred from the order")
        self.assertIn("Some places in this tree are inferred", screen("7 V", "-d", log, log))


if __name__ == "__main__":
    unittest.main()

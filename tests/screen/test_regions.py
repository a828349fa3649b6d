"""Why a daisy build or a TensorCast model differs, on a small screen."""
import unittest

from replaying import Case, screen, trace
from regions import DISAGREEING, MODEL_SIDES, invocation, region, simulation


def flowing(shown):
    return " ".join(shown.split())


class Daisy(Case):
    def setUp(self):
        super().setUp()
        self.write("a.json", trace([region(1, 7, 1000, counters={"perf::CYCLES": 3000}),
                                    region(11, 8, 10, counters={"perf::CYCLES": 40})]))
        self.write("b.json", trace([region(1, 8, 100, "CUDA", {"perf::CYCLES": 300}),
                                    region(11, 9, 20, counters={"perf::CYCLES": 80})]))

    def compare(self, keys):
        return screen(keys, "-d", "a.json", "b.json", cwd=self.folder)

    def test_compare_shows_the_target_and_the_counters(self):
        shown = self.compare("")
        self.assertIn("went from SEQUENTIAL to CUDA; per call, CYCLES 3000 to 300 (0.10x).", flowing(shown))
        self.assertRegex(shown, r">gemm \[L1-9\] .* -9\.00 ms +SEQUENTIAL +CUDA")
        self.assertIn("\n target SEQUENTIAL to CUDA, element 7 to 8, CYCLES 3000 to 300", shown)

    def test_a_long_headline_is_shown_whole(self):
        for name, mean, target in ("a.json", 900, "CPU_PARALLEL"), ("b.json", 100, "CUDA"):
            counters = {"perf::CACHE-MISSES": mean, "perf::INSTRUCTIONS": mean}
            self.write(name, trace([region(100 * n, n, mean, target, counters, "precondition") for n in (1, 2, 3)]))
        self.assertIn("2 more rows changed target.", flowing(self.compare("")))

    def test_the_changes_follow_the_cursor_and_the_sides(self):
        self.assertIn("\n element 8 to 9, CYCLES 40 to 80", self.compare("Down"))
        self.assertIn("\n target CUDA to SEQUENTIAL", self.compare("X"))

    def test_the_tree_matches_renumbered_regions(self):
        shown = self.compare("V")
        self.assertRegex(shown, r"gemm \[L1-9\] .*10\.0 ms +1\.00 ms")
        self.assertRegex(shown, r"gemm \[L11-19\] .*100 us +200 us")

    def test_ops_keeps_its_average_and_bar(self):
        long = {"target": "CPU_PARALLEL", "function": "precondition_rows", "sdfg": "heat_stencil_0"}
        self.write("totals.json", trace([region(100, 7, 250, **long)]))
        self.write("calls.json", trace([{**invocation(start, 250, "CPU_PARALLEL", {"n": 1}),
                                         "name": "precondition_rows [L100-108]"} for start in (0, 300)]))
        for name in "totals.json", "calls.json":
            shown = screen("4", name, cwd=self.folder)
            self.assertRegex(shown, r"Name .* Avg")
            self.assertRegex(shown, r">prec.* 250 us +█{3}")


class TensorCast(Case):
    def test_one_model_against_another(self):
        shown = flowing(screen("7", *MODEL_SIDES, self.input(trace(DISAGREEING))))
        self.assertIn("mm (-600 us)", shown)
        self.assertIn("norm goes the other way (+50.0 us)", shown)

    def test_ops_by_dtype(self):
        ops = [("mm", (time, time), {"Inputs": f"(tensor(..., size=(2,), dtype=torch.{dtype}),)"})
               for dtype, time in (("int8", 30), ("float16", 70))]
        shown = screen("4", "-g", "dtype", self.input(trace(simulation(*ops))))
        self.assertRegex(shown, r"mm +float16 .*70\.0 us.*\n mm +int8 .*30\.0 us")


if __name__ == "__main__":
    unittest.main()

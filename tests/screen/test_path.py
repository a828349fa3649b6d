"""The critical path in the explorer: the verdict, its view and its lane."""
import unittest

from replaying import Case, screen, trace
from harness import host, launched


def job(steps=1):
    """Each step of 1,000 us loads for 600, and then waits 390 for a kernel."""
    events = []
    for start in range(0, steps * 1000, 1000):
        events += [host(f"ProfilerStep#{start // 1000}", start, 1000, "user_annotation"), host("load", start, 600),
                   *launched("gemm", start + 600, start + 605, 390),
                   host("cudaDeviceSynchronize", start + 601, 399, "cuda_runtime")]
    return trace(events)


class Path(Case):
    def show(self, keys, steps=1):
        return " ".join(screen(keys, self.write("job.json", job(steps)), size="100x30").split())

    def test_the_verdict_leads_and_enter_goes_to_the_spans(self):
        self.assertRegex(self.show(""), r"7 Compare >! Host-bound: 60% of the step's 1.00 ms")
        self.assertRegex(self.show("Enter"), r"\[Critical path\].* >load host 600 us 60.0% 1 600 us .* gemm compute")
        self.assertRegex(self.show("Enter Down Enter"), r"\[3 Timeline\].* gemm 390 us at 605 us")

    def test_enter_on_a_gap_shows_that_stretch(self):
        self.assertRegex(self.show("Enter Down Down"), r">\(sync latency\) latency 5.00 us")
        self.assertRegex(self.show("Enter Down Down Enter"), r"\[3 Timeline\].* [5-9]\.\d+ us shown")

    def test_the_lane_is_as_long_as_each_cause(self):
        shown = screen("3", self.write("job.json", job()), size="100x30")
        lane = next(line for line in shown.splitlines() if line.startswith(" critical path "))
        stretches = lane[lane.index("\u2591"):].rstrip()
        self.assertAlmostEqual(stretches.index("\u2588") / len(stretches), 0.6, delta=0.02)
        self.assertRegex(stretches, "^\u2591host\u2591+\u2588compute\u2588+")

    def test_a_large_trace_is_shown_before_its_verdict(self):
        self.assertNotIn("Host-bound", self.show("", steps=20000))
        self.assertIn("7 Compare >! Host-bound: 60% of a mean step's 1.00 ms", self.show("idle", steps=20000))


if __name__ == "__main__":
    unittest.main()

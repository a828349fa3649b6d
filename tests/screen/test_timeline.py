"""The timeline's order, squeezing, search and hidden frames."""
import unittest

from replaying import Case, screen, span, trace


class Timeline(Case):
    def test_a_gpu_trace_opens_on_steps_then_streams_then_threads(self):
        shown = screen("3", "simulated-training.json.gz")
        self.assertRegex(shown, r"\n steps +\u258f1.*\n critical path.*\n.*GPU 0\n.*stream 7(.*\n)+.*python")
        self.assertNotRegex(shown, "Spans|Traces")

    def test_idle_time_is_squeezed_until_u(self):
        path = self.write("idle.json", trace([span("early", 0, 100), span("late", 50100, 100)]))
        self.assertRegex(screen("3", path), r"\u224850.0 ms(.*\n)+.*early.*late")
        self.assertNotRegex(screen("3 u", path), "\u2248|late")

    def test_a_search_hides_no_lane_and_goes_round(self):
        path = self.write("find.json", trace([span("other", 0, 90), span("Hit1", 20, 9, tid=2),
                                              span("hit2", 50, 9, tid=2)]))
        for keys, name in ("", "Hit1"), (" n", "hit2"), (" n n", "Hit1"), (" N", "hit2"):
            shown = screen("3 F text:hit Enter" + keys, path)
            self.assertEqual(shown.splitlines()[-2].split()[0], name)
            self.assertRegex(shown, r"other(.*\n)+.*2 found")

    def test_p_hides_frames(self):
        path = self.write("frames.json", trace([{**span("a.py(1): outer", 0, 90), "cat": "python_function"},
                                                {**span("aten::mm", 10, 60), "cat": "cpu_op"}]))
        self.assertIn("[a.py(1): outer", screen("3", path))
        self.assertRegex(screen("3 P 0", path), r"%.*\[aten::mm(.*\n)+.*1 frame hidden")


if __name__ == "__main__":
    unittest.main()

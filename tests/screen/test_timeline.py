"""The timeline's order, legend, labels, squeezing, search and hidden frames."""
import itertools
import unittest

from replaying import Case, screen, span, trace
from regions import region


class Timeline(Case):
    def test_a_gpu_trace_opens_on_steps_then_streams_then_threads(self):
        shown = screen("3", "simulated-training.json.gz")
        self.assertRegex(shown, r"\n device steps +\u258f1.*\n critical path.*\n.*GPU 0\n.*stream 7(.*\n)+.*python")
        self.assertNotRegex(shown, "Spans|Traces")

    def test_idle_time_is_squeezed_until_u(self):
        path = self.write("idle.json", trace([span("early", 0, 100), span("late", 50100, 100)]))
        self.assertRegex(screen("3", path), r"\u250a50.0 ms cut(.*\n)+.*early.*late")
        self.assertNotRegex(screen("3 u", path), "\u250a|cut|late")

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

    def show(self, keys, events, *options, size="80x24"):
        return screen(keys, *options, self.write("t.json", trace(events)), size=size)

    def test_the_longest_cut_is_labelled_and_each_crosses_the_lanes(self):
        shown = self.show("3", [span("a", 0, 1), span("b", 80001, 1), span("c", 90002, 1000)])
        self.assertIn("cuts out 90.0 ms of idle time; u undoes", shown)
        self.assertIn("\u250a80.0 ms cut", shown)
        self.assertNotIn("whole run", shown)
        self.assertEqual(shown.splitlines()[-5].count("\u250a"), 2)

    def test_compare_squeezes_what_a_side_would_and_fills_spare_lines(self):
        def side(name, start):
            calls = [span(f"call{n % 2}", start + 100 * n, 100) for n in range(100)]
            return self.write(name, trace([span("first", 0, 1), *calls]))

        # Each is idle for over three quarters of its time, but both at once for only 40 of 60 ms.
        shown = screen("V V", "-d", side("a.json", 40001), side("b.json", 50001), size="80x40")
        self.assertIn("40.0 ms cut", shown)
        self.assertEqual(shown.count("heaviest innermost calls"), 2)

    def test_the_legend_starts_with_what_covers_most(self):
        # The short calls have less time than "long", but two lines of cells to its one.
        events = [span("long", 0, 100), span("wide", 0, 1, tid=2), span("wide", 0, 1, tid=3),
                  *(span("wide", start, 0.1, tid=tid) for start in range(2, 100) for tid in (2, 3))]
        self.assertRegex(self.show("3 Down", events, "--color=always"), "\u2588 wide  \u2588 long")

    def test_a_view_by_key_has_no_colour_of_a_cause(self):
        def legend(keys):
            return screen(keys, "--color=always", "simulated-training.json.gz", size="200x30").splitlines()[-3]

        self.assertRegex(legend("3"), "compute")
        self.assertIn("other colours: by name", legend("3"))
        self.assertRegex(legend("3 V"), "cat: .*\u2588 kernel")
        self.assertNotRegex(legend("3 V"), "compute|host|by name")

    def test_a_key_without_values_has_no_view(self):
        header = "OP CODE,OP TYPE,GLOBAL CALL COUNT,DEVICE ID,DEVICE FW START CYCLE,DEVICE FW END CYCLE,"
        header += "DEVICE FW DURATION [ns],DEVICE KERNEL DURATION [ns]\n"
        shown = screen("3", self.write("ops.csv", header + "Matmul,tt_dnn_device,1,0,1000,2000,1000,900\n"))
        self.assertIn("[Matmul", shown)
        self.assertNotIn("By step", shown)

    def test_launch_numbers_do_not_touch(self):
        for width in range(40, 56):
            shown = screen("3", "--color=always", "tenstorrent.csv.gz", size=f"{width}x24")
            lane = next(line for line in shown.splitlines() if line.startswith(" launches"))
            self.assertNotRegex(lane, "[^\u258f0-9][0-9]")

    def test_a_narrow_bar_has_its_whole_name_or_none(self):
        shown = self.show("3", [span("first", 0, 80), span("python_codegen", 80, 10), span("mm", 90, 10)])
        self.assertRegex(shown, r"\[=+\]\[mm=*\]")

    def test_cuda_names_lose_their_unnamed_namespace(self):
        name = "void at::<unnamed>::apply<at::<unnamed>::List<1>>(" + "some::Argument, " * 6 + "int)"
        self.assertIn("[apply<List<1>>#", self.show("3", [span(name, 0, 10)]))

    def test_lanes_of_like_names_stay_readable(self):
        names = [f"multi_tensor_apply<List<{a}>, Functor<float, {b}>, Operation<float, {c}>, Tail<{d}>, Last<{e}>>"
                 for a, b, c, d, e in itertools.product((1, 2), repeat=5)]
        shown = self.show("3", [span(name, n, 1) for n, name in enumerate(names * 4)], size="80x50")
        self.assertIn("heaviest innermost calls", shown)
        self.assertNotRegex(shown, r"#\d")

    def test_each_aggregated_region_has_a_line(self):
        shown = self.show("3", [{**region(1, 7, 100), "ts": 5}, {**region(11, 8, 300), "ts": 900}])
        self.assertRegex(shown, r"first entry\n +gemm \[L11-19\] .*3.00 ms in 10 calls.*\n"
                                r" +gemm \[L1-9\] +\u25c6 1.00 ms in 10 calls")

    def test_a_counter_gives_its_highest_value(self):
        samples = [{"ph": "C", "name": "q", "pid": 1, "ts": at, "args": {"n": n}} for at, n in ((0, 16), (5, 3))]
        self.assertIn("\u226416 ", self.show("3", [span("a", 0, 10), *samples]))

    def test_it_opens_on_a_span_and_never_says_zero_times(self):
        shown = self.show("3", [span("other", 0, 1, tid=2), span("a", 500, 10), span("a", 510, 990)])
        self.assertIn("a  10.0 us at 500 us  under 0.1x the mean of 2 calls", shown)


if __name__ == "__main__":
    unittest.main()

"""What a user does in the explorer, checked against reports or against traces small enough to add up."""
import json
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from replaying import SAMPLES, TRACETOP, Case, rows, screen, span


def selected(shown):
    return next(line for line in shown.splitlines() if line.startswith(">"))


def regions(shown):
    return sorted(re.findall(r"^[ >](\w+ \[L\d+-\d+\])", shown.rsplit("\n", 3)[0], re.M))


class Small(Case):
    def setUp(self):
        super().setUp()
        self.write("t.json", [span("main", 0, 1000), span("load", 0, 300, args={"file": "a"}), span("read", 50, 100),
                              span("load", 500, 200, args={"file": "b"}), span("wait", 100, 350, tid=2)])

    def write(self, name, events):
        return super().write(name, json.dumps(events))

    def show(self, keys, *arguments):
        return screen(keys, *(arguments or ["t.json"]), cwd=self.folder)

    def test_the_selection_goes_from_ops_to_timeline_and_tree(self):
        self.assertRegex(selected(self.show("4 Down")), r"load +2 +500 us +400 us")
        self.assertIn("load  300 us at 0  in main", self.show("4 Down 3"))
        self.assertRegex(selected(self.show("4 G 2")), r"read +1 +100 us")

    def test_summaries_do_not_crowd_out_the_rows_of_a_real_track(self):
        nested = [span(f"level{depth}", depth, 1000 - 2 * depth) for depth in range(10)]
        totals = [span(f"Total level{n}", 0, 900, tid=2 + n, args={"count": 1, "avg ms": 0}) for n in range(30)]
        self.write("clang.json", nested + totals)
        shown = self.show("3", "clang.json")
        self.assertIn("(summary)", shown)
        self.assertIn("[level9", shown)

    def test_a_shortened_operator_keeps_what_tells_it_apart(self):
        self.write("ops.json", [span(f"tensor_cast.all_{kind}.default", 0, 5, tid=kind)
                                for kind in ("reduce", "gather")])
        shown = screen("4", "ops.json", size="72x12", cwd=self.folder)
        self.assertEqual(sorted(re.findall(r"^[ >]\w+\.all_(\w+)\S*\u2026", shown, re.M)), ["gather", "reduce"])

    def test_enter_lists_calls_and_escape_returns(self):
        calls = self.show("4 Down Enter")
        self.assertEqual(re.findall(r"^[ >]load +(\d+ us)", calls, re.M), ["300 us", "200 us"])
        self.assertEqual(self.show("4 Down Enter Esc"), self.show("4 Down"))

    def test_an_unfinished_filter_never_blanks_the_screen(self):
        for typed in ("na", "name=", "name=lo", "dur>", "dur>1", "nokey=1", "name~(", '"lo'):
            with self.subTest(typed):
                self.assertRegex(self.show(f"4 / text:{typed}"), r"load +2 ")
        self.assertNotIn("main", self.show("4 / text:name=lo"))

    def test_completion_history_and_cancelling(self):
        self.assertIn("/name=wait", self.show("4 / text:nam Tab text:w Tab"))
        self.assertIn("/wait", self.show("4 / text:wait Enter / Ctrl-U Up"))
        self.assertEqual(self.show("4 / text:wait Esc"), self.show("4"))
        self.assertIn("there is no key 'nokey'", self.show("4 / text:nokey=1 Enter"))

    def test_focus_and_widen(self):
        focused = self.show("4 Down *")
        self.assertIn("3 spans, 60%", focused)
        self.assertNotIn("wait", focused)
        self.assertIn("wait", self.show("4 Down * Backspace"))

    def test_grouping_by_an_argument(self):
        shown = self.show("4 b G Enter text:args.file Enter")
        self.assertRegex(shown, r"load +a +1 +300 us")
        self.assertRegex(shown, r"load +b +1 +200 us")

    def test_a_range_counts_the_part_inside(self):
        self.assertRegex(self.show("4 Down 3 v v 4"), r"wait +1 +200 us")

    def test_a_gap_names_what_ended_before_it(self):
        self.assertIn("gap of 200 us at 300 us; wait ended 50.0 us before the gap did",
                      self.show("4 Down 3 0 Right"))

    def test_the_mouse_sorts_selects_and_turns_panes(self):
        self.assertIn("[4 Ops]", self.show("click:36,1"))
        self.assertIn("wait", selected(self.show("4 click:3,5")))
        self.assertIn("load", selected(self.show("4 click:2,2")))

    def test_export_asks_before_replacing_and_spares_the_input(self):
        target = self.folder / "ops.csv"
        target.write_text("mine")
        self.assertIn("Replace it?", self.show("4 x Enter"))
        self.show("4 x Enter text:n Enter")
        self.assertEqual(target.read_text(), "mine")
        self.show("4 x Enter text:y Enter")
        self.assertIn("load,2,500000,400000", target.read_text())
        self.assertIn("will not be overwritten", self.show("4 x Ctrl-U text:t.json Enter text:y Enter"))

    def test_the_copied_command_gives_the_view(self):
        command = shlex.split(self.show("4 Down Enter Y").splitlines()[0].removeprefix("copied: "))
        done = subprocess.run([TRACETOP, *command[1:], "-F", "json"], cwd=self.folder, capture_output=True, check=True)
        self.assertEqual([row["dur_ns"] for row in json.loads(done.stdout)["rows"]], [300000, 200000])

    def test_marked_parts_compare_and_swap(self):
        marks = "/ text:args.file=a Enter A / text:args.file=b Enter B 7"
        self.assertIn("-100 us", self.show(marks + " l l l"))
        self.assertIn("+100 us", self.show(marks + " X l l l"))

    def test_reload_keeps_a_baseline(self):
        self.assertIn("B takes as long as A", self.show("R R 7"))

    def test_open_and_turn_between_runs(self):
        self.write("u.json", [span("other", 0, 5)])
        self.assertIn("other", selected(self.show("4 o text:u.json Enter")))
        self.assertIn("main", selected(self.show("4 o text:u.json Enter ]")))

    def test_text_from_a_trace_stays_text(self):
        self.write("odd.json", [span("a\x1b[31m\x9b\u4e2d\u6587" * 20, 0, 5, args={"k\x07": "\x1b]0;x"})])
        for keys in ("", "2", "3", "4", "6 i"):
            self.assertNotRegex(self.show(keys, "odd.json"), "[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Families(unittest.TestCase):
    def test_daisy_pickers_filter_by_target_module_and_element(self):
        everything = rows("ops", SAMPLES / "daisy.json.gz")
        for key, typed, wanted in (("t", "CUDA", {"target": "CUDA"}), ("m", "halo", {"module": "halo.c"}),
                                   ("e", "heat_halo_1", {"element": 5, "sdfg": "heat_halo_1"})):
            with self.subTest(key):
                expected = sorted(row["name"] for row in everything if wanted.items() <= row.items())
                self.assertTrue(expected)
                shown = screen(f"4 {key} / text:{typed} Enter", "daisy.json.gz", size="160x48")
                self.assertEqual(regions(shown), expected)

    def test_overview_leads_into_the_slowest_problem_and_back(self):
        problems = rows("problems", SAMPLES / "tensile-slow.log.gz")
        worst = max(problems, key=lambda row: row["cpu_reference_gemm_ms"])
        down = "Down " * 11
        inside = screen(down + "Enter", "tensile-slow.log.gz")
        self.assertIn(f"problem {problems.index(worst) + 1}: {worst['M']}x{worst['N']}x{worst['K']}", inside)
        self.assertRegex(inside, rf"cpu_reference_gemm +1 +{worst['cpu_reference_gemm_ms'] / 1000:.2f} s")
        self.assertEqual(screen(down + "Enter Esc", "tensile-slow.log.gz"), screen(down, "tensile-slow.log.gz"))

    def test_compared_problems_count_nested_phases_once(self):
        worst = max(rows("problems", SAMPLES / "tensile-slow.log.gz"), key=lambda row: row["total_ns"])
        row = selected(screen("7 V V V", "-d", "tensile-base.log.gz", "tensile-slow.log.gz", size="160x24"))
        self.assertRegex(row, rf"^>{worst['size']} .* ms +{worst['total_ns'] / 1e9:.2f} s +\+")

    def test_the_straggler_opens_as_its_riscs(self):
        lanes = screen("5 Enter", "tenstorrent.csv.gz")
        self.assertIn("chip 0 core 5,7", lanes)
        self.assertRegex(lanes, r"\[RD=+\]")
        self.assertIn("launch 11/12", screen("5 {", "tenstorrent.csv.gz"))

    def test_a_picker_with_nothing_says_how_to_record_it(self):
        self.assertIn("with_stack", screen("m", "train.json.gz"))

    def test_a_kernel_jumps_to_its_launch_and_back(self):
        events = [span("aten::mm", 0, 50, cat="cpu_op"),
                  span("cudaLaunchKernel", 10, 5, cat="cuda_runtime", args={"correlation": 1}),
                  span("gemm", 100, 70, pid=0, tid=7, cat="kernel", args={"correlation": 1})]
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "t.json").write_text(json.dumps(events))
            self.assertIn("cudaLaunchKernel  5.00 us", screen("4 3 J", "t.json", cwd=folder))
            self.assertIn("gemm  70.0 us at 100 us  from aten::mm", screen("4 3 J J", "t.json", cwd=folder))


if __name__ == "__main__":
    unittest.main()

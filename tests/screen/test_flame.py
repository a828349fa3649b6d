"""Flame graphs, and trees without Python frames."""
import unittest

from replaying import Case, screen, span, trace
from harness import host, launched

PROGRAM = [span("main", 0, 100), span("load", 0, 25), span("work", 40, 50), span("inner", 40, 10)]
PYTHON = trace([host("a.py(1): main", 0, 100, "python_function"), host("a.py(2): f", 0, 40, "python_function"),
                host("aten::mm", 0, 30), host("a.py(3): hook", 10, 5, "python_function"), host("aten::mm", 50, 20),
                *launched("gemm", 52, 60, 500)], deviceProperties=[])


def status(shown):
    return [line.strip() for line in shown.splitlines()[-3:-1]]


class Flame(Case):
    def flame(self, keys):
        return screen("2 V V " + keys, self.input(PROGRAM), size="102x24")

    def test_a_column_is_a_hundredth(self):
        row = self.flame("").splitlines()[6]
        self.assertEqual(row.index("load") - row.index("work"), 50)

    def test_arrows_and_the_mouse(self):
        self.assertEqual(status(self.flame("Down")),
                         ["work", "total 50.0 us  self 40.0 us  calls 1  50.0% of parent  50.0% of wall"])
        for keys, name in {"Down Right": "load", "Down Down": "inner", "End Up": "work", "click:60,6": "load"}.items():
            self.assertEqual(status(self.flame(keys))[0], name)

    def test_zooming_and_back(self):
        self.assertNotIn("load", self.flame("Down Enter"))
        self.assertEqual(self.flame("Down Enter Esc"), self.flame("Down"))

    def test_the_selection_goes_along(self):
        self.assertIn(">load", self.flame("Down Right 4"))

    def test_device_time(self):
        shown = screen("2 U End", self.input(PYTHON))
        self.assertIn("Width: device time", shown)
        self.assertEqual(status(shown), ["gemm", "device 500 us  100.0% of the device time  calls 1"])
        self.assertIn("Width: host time", screen("2 V V", self.input(PYTHON)))

    def test_exports(self):
        screen("2 U x Enter x Ctrl-U text:a.md Enter", self.input(PYTHON), cwd=self.folder)
        self.assertTrue((self.folder / "tree.folded").read_text().endswith("aten::mm;gemm 500000\n"))
        self.assertIn("| :-- |", (self.folder / "a.md").read_text())

    def test_what_only_one_side_has_is_counted_and_reached(self):
        paths = self.write("a", PROGRAM), self.write("b", [*PROGRAM[:1], *PROGRAM[2:], span("new", 95, 0.01)])
        self.assertIn("1 added and 1 removed", screen("7 U", *paths))
        self.assertEqual([status(screen(keys, *paths))[0] for keys in ("7 U n", "7 U n n")], ["load", "new"])

    def test_wrappers_share_a_row_and_each_can_be_selected(self):
        path = self.input(trace([host(f"a.py({n}): f{n}", n / 100, 100 - n / 50, "python_function") for n in range(5)]
                                + [host("aten::mm", 10, 50)]))
        self.assertIn("a.py(0): f0 +4 frames", screen("2 V V", path))
        self.assertIn("a.py(2): f2 +4 frames", screen("2 V V Down Down", path))
        self.assertIn("a.py(4): f4 +4 frames", screen("2 V V End", path))

    def test_a_sliver_has_no_label_and_the_list_has_the_children(self):
        shown = screen("2 V V", self.input([*PROGRAM, span("a_long_name", 30, 6)]), size="102x24")
        graph, listed = shown.split("In main")
        self.assertNotIn("a_", graph)
        self.assertRegex(listed, r"work .*\n load .*\n a_long_name")

    def test_a_comparison_lists_bars_of_change(self):
        paths = [self.write(name, [span("big", 0, 1000 + more), span("small", 2000, 10 + 4 * more)])
                 for name, more in (("a", 0), ("b", 10))]
        big, small = (line.count("█") for line in screen("7 U", *paths).split("At the top\n")[1].splitlines()[:2])
        self.assertEqual(big, small // 4)


class Frames(Case):
    def hidden(self, before, after, *paths):
        screens = [screen(f"{before} {toggle} {after}", *paths, size="120x24") for toggle in ("", "P")]
        return next(shown for shown in screens if "P shows them" in shown)

    def test_their_time_goes_to_what_holds_them(self):
        shown = self.hidden("2", "", self.input(PYTHON))
        self.assertNotIn("a.py", shown)
        self.assertRegex(shown, r"\(Python frames\) +1 +100 us +50.0 us")
        self.assertRegex(shown, r"aten::mm +2 +50.0 us +49.0 us")

    def test_no_command_hides_them(self):
        self.assertIn("reports never hide", self.hidden("2", "Y", self.input(PYTHON)))

    def test_compare(self):
        self.assertNotIn("a.py", self.hidden("7 V", "", self.input(PYTHON), self.input(PYTHON)))


if __name__ == "__main__":
    unittest.main()

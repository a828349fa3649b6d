"""The roofline, and the ways on from it."""
import unittest

from replaying import Case, screen, trace
from test_rates import H100, SQUARE, call, collective


class Roofline(Case):
    def setUp(self):
        super().setUp()
        events = call("mm", SQUARE) + call("mm", SQUARE, at=100) + collective("allreduce", 300)
        events += call("mm", [[1, 1000], [1000, 1000]], dtype="float", at=200, time=4)
        self.path = self.write("t.json", trace(events, deviceProperties=[{"id": 0, "name": H100}]))

    def show(self, view, keys="", **options):
        way = next(way for way in ("5" + " V" * turns for turns in range(9)) if f"[{view}]" in screen(way, self.path))
        return screen(f"{way} {keys}".strip(), self.path, **options)

    def test_the_roof_is_that_of_the_selected_row(self):
        shown = self.show("Rates")
        self.assertRegex(shown, r"FLOP/s by FLOP/byte .* peak 989 T FLOP/s, 3.35 TB/s")
        self.assertRegex(shown, r">aten::mm +1000x1000 1000x1000 .* 200 T +20.2% +compute")
        self.assertLess(shown.index("\u25c6"), shown.index("\u25cf"))

        shown = self.show("Rates", "Down")
        self.assertRegex(shown, "if tf32 .* if fp32")
        self.assertGreater(shown.index("\u25c6"), shown.index("\u25cf"))

    def test_points_are_named(self):
        self.assertRegex(self.show("Rates", size="120x36"), r"\u25cf aten::mm|aten::mm \u25cf")

    def test_a_small_screen_keeps_the_rows(self):
        self.assertIn(">aten::mm", self.show("Rates", size="60x12"))

    def test_enter_lists_the_calls(self):
        self.assertIn(" 2 spans", self.show("Rates", "Enter").splitlines()[2])
        self.assertIn(">ncclDevKernel", self.show("Messages", "Enter"))

    def test_details(self):
        self.assertRegex(self.show("Rates", "Enter i", size="120x60"), r"FLOP +2.00 G, 200 T/s")
        self.assertRegex(self.show("Messages", "Enter i", size="120x60"), r"bus +3.00 GB/s")


if __name__ == "__main__":
    unittest.main()

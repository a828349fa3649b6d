"""What the views of device work offer, and how they fit a small screen."""
import unittest

from replaying import Case, screen, trace
from test_memory import SPANS, memory
from test_rates import SQUARE, call, collective


class Views(Case):
    def show(self, keys, events):
        return screen(keys, self.write("t.json", trace(events, deviceProperties=[])), size="120x24")

    def test_a_view_with_nothing_to_show_has_no_tab(self):
        self.assertNotRegex(self.show("5", call("mm", SQUARE)), "Messages|Alive")
        self.assertRegex(self.show("5", collective("allreduce", 0) + [memory(1, 8, 8, 8)]), "Messages.*Alive")

    def test_shapes_are_short(self):
        events = call("cat", [[[2, 3], [4, 3]], []]) + call("addmm", [[5], [[1], [2]], [], []], at=50)
        shown = self.show("4 V V V", events + call("arange", [[], []], at=100))
        self.assertRegex(shown, "aten::cat +2x3 4x3 ")
        self.assertRegex(shown, "aten::addmm +5 1 2 ")
        self.assertRegex(shown, "aten::arange +scalars ")

    def test_memory_is_reserved_before_the_first_event(self):
        shown = self.show("5 U U", SPANS + [memory(100, 10, 1010, 8, 4000)])
        self.assertIn("4000 B\u2502\u2591", shown)


if __name__ == "__main__":
    unittest.main()

"""From the Overview to who holds the memory at its peak."""
import unittest

from replaying import Case, screen, trace
from test_memory import CPU, EVENTS, SPANS, memory

CALLS = [span for span in SPANS if not span["name"].startswith("ProfilerStep")]


class Journey(Case):
    def show(self, keys, events=EVENTS):
        path = self.write("t.json", trace(CALLS + events + [memory(14, 7, 7, 8, kind=CPU)], deviceProperties=[]))
        return screen(keys, path)

    def to_memory(self):
        return "5 U U"

    def test_the_overview_leads_there_too(self):
        downs = next(n for n in range(9) if ">\u00b7 Memory on GPU 0 peaks" in " ".join(self.show("Down " * n).split()))
        self.assertIn("[Memory]", self.show("Down " * downs + "Enter"))

    def test_the_peak_is_marked_on_a_scale(self):
        shown = self.show(self.to_memory())
        self.assertRegex(shown, r"reserved .* allocated")
        self.assertIn("4000 B", shown)
        self.assertIn("\u25c6", shown)
        self.assertRegex(shown, r"> +0 +1500 B +50.0 us +4000 B +aten::relu")

    def test_enter_shows_what_is_alive_on_that_device(self):
        shown = self.show(self.to_memory() + " Enter")
        self.assertIn("Alive on GPU 0 at its peak level of 1500 B", shown)
        self.assertRegex(shown, r"\(before the recording\) .* 900 B")
        self.assertRegex(shown, r"aten::linear +Linear_0 +200 B")
        self.assertNotIn(" 7 B", shown)
        self.assertIn(" 7 B", self.show(self.to_memory() + " Down Enter"))

    def test_one_spike_among_many_events_sets_the_scale(self):
        events = [memory(n / 100, 0, 1500 if n == 5501 else 100) for n in range(20000)]
        top = next(line for line in self.show(self.to_memory(), events).splitlines() if "\u2502" in line)
        self.assertRegex(top, "1500 B\u2502 +\u25c6")


if __name__ == "__main__":
    unittest.main()

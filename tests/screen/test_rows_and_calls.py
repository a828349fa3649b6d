"""A row of many calls, and what the views around it say of them."""
import re
import unittest

from replaying import Case, screen, span, trace


def cells(shown, name):
    """Those of the first row with this name, after the name."""
    line = next(line for line in shown.splitlines() if re.search(rf"^[^a-z]*{name}\b", line))
    return re.split(r"  +", line.partition(name)[2].strip())


class Recursion(Case):
    def setUp(self):
        super().setUp()
        self.path = self.write("r.json", trace([span("main", 0, 1000), span("walk", 0, 800), span("walk", 100, 600),
                                                span("walk", 200, 400)]))

    def test_callers_counts_each_stretch_once(self):
        self.assertEqual(cells(screen("2 V", self.path), "walk")[:3], ["3", "800 us", "800 us"])

    def test_a_caller_of_itself_has_the_calls_within_it(self):
        lines = [line for line in screen("2 V E", self.path, size="100x30").splitlines() if " walk " in line]
        self.assertEqual(cells(lines[1], "walk")[:3], ["2", "600 us", "600 us"])

    def test_ops_says_why_a_total_passes_the_wall(self):
        self.assertIn("Outer counts it once (800 us, not 1.80 ms)", screen("4", self.path, size="120x30"))


class OneOfMany(Case):
    def setUp(self):
        super().setUp()
        self.path = self.write("m.json", trace([
            span("left", 0, 100), *(span("work", 10 * i, 9) for i in range(5)),
            span("right", 100, 50), span("work", 100, 1), span("once", 200, 120), *(span("many", 400 + 50 * i, 40)
                                                                                    for i in range(9))]))

    def test_details_of_a_group_say_that_they_are_of_one_call(self):
        self.assertIn("Details of one call of 9", screen("4 i", self.path))
        self.assertNotIn("one call", screen("4 Down i", self.path))

    def test_the_strip_says_when_it_shows_more_than_the_row(self):
        shown = screen("/ text:work Enter 2 g Down", self.path, size="120x50")
        self.assertIn("Wherever it ran: 6 spans of work", shown)

    def test_slowest_opens_on_the_slowest_after_a_look_at_ops(self):
        self.assertRegex(screen("4 6", self.path), r"\n>.*once")
        self.assertRegex(screen("4 Down Up 6", self.path), r"\n>.*many")


if __name__ == "__main__":
    unittest.main()

"""In a large tree, Callers builds a row's callers only when that is opened."""
import re
import unittest

from replaying import Case, screen, span, trace


class OnDemand(Case):
    def test_opened_rows_have_the_figures_of_their_calls(self):
        events = [span("hot", 0, 100_000), span("top", 200_000, 900), span("middle", 200_050, 800),
                  span("cool", 200_100, 700), span("other", 300_000, 350), span("cool", 300_010, 300)]
        events += [span(f"filler {i}", 400_000 + 10 * i, 1) for i in range(6000)]
        path = self.input(trace(events))

        def rows(keys):
            shown = screen("2 V " + keys, path, size="100x20")
            self.assertNotIn("its callers are listed", shown)
            return re.findall(r"^[ >]( *)[^a-z\n]*?([a-z]+) +(\d+) +(\S+ .s)", shown, re.M)

        found = [row[1:] for row in rows("Down Right Down Right")]
        self.assertEqual(found[:5], [("hot", "1", "100 ms"), ("cool", "2", "1.00 ms"), ("middle", "1", "700 us"),
                                     ("top", "1", "700 us"), ("other", "1", "300 us")])
        self.assertRegex(screen("2 V Down Right Down Right", path, size="100x20"), r"\n>[^a-z]*middle")


if __name__ == "__main__":
    unittest.main()

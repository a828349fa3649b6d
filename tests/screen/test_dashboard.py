"""Overview as a dashboard, and Device with the views that fill its screen."""
import re
import unittest

from replaying import SAMPLES, Case, run, screen, span

TRAINING = ["simulated-training.json.gz"]
RANKS = ["--merge", *sorted((SAMPLES / "simulated-ranks").iterdir())]
WITH_DEVICE = [TRAINING, RANKS, ["tensorcast.json.gz"], ["tenstorrent.csv.gz"], ["ops_perf_results.csv.gz"]]
FAMILIES = WITH_DEVICE + [["clang.json.gz"], ["daisy.json.gz"], ["daisy-aggregated.json.gz"], ["tensile-slow.log.gz"]]


def empty_share(shown):
    """The share of the body in lines, or in lines of a panel, that hold nothing. Frames are not content."""
    lines = shown.splitlines()[2:-1]
    blank = sum(len(part) for line in lines for part in line.ljust(160).split("│") if part.isspace())
    return blank / (160 * len(lines))


def cursor(shown):
    """The column and line of the Overview's cursor."""
    for y, line in enumerate(shown.splitlines()):
        found = re.search(r"(^ |│)>", line)
        if found:
            return found.end() - 1, y
    raise AssertionError(shown)


def shots(keys, arguments, size):
    height = int(size.split("x")[1])
    lines = screen(keys, *arguments, size=size).splitlines()
    return ["\n".join(lines[at:at + height]) for at in range(0, len(lines), height)]


class Overview(Case):
    def test_no_more_than_a_third_is_empty(self):
        for arguments in FAMILIES:
            with self.subTest(arguments[-1]):
                self.assertLessEqual(empty_share(screen("", *arguments, size="160x48")), 1 / 3)

    def test_every_line_leads_somewhere(self):
        for arguments in FAMILIES:
            with self.subTest(arguments[-1]):
                seen = shots("shot Enter shot Esc Down " * 100 + "shot End", arguments, "160x48")
                self.assertEqual(cursor(seen[-2]), cursor(seen[-1]), "the walk did not reach the last line")
                for before, after in zip(seen[:-2:2], seen[1:-2:2]):
                    self.assertIn("[1 Overview]", before)
                    self.assertTrue("[1 Overview]" not in after or "Repairs" in after, before)
                    self.assertNotEqual(before, after)
                    self.assertNotIn("Nothing matches", after, before)

    def test_a_small_screen_keeps_the_verdict_and_the_first_panel(self):
        lines = screen("", *TRAINING).splitlines()
        self.assertIn("Communication-bound", lines[2])
        self.assertIn("┌ A step's critical path", lines[5])

    def test_two_columns_begin_at_140(self):
        self.assertNotIn("┐┌", screen("", *TRAINING, size="139x48"))
        self.assertIn("┐┌", screen("", *TRAINING, size="140x48"))

    def test_arrows_cross_between_columns(self):
        first, right, back = map(cursor, shots("Down shot Right shot Left", TRAINING, "160x48"))
        self.assertEqual((first[0], right[0]), (1, 81))
        self.assertEqual(back, first)

    def test_a_click_selects_and_another_follows(self):
        x, y = cursor(screen("Down Right Down", *TRAINING, size="160x48"))
        click = f"click:{x + 5},{y}"
        self.assertEqual(cursor(screen(click, *TRAINING, size="160x48")), (x, y))
        self.assertNotIn("[1 Overview]", screen(f"{click} {click}", *TRAINING, size="160x48"))

    def test_lists_grow_with_the_height(self):
        low, tall = (screen("", "tensile-slow.log.gz", size=size).count("%") for size in ("160x36", "160x60"))
        self.assertGreater(tall, low + 10)


class Device(Case):
    def test_no_more_than_a_third_is_empty(self):
        for arguments in WITH_DEVICE:
            with self.subTest(arguments[-1]):
                self.assertLessEqual(empty_share(screen("5", *arguments, size="160x48")), 1 / 3)

    def test_the_straggler_is_the_hot_row_of_the_map(self):
        shown = screen("5 V V V", *RANKS)
        late = re.search(r"Rank (\d) is the straggler", shown).group(1)
        self.assertEqual(re.findall(r"rank (\d) +█.*! straggler", shown), [late])
        self.assertEqual(len(re.findall(r"rank \d +·", shown)), 3)

    def test_a_click_on_a_box_opens_its_view(self):
        lines = screen("5", *TRAINING, size="160x48").splitlines()
        y = next(y for y, line in enumerate(lines) if line.startswith("┌ Steps"))
        self.assertIn("[Steps]", screen(f"5 shot click:9,{y + 2}", *TRAINING, size="160x48"))

    def test_cores_hold_their_numbers_beside_the_zones(self):
        shown = screen("5", "tenstorrent.csv.gz", size="200x60")
        number = re.search(r"core \d+,\d+: ([\d.]+)", shown).group(1)
        self.assertRegex(shown, rf"\[\D*{re.escape(number)}\D*\]")
        for words in ("median start to end", "Median start", "Median end"):
            self.assertIn(words, shown)

    def test_the_medians_still_sort_by_their_short_titles(self):
        log = SAMPLES / "tenstorrent.csv.gz"
        by_title, by_id = (run("-r", "zones", "-s", name, log).stdout for name in ("End", "end_med_ns"))
        self.assertIn(b"Median end", by_title)
        self.assertEqual(by_title, by_id)


class Room(Case):
    def test_the_longest_calls_have_their_starts_in_a_column(self):
        shown = screen("1", self.input([span("a", 0, 30), span("longer_name", 40, 20)]), size="200x60")
        self.assertRegex(shown, r"a {12}30.0 us +at 0 ")
        self.assertRegex(shown, r"longer_name  20.0 us  at 40.0 us ")
        self.assertNotIn("█" * 100, "".join(line for line in shown.splitlines() if " us " in line))

    def test_cores_marks_its_launch_among_the_launches(self):
        self.assertRegex(screen("5", "tenstorrent.csv.gz", size="200x60"), r"◆ +12 ")
        self.assertRegex(screen("5 {", "tenstorrent.csv.gz", size="200x60"), r"◆ +11 ")


if __name__ == "__main__":
    unittest.main()

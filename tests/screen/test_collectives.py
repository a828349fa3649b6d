"""From a straggler in the Overview to its part in a collective."""
import unittest

from replaying import Case, screen

JOB = "--merge", "simulated-ranks"
VIEW = "5 U"


class Collectives(Case):
    def test_the_overview_gives_the_cause(self):
        self.assertIn("Rank 2 arrives", screen("", *JOB, size="120x50"))

    def test_the_view_shows_transfer_against_waiting(self):
        shown = screen(VIEW, *JOB)
        self.assertRegex(shown, "Transfer +Waiting +Last")
        self.assertIn("All 4 ranks are loaded", " ".join(shown.split()))

    def test_enter_goes_to_the_last_ranks_part(self):
        self.assertRegex(screen(f"{VIEW} Enter", *JOB, size="120x36"), r"ncclDevKernel_AllReduce\S* +32\.\d us at")


class Ranks(Case):
    def test_ranks_that_are_opened_apart_point_to_merging(self):
        self.assertIn("start again with --merge", screen("", "simulated-ranks"))
        self.assertNotIn("--merge", screen("", "train.json.gz", "train-slow.json.gz"))
        self.assertIn("Rank 2 is the straggler", screen("", "--merge", "simulated-ranks"))


if __name__ == "__main__":
    unittest.main()

"""Opening rocprofv3's database, and looking at a kernel."""
import unittest

from replaying import Case, screen

SAMPLE = "simulated-rocprof.db.gz"


class Rocprof(Case):
    def test_the_overview(self):
        shown = screen("1", SAMPLE)
        self.assertIn("rocprofv3", shown)
        self.assertIn("Communication-bound", shown)

    def test_details_give_a_launch_in_blocks(self):
        shown = screen("6 i", "-f", "cat=kernel", SAMPLE, size="100x100")
        self.assertRegex(shown, r"grid +\[4,2,1\]")
        self.assertRegex(shown, r"block +\[256,1,1\]")
        self.assertNotIn("guid", shown)


if __name__ == "__main__":
    unittest.main()

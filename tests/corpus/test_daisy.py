"""daisy comparisons that invite a wrong conclusion."""
import unittest

from corpus import CORPUS
from harness import pick, rows


def compared(other):
    return rows("diff", "-d", CORPUS / "misleading" / "daisy-a.json", CORPUS / "misleading" / other)


class Misleading(unittest.TestCase):
    def test_a_new_target_with_a_tenth_of_the_cycles(self):
        self.assertEqual(pick(compared("daisy-b.json"), "a_target", "b_target", "a_perf::CYCLES", "b_perf::CYCLES"),
                         [("SEQUENTIAL", "CUDA", 3000000, 300000)])

    def test_a_moved_element_id(self):
        self.assertEqual(pick(compared("daisy-b-new-id.json"), "status", "a_element", "b_element"), [("faster", 7, 31)])


if __name__ == "__main__":
    unittest.main()

"""A word after / that no name holds."""
import unittest

from replaying import Case, rows, screen, span

PROGRAM = [span("a", 0, 1, cat="CUDA"), span("b", 2, 1, cat="cuda_copy"), span("c", 4, 1, cat="linalg.c"),
           span("net", 6, 1, args={"x": "hidden"}), span("d", 8, 1, cat="net")]


class Guessing(Case):
    def typed(self, keys):
        return screen("4 / " + keys, self.input(PROGRAM))

    def test_the_term_is_shown_and_kept(self):
        self.assertIn("as cat=linalg.c: 1 span", self.typed("text:linalg"))
        self.assertIn("-f cat=linalg.c ", self.typed("text:linalg Enter Y"))
        self.assertIn("as !cat=linalg.c: 4 spans", self.typed("text:!linalg"))

    def test_several_values(self):
        self.assertIn("as cat~CUDA|cuda: 2 spans", self.typed("text:cuda"))

    def test_names_come_first_and_arguments_never(self):
        self.assertIn("-f net ", self.typed("text:net Enter Y"))
        self.assertIn("no match yet", self.typed("text:hidden"))

    def test_the_option_does_not_guess(self):
        self.assertEqual(rows("ops", "-f", "linalg", self.input(PROGRAM)), [])


if __name__ == "__main__":
    unittest.main()

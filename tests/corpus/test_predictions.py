"""Predictions of real simulations and logs."""
import unittest

from corpus import CORPUS
from harness import Case, report, text

SIMULATIONS = [path for path in sorted(CORPUS.glob("tensorcast/*.json*")) if path.name != "empty.json"]
LOGS = sorted(CORPUS.glob("tensile/*.log"))


def figures(name, *arguments):
    parsed = report(name, *arguments)
    return parsed["rows"], parsed["totals"]


class Predictions(Case):
    def test_a_factor_of_one_changes_no_report(self):
        for paths, names in (SIMULATIONS, ["averages", "bounds"]), (LOGS, ["problems"]):
            for path in paths:
                for name in "summary", "ops", "tree", *names:
                    with self.subTest(path=path.name, report=name):
                        self.assertEqual(figures(name, "--what-if", "1:name~.", path), figures(name, path))

    def test_a_saved_simulation_has_the_same_reports(self):
        change, saved = ("--what-if", "0.37:bound=memory_bound"), self.folder / "saved.json"
        for path in SIMULATIONS:
            text(*change, "--save", saved, path)
            for name in "averages", "bounds", "path":
                with self.subTest(path=path.name, report=name):
                    self.assertEqual(figures(name, saved), figures(name, *change, path))


if __name__ == "__main__":
    unittest.main()

"""The corpus's timing logs: their tests, and the problem that got slower."""
import re
import unittest

from corpus import CORPUS
from harness import Case, contents, pick, rows

LOGS = CORPUS / "tensile"


class Logs(Case):
    def test_every_record_is_in_the_test_above_it(self):
        for name in "run_base", "run_slow", "edge_grouped", "edge_ci_prefix":
            path = LOGS / f"{name}.log"
            parts = contents(path).split("::test_config[")[1:]
            self.assertEqual(dict(pick(rows("ops", "-g", "=test", path), "test", "calls")),
                             {part.partition("]")[0]: len(re.findall("TIMING:", part)) for part in parts})

    def test_the_worst_problem_took_the_slow_path(self):
        pair = "-d", LOGS / "run_base.log", LOGS / "run_slow.log"
        size = rows("diff", "-g", "=size", "-f", "M>0", *pair)[0]["size"]
        self.assertEqual(pick(rows("diff", "-f", f'size="{size}"', *pair), "name", "status")[:2],
                         [("solve_cpu_slow", "added"), ("solve_cpu_fast", "removed")])


if __name__ == "__main__":
    unittest.main()

"""Small traces that invite a wrong conclusion. cases/cases.tsv gives each right answer, by arithmetic, and why."""
import csv
import json
import shlex
import unittest

from harness import CASES, run


def spelt(value):
    return ";".join(value) if isinstance(value, list) else str(value)


def cell(table, row, column):
    """`row` is KEY=VALUE, * for the only one, or "sum *"."""
    if row == "sum *":
        return sum(line[column] for line in table)

    key, _, value = row.partition("=")
    chosen = [line[column] for line in table if row == "*" or spelt(line[key]) == value]
    assert len(chosen) <= 1, chosen
    return chosen[0] if chosen else "none"


class Cases(unittest.TestCase):
    def check(self, arguments, row, column, right):
        done = run("-F", "json", *shlex.split(arguments), cwd=CASES)
        if row == "exit":
            return self.assertIn(str(done.returncode), right.split("|"), done.stderr)

        self.assertEqual(done.returncode, 0, done.stderr)
        parsed = json.loads(done.stdout)
        kinds = {warning["kind"] for warning in parsed["warnings"]}
        if row == "warnings":
            return self.assertTrue(kinds - {right[1:]} if right[0] == "!" else right in kinds, kinds)

        if row == "count":
            found = len(parsed["rows"])
        else:
            found = parsed["totals"][column] if row == "totals" else cell(parsed["rows"], row, column)
        return self.assertIn(spelt(found), right.split("|"))

    def test_each_line(self):
        with (CASES / "cases.tsv").open(encoding="utf-8") as file:
            lines = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        self.assertTrue(lines)

        for line in lines:
            with self.subTest(line["arguments"], why=line["why"]):
                self.check(line["arguments"], line["row"], line["column"], line["right"])


if __name__ == "__main__":
    unittest.main()

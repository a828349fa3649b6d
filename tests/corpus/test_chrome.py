"""Chrome traces from other projects, and other viewers' answers for them."""
import collections
import csv
import re
import unittest

from corpus import CORPUS
from answers import ChromeChecks
from harness import Case, pick, rows

CHROME = CORPUS / "chrome"


def with_answers(pattern):
    found = [(path.with_name(path.name.replace("expected.txt", "json")), path.read_text())
             for path in sorted(CHROME.glob(f"{pattern}.expected.txt"))]
    assert found, pattern
    return found


class Producers(ChromeChecks, Case):
    traces = CHROME
    only_complete_events = "bazel.json.gz", "tensorflow1-gpu.json"

    def test_perfetto(self):
        for path, answer in with_answers("perfetto-*"):
            theirs = list(csv.DictReader(answer.partition("result:\n")[2].splitlines()))
            ours, zero = rows("events", path), int(theirs[0]["ts"])
            self.assertEqual(pick(ours, "name", "start_ns", "dur_ns", "depth"),
                             [(row["name"], int(row["ts"]) - zero, int(row["dur"]), int(row.get("depth", 0)))
                              for row in theirs])

    def test_speedscope(self):
        for path, answer in with_answers("speedscope-*"):
            answer = re.sub(r" \{.*\}", "", answer)
            self.assertCountEqual(pick(rows("ops", path), "name", "self_ns", "total_ns"),
                                  [(name, int(own) * 1000, int(total) * 1000)
                                   for name, own, total in re.findall(r"(\w+)\t(\d+)\t(\d+)", answer)])
            stacks = collections.Counter()
            for stack, microseconds in re.findall(r"^(\S+) ([\d.]+)µs", answer, re.M):
                stacks[stack] += float(microseconds) * 1000
            self.assertEqual({";".join(row["path"]): row["self_ns"] for row in rows("tree", path)}, dict(stacks))


if __name__ == "__main__":
    unittest.main()

"""Two of a real job's 128 ranks, on which only half of the collectives end together."""
import gzip
import json
import unittest

from corpus import CORPUS
from harness import Case, pick, report, text

PATHS = [CORPUS / "pytorch" / f"multirank_rank{rank}.pt.trace.json.gz" for rank in (0, 1)]


def load(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def kernels(path):
    return [event for event in load(path)["traceEvents"] if event.get("cat") == "kernel" and "nccl" in event["name"]]


class Pair(Case):
    def check(self, *paths):
        pairs = [(a["dur"], b["dur"]) for a in kernels(PATHS[0]) for b in kernels(PATHS[1])
                 if abs(a["ts"] + a["dur"] - b["ts"] - b["dur"]) < 500]
        found = report("collectives", "--merge", *paths)
        self.assertCountEqual(pick(found["rows"], "transfer_ns", "wait_ns", "last_rank"),
                              [(min(a, b) * 1000, abs(a - b) * 1000, int(b < a)) for a, b in pairs])
        self.assertEqual(found["totals"], {"unmatched": 20 - 2 * len(pairs)})

    def test_as_recorded(self):
        self.check(*PATHS)
        self.assertNotIn("clocks", text("-r", "collectives", "--merge", *PATHS))

    def test_the_first_match_is_not_called_a_steps_first_collective(self):
        self.assertIn("Rank 1 arrives 13.6 ms late on average at the 2 collectives where it falls behind",
                      text("-r", "ranks", "--merge", *PATHS))  # by 4,859 us and 22,320 us

    def test_with_another_clock(self):
        for skew in 3000, -40000, 7000000:
            moved = load(PATHS[1])
            for event in moved["traceEvents"]:
                event["ts"] = event.get("ts", 0) + skew
            with self.subTest(skew):
                self.check(PATHS[0], self.write("moved.json", json.dumps(moved)))


if __name__ == "__main__":
    unittest.main()

"""Peak memory in real PyTorch traces, against what a script computed from each."""
import csv
import unittest

from corpus import CORPUS
from harness import pick, rows, sections

COLUMNS = {"peak_bytes": "bytes", "peak_start_ns": "ns_from_first_span", "op": "innermost_op",
           "module": "innermost_module", "outer_op": "outermost_op", "allocation_bytes": "allocation_bytes",
           "times_reached": "times_reached", "reserved_bytes": "peak_reserved_bytes", "events": "memory_events"}


def expectations():
    for path in sorted((CORPUS / "pytorch").glob("*.expected.txt")):
        for title, body in sections(path).items():
            if title.startswith("peak allocated memory"):
                yield (path.with_name(path.name.replace("expected.txt", "pt.trace.json.gz")),
                       list(csv.DictReader(body.splitlines(), delimiter="\t")))


class Peaks(unittest.TestCase):
    def test_every_peak(self):
        cases = list(expectations())
        self.assertGreaterEqual(len(cases), 7)

        for path, expected in cases:
            with self.subTest(path.name):
                found = rows("memory", path)
                self.assertEqual([["-" if row[name] is None else str(row[name]) for name in COLUMNS] for row in found],
                                 [[row[name] for name in COLUMNS.values()] for row in expected])
                self.assertEqual([(str(device), basis == "level") for device, basis in pick(found, "device", "basis")],
                                 [(row["device"].split(":")[-1], row["basis"] == "Total Allocated")
                                  for row in expected])

    def test_what_is_alive_adds_up_with_nothing_unseen(self):
        for name in "h100_qwen", "h100_vit", "mi300_vit", "h100_bert", "mi300_bert":
            path = CORPUS / "pytorch" / f"{name}.pt.trace.json.gz"
            alive = rows("alive", path)
            self.assertFalse([row for row in alive if "unseen" in row["op"]], name)
            for device, peak in pick(rows("memory", path), "device", "peak_bytes"):
                self.assertEqual(sum(row["bytes"] for row in alive if row["device"] == device), peak, name)


if __name__ == "__main__":
    unittest.main()

"""FLOP, bytes and messages of real PyTorch traces, against figures computed apart."""
import csv
import json
import unittest

from corpus import CORPUS
from harness import Case, pick, rows, sections

FOLDER = CORPUS / "pytorch"


def expectations(start):
    """Each trace that has such a section, with its rows."""
    found = [(path.with_name(path.name.replace("expected.txt", "pt.trace.json.gz")),
              list(csv.DictReader(body.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)))
             for path in sorted(FOLDER.glob("*.expected.txt"))
             for title, body in sections(path).items() if title.startswith(start)]
    assert len(found) >= 7
    return found


def number(text, times=1):
    return None if text == "-" else int(text) * times


def dims(shapes):
    sizes = json.loads(shapes or "[]")
    while sizes and not sizes[-1]:
        sizes.pop()
    return json.dumps(sizes, separators=(",", ":")) if sizes else "-"


class Rates(Case):
    def test_operators(self):
        for path, expected in expectations("GEMM, conv and attention calls (computed"):
            with self.subTest(path.name):
                self.assertCountEqual(
                    [(row["op"], dims(row["shapes"]), row["dtype"] or "-", row["calls"], row["flop"], row["bytes"],
                      row["device_ns"]) for row in rows("rates", "-g", "settings", path)],
                    [(row["op"], row["input_dims"], row["type"], int(row["calls"]),
                      number(row["flop_per_call"], int(row["calls"])), number(row["bytes_per_call"], int(row["calls"])),
                      int(row["kernel_ns"])) for row in expected])

    def test_the_heaviest_product_of_a_language_model(self):
        row = rows("rates", FOLDER / "h100_qwen.pt.trace.json.gz")[0]
        self.assertEqual((round(row["flop_per_s"] / 1e12), round(row["pct_peak"]), row["bound"]), (611, 62, "compute"))

    def test_collectives(self):
        for path, expected in expectations("collectives (computed"):
            found = rows("messages", path)
            self.assertEqual(pick(found, "ranks", "calls", "bytes_per_call", "device_ns"),
                             [tuple(number(row[name]) for name in ("group_size", "calls", "bytes_per_call", "ns"))
                              for row in expected])

            for ours, theirs in zip(found, expected):
                if theirs["dtype"] == "-":
                    self.assertIsNone(ours["bus_bytes_per_s"])
                    continue
                self.assertEqual((ours["collective"], ours["dtype"]), (theirs["name"], theirs["dtype"]))
                self.assertEqual(round(ours["bytes_per_s"] / 1e9, 4), float(theirs["algorithm_GB_per_s"]))
                self.assertEqual(round(ours["bus_bytes_per_s"] / 1e9, 4), float(theirs["bus_GB_per_s"]))


if __name__ == "__main__":
    unittest.main()

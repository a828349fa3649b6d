"""Steps and layers of real PyTorch traces."""
import csv
import unittest

from corpus import CORPUS
from harness import Case, pick, rows, sections

FOLDER = CORPUS / "pytorch"
LAYERS = {"sglang_decode": 36, "h100_qwen": 24, "h100_vit": 12, "mi300_vit": 12, "h100_bert": 4, "mi300_bert": 4,
          "amd_vllm_graph": 24, "b200_overlapping": 36}
EXPECTED = "ns_from_first_span", "host_ns", "device_events", "device_sum_ns", "device_busy_ns"


def sample(name):
    return FOLDER / f"{name}.pt.trace.json.gz"


def expected_rows(start):
    for path in sorted(FOLDER.glob("*.expected.txt")):
        for title, body in sections(path).items():
            if title.startswith(start):
                for row in csv.DictReader(body.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
                    yield path.name.split(".")[0], row


class Steps(Case):
    def check(self, found, name, row):
        figures = pick([step for step in found if step["name"] == name], "start_ns", "dur_ns", "events", "device_ns",
                       "work_busy_ns", "work_span_ns")
        self.assertIn(tuple(int(row[column]) for column in (*EXPECTED, "device_first_to_last_ns")), figures)

    def test_steps(self):
        for name, row in expected_rows("steps"):
            if row["step"] != "(in no step)":
                nested = ["--step", r"^step\["] if row["step"].startswith("step[") else []
                with self.subTest(name=name, step=row["step"]):
                    self.check(rows("steps", *nested, sample(name)), row["step"], row)

    def test_graph_replays(self):
        for name, row in expected_rows("graph replays"):
            with self.subTest(name=name):
                self.check(rows("steps", "--step", "GraphLaunch", sample(name)), row["launch"], row)

    def test_layers(self):
        for name, count in LAYERS.items():
            with self.subTest(name=name):
                found = rows("layers", sample(name))
                self.assertEqual([row["layer"] for row in found if row["layer"]], list(range(1, count + 1)))
                self.assertEqual([sum(pick(found, "device_ns"))], pick(rows("steps", sample(name)), "device_ns"))


if __name__ == "__main__":
    unittest.main()

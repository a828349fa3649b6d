"""AMD's files, against the answers that SQL and AMD's own statistics give."""
import re
import unittest

from corpus import CORPUS
from harness import Case, pick, rows, sections, text

FOLDER = CORPUS / "rocprof"
FILES = ["generated_two_gpus.db", "generated_vllm.db", "kernels_only.db", "vllm.rpd", "v1_results.json"]
COPIES = {"hosttodevice": "Memcpy HtoD (Host -> Device)", "devicetohost": "Memcpy DtoH (Device -> Host)",
          "devicetodevice": "Memcpy DtoD (Device -> Device)"}


def expected(file, title):
    parts = sections(FOLDER / f"{file.partition('.')[0]}.expected.txt")
    body = next(body for heading, body in parts.items() if heading.startswith(title))
    return [line.replace("\\\\", "\\").split("\t") for line in body.splitlines()[1:]]


def totals(path, categories):
    table = rows("ops", "-f", " or ".join(f"cat={category}" for category in categories), path)
    return {row["name"]: (row["calls"], row["total_ns"]) for row in table if row["name"] != "(unattributed)"}


def our_name(name):
    return COPIES.get(re.sub("^(memory)?copy", "", name.lower().replace("_", "")), name)


class Answers(Case):
    def check(self, file, path):
        for title, categories in (("kernels", ["kernel"]), ("API calls", ["hip_runtime", "user_annotation"]),
                                  ("ROCTX", ["roctx"]), ("memory copies", ["gpu_memcpy"])):
            wanted = {our_name(row[0]): (int(row[1]), int(row[2])) for row in expected(file, title)}
            if wanted:
                self.assertEqual(totals(path, categories), wanted, title)

        self.assertEqual(pick(rows("gpu", path), "device", "events", "span_ns", "busy_ns", "sum_ns"),
                         [tuple(map(int, row[:5])) for row in expected(file, "per GPU")])

    def test_each_file_and_what_is_saved_of_it(self):
        for file in FILES:
            with self.subTest(file):
                saved = self.folder / f"{file}.json"
                text("--save", saved, FOLDER / f"{file}.gz")
                self.check(file, FOLDER / f"{file}.gz")
                self.check(file, saved)

    def test_device_time_by_range(self):
        for file in "generated_two_gpus.db", "generated_vllm.db", "vllm.rpd":
            ours = dict(pick(rows("ops", FOLDER / f"{file}.gz"), "name", "self_device_ns"))
            for name, _, total in expected(file, "device time by the innermost"):
                self.assertEqual(ours["(unattributed)" if name.startswith("(no launch") else name], int(total), name)

    def test_every_flow_of_the_older_rocprof_gives_a_launch(self):
        ours = dict(pick(rows("ops", FOLDER / "v1_results.json.gz"), "name", "device_ns"))
        self.assertEqual((ours["hipLaunchKernel"], ours["hipMemcpyWithStream"]), (5280, 671961 + 14720))


if __name__ == "__main__":
    unittest.main()

"""Device time by operator and by type of kernel, against what was computed from real traces."""
import unittest

from corpus import CORPUS
from harness import pick, report, rows, sections

FOLDER = CORPUS / "pytorch"


def computed(title):
    """For each trace whose expected file has such a section: the trace, and the section's rows."""
    for path in sorted(FOLDER.glob("*.expected.txt")):
        for heading, body in sections(path).items():
            if heading.startswith(f"{title} (computed"):
                name = path.name.replace(".expected.txt", ".pt.trace.json.gz")
                yield FOLDER / name, [line.split("\t") for line in body.splitlines()[1:]]


class Work(unittest.TestCase):
    def check_all(self, title, check):
        found = list(computed(title))
        self.assertGreaterEqual(len(found), 6)
        for trace, expected in found:
            with self.subTest(trace=trace.name):
                check(trace, expected)

    def test_by_operator(self):
        def check(trace, expected):
            ours = {row["op"]: row for row in rows("work", trace)}
            self.assertEqual(len(ours), len(expected))
            for op, calls, events, time in expected:
                row = ours["(unattributed)" if op == "(no launch call)" else op]
                self.assertEqual((row["events"], row["device_ns"]), (int(events), int(time)), op)
                if calls != "-":
                    self.assertEqual(row["calls"], int(calls), op)

        self.check_all("device time by operator", check)

    def test_by_type(self):
        def check(trace, expected):
            for first, terms in (1, []), (3, ["-f", "target=gpu op!=(unattributed)"]):
                ours = pick(rows("work", "-g", "=kernel_type", *terms, trace), "kernel_type", "events", "device_ns")
                theirs = [(row[0], int(row[first]), int(row[first + 1])) for row in expected if int(row[first])]
                self.assertCountEqual(ours, theirs)

        self.check_all("device time by kernel type", check)

    def test_totals(self):
        def check(trace, expected):
            _, events, total, busy = expected[0]
            self.assertEqual(report("work", trace)["totals"], {"events": int(events), "device_ns": int(total)})
            self.assertEqual(pick(rows("gpu", trace), "busy_ns"), [int(busy)])

        self.check_all("device totals", check)

    def test_two_vendors_compare_by_operator_and_shapes(self):
        diff = rows("diff", "--per-step", "-f", "target=gpu", "-g", "=op,op_shapes",
                    FOLDER / "h100_vit.pt.trace.json.gz", FOLDER / "mi300_vit.pt.trace.json.gz")
        self.assertEqual(pick(diff[:1], "op", "a_ns"), [("aten::_flash_attention_forward", 122848)])
        self.assertEqual([row["op"] for row in diff if row["status"] in ("added", "removed")], ["aten::add_"])
        self.assertEqual(sum(row["a_ns"] or 0 for row in diff), 1225310)


if __name__ == "__main__":
    unittest.main()

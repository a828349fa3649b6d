"""The key `test` of a timing log."""
import gzip
import re
import unittest

from harness import SAMPLES, Case, pick, report, rows

ID = "Tests/test_config.py::test_config"


def tests_of(*lines):
    """The test of each record, where "@" stands for a record."""
    log = "\n".join(lines).replace("@", "TIMING:python_client_writer:1") + "\n"
    events = rows("ops", "-g", "=start,test", stdin=log.encode())
    return [row["test"] for row in sorted(events, key=lambda row: float(row["start"]))]


class Tests(Case):
    def test_each_test_of_the_sample_has_its_own_wall_time(self):
        path = SAMPLES / "tensile-base.log.gz"
        parts = gzip.decompress(path.read_bytes()).decode().split("::test_config[")[1:]
        self.assertEqual(len(rows("ops", "-g", "=test", path)), len(parts))

        for part in parts:
            roots = re.findall(r"^TIMING:python_(?:benchmark_problems|library_logic|client_writer):(.*)", part, re.M)
            chosen = "test=" + part.partition("]")[0]
            self.assertAlmostEqual(report("tree", "-f", chosen, path)["totals"]["wall_ns"] / 1e6,
                                   sum(map(float, roots)))
            self.assertEqual(len(rows("problems", "-f", chosen, path)), part.count("TIMING_CONTEXT:"))

    def test_verbose_pytest(self):
        self.assertEqual(tests_of("@", f"{ID}[a b.yaml] @", "#  Config: /tmp/a.yaml", "@", "PASSED",
                                  "2026-05-04T10:15:00Z t.py::TestX::test_y[1::2] ", "@", "=== 2 passed ===", "@"),
                         [None, "a b.yaml", "a b.yaml", "TestX.test_y[1::2]", None])

    def test_configs_without_pytest(self):
        self.assertEqual(tests_of("#  Config: a.yaml", "@", "#  Config: b.yaml", "@"), ["a.yaml", "b.yaml"])

    def test_captured_output_belongs_to_its_section(self):
        self.assertEqual(tests_of(f"[gw1] [ 50%] PASSED {ID}[b.yaml]", "____ test_config[a.yaml] ____", "@", "_ _ _ _",
                                  "@", "_ test_config[b.yaml] _", "@"), ["a.yaml", "a.yaml", "b.yaml"])

    def test_a_summary_starts_no_test(self):
        self.assertEqual(tests_of(f"1.20s call     {ID}[a.yaml]", "@", f"FAILED {ID}[b.yaml] - no", "@"), [None, None])

    def test_mixed_workers_are_not_guessed_at(self):
        self.assertEqual(tests_of(f"{ID}[a.yaml]", f"{ID}[b.yaml]", "[gw0] @", "[gw1] @"), [None, None])

    def test_a_test_ends_with_its_file(self):
        files = (self.write("a.log", "#  Config: a.yaml\nTIMING:python_client_writer:2\n"),
                 self.write("b.log", "some words that come first\nTIMING:python_client_writer:1\n"))
        self.assertEqual(pick(rows("ops", "-g", "=test", "--merge", *files), "test", "total_ns"),
                         [("a.yaml", 2e6), (None, 1e6)])

    def test_a_context_keeps_its_own_key(self):
        self.assertEqual(tests_of("#  Config: a.yaml", "TIMING_CONTEXT:test=own", "TIMING:pre_problem:1"), ["own"])


if __name__ == "__main__":
    unittest.main()

"""TensileLite timing logs, against the upstream script's output and its corrected faults."""
import csv
import gzip
import json
import re
import unittest

from harness import CASES, SAMPLES, Case, contents, failure, fixture, pick, report, rows, run, text, warning_counts

INSIGHTS = ["python_phases_ns", "python_io_overhead_ns", "c_client_setup_ns", "data_preparation_ns",
            "reference_computation_ns", "kernel_execution_ns"]


def sample(name):
    return fixture("tensile", f"{name}.log")


def between(name, first, last):
    return contents(fixture("tensile", f"{name}.expected.txt")).partition(first)[2].partition(last)[0]


def upstream_tree(name):
    """(depth, name, figures) of each row."""
    table = between(name, "% of Wall\n", "ESTIMATED").partition("Unknown Categories")[0]
    found = re.findall(r"^  ( *)([(\w]\S*(?: \S+)*) {2,}(\d.*?) *$", table, re.M)
    return [(len(indent) // 2, label, [float(cell.strip("%").replace(",", "")) for cell in cells.split()])
            for indent, label, cells in found]


def nine_columns(*arguments):
    return [",".join(line.split(",")[:9]) for line in text("-r", "problems", "-F", "csv", *arguments).splitlines()]


def records(name, category):
    return [float(ms) for ms in re.findall(rf"^TIMING:{category}:(.*)", contents(sample(name)), re.M)]


class Upstream(Case):
    def test_every_tree_row(self):
        for name in "tensile-base", "tensile-slow", "edge_grouped":
            ours = [row for row in rows("tree", sample(name)) if row["path"][0] != "(unknown categories)"]
            theirs = upstream_tree(name)
            self.assertEqual([(len(row["path"]) - 1, row["name"]) for row in ours], [row[:2] for row in theirs])
            for row, (depth, _, figures) in zip(ours, theirs):
                times = [row["total_ns"] / 1e6] + ([row["avg_ns"] / 1e6] if row["calls"] else [])
                shares = [row["pct_parent"]] * bool(depth) + [row["pct_wall"]]
                mine = [(row["calls"], 0)] * bool(row["calls"])
                mine += [(time, 0.00501) for time in times] + [(share, 0.0501) for share in shares]
                self.assertEqual(len(mine), len(figures), row)
                for (value, rounding), figure in zip(mine, figures):
                    self.assertAlmostEqual(value, figure, delta=rounding, msg=row)

    def test_wall_clock_insights_and_ratio(self):
        for name in "tensile-base", "tensile-slow", "edge_grouped":
            summary, overview = report("summary", sample(name)), text(sample(name))
            wall = summary["rows"][0]["wall_ns"]
            self.assertEqual(f"{wall / 1e9:.2f}", between(name, "CLOCK TIME: ", "s"))
            sums = [summary["totals"][insight] for insight in INSIGHTS]
            self.assertEqual([(f"{ns / 1e9:.2f}", f"{100 * ns / wall:.1f}") for ns in sums],
                             re.findall(r"([\d.]+)s +\( *([\d.]+)%", between(name, "KEY INSIGHTS", "TOP 10")))
            ratio = between(name, "execution ratio:", "x").strip()
            self.assertEqual(f"{summary['totals']['cpu_gpu_ratio']:.1f}", ratio)
            self.assertIn(f"{ratio}x the GPU's time: more than 10x", overview)

    def test_top_ten(self):
        for name in "tensile-base", "tensile-slow":
            ours = [[str(row[key]) for key in ("M", "N", "K", "batch", "typeA", "typeD")] +
                    [f"{row[key] / 1e6:.2f}" for key in ("cpu_reference_ns", "gpu_last_ns")]
                    for row in rows("problems", "-s", "cpu_reference_ns", "-n", 10, sample(name))]
            lines = between(name, "GPU (ms)\n", "\n\n").replace(",", "").splitlines()[1:]
            self.assertEqual(ours, [line.split() for line in lines])
            listed = text(sample(name)).partition("Slowest problems")[2]
            self.assertEqual(re.findall(r"(\d+)x(\d+)x(\d+)x(\d+) (\w+)>(\w+) +([\d.]+) ms", listed),
                             [tuple(row[:7]) for row in ours])

    def test_csv_begins_with_the_upstream_columns(self):
        for name in "tensile-base", "tensile-slow", "edge_syntax":
            self.assertEqual(nine_columns(sample(name)),
                             contents(fixture("tensile", f"{name}.expected.csv")).splitlines())

    def test_violation_and_unknown_category(self):
        self.assertEqual(run("--validate", sample("tensile-base")).returncode, 0)
        figures = re.findall(r"[\d.]+(?= ms|%)", between("tensile-slow", "WARNING: ", "\n"))
        faults = text("--validate", sample("tensile-slow"), status=1)
        self.assertEqual(re.findall(r"[\d.]+(?= ms|%)", faults), figures)
        self.assertIn("tensile-slow.log.gz: python_library_logic: ", faults)
        self.assertIn("python_library_logic: its child phases", text(sample("tensile-slow")))
        unknown = rows("tree", sample("tensile-slow"))[-1]
        self.assertEqual((unknown["name"], unknown["calls"], round(unknown["total_ns"] / 1e6, 2)),
                         ("icache_flush_probe", 18, 27))

    def test_a_grouped_gemm_is_a_problem_of_its_own(self):
        problems = rows("problems", sample("edge_grouped"))
        self.assertEqual(pick(problems, "M", "gemms"), [(1024, 1), (127, 1), (64, 1), (128, 2)])
        self.assertEqual(pick(problems, "cpu_reference_gemm_ms"), records("edge_grouped", "cpu_reference_gemm"))
        self.assertAlmostEqual(sum(pick(problems, "gpu_sum_ns")) / 1e6,
                               sum(records("edge_grouped", "gpu_kernel_execution")))

    def test_ci_prefixes_change_nothing(self):
        for name in "tree", "problems":
            self.assertEqual(rows(name, sample("edge_ci_prefix")), rows(name, sample("edge_grouped")))

    def test_a_client_alone_gets_its_missing_parents(self):
        whole = {tuple(row["path"]): row["calls"] for row in rows("tree", sample("edge_grouped"))}
        tree = rows("tree", sample("edge_client_only"))
        self.assertEqual({tuple(row["path"]): row["calls"] for row in tree if row["calls"]},
                         {path: calls for path, calls in whole.items()
                          if calls and not path[-1].startswith("python_")})
        topmost = [row["name"] for row in tree if len(row["path"]) == 4]
        self.assertAlmostEqual(rows("summary", sample("edge_client_only"))[0]["wall_ns"] / 1e6,
                               sum(sum(records("edge_client_only", name)) for name in topmost))

    def test_odd_syntax(self):
        ops = report("ops", sample("edge_syntax"))
        self.assertEqual({row["name"]: (row["calls"], row["total_ns"] / 1e6) for row in ops["rows"]}, {
            "hip_initialization": (1, 100), "library_loading": (1, 1500), "code_object_loading": (1, 0.00032),
            "python_artifact_extract": (1, 735.372), "python_client_writer": (1, 12.5), "pre_problem": (1, 98),
            "cpu_reference_gemm": (3, 97), "gpu_kernel_execution": (1, 2), "python_client_execution": (1, 2000),
            "python_benchmark_problems": (1, 2100)})
        self.assertEqual(warning_counts(ops)["bad_record"], 5)


class OwnLogs(Case):
    base, slow = SAMPLES / "tensile-base.log.gz", SAMPLES / "tensile-slow.log.gz"

    def test_line_endings_noise_and_a_late_first_record(self):
        log, tree = gzip.decompress(self.base.read_bytes()), rows("tree", self.base)
        for variant in (log.replace(b"\n", b"\r\n"), log.replace(b"\n", b"\r"),
                        log.replace(b"\nTIMING", b"\n\xff\x00\xfe\n[gw3] TIMING"),
                        b"compiling a kernel\n" * 200000 + log):
            self.assertEqual(rows("tree", stdin=variant), tree)

    def test_a_log_without_records_gets_the_hint(self):
        self.assertRegex(failure(stdin=b"3 passed\n"), "TimingInstrumentation=True.*2>&1")

    def test_filter_by_size_and_type(self):
        wanted = [row for row in rows("problems", self.base) if row["M"] >= 1024 and row["typeA"] == "Half"]
        self.assertTrue(wanted)
        self.assertEqual(rows("problems", "-f", "M>=1024 typeA=Half", self.base), wanted)

    def test_one_problem_scopes_ops_and_tree(self):
        block = gzip.decompress(self.base.read_bytes()).decode().split("TIMING_CONTEXT:")[2]
        syncs = [float(ms) for ms in re.findall("gpu_kernel_execution:(.*)", block)]
        for name in "ops", "tree":
            row, = [row for row in rows(name, "-f", "problem=2", self.base) if row["name"] == "gpu_kernel_execution"]
            self.assertEqual(row["calls"], len(syncs))
            self.assertAlmostEqual(row["total_ns"] / 1e6, sum(syncs))

    def test_merge_equals_concatenation(self):
        both = self.base.read_bytes() + self.slow.read_bytes()
        for name in "tree", "problems":
            self.assertEqual(rows(name, "--merge", self.base, self.slow), rows(name, stdin=both))

    def test_csv_numbers_are_written_as_python_does(self):
        values = [7.4e-05, 0.0001, 50.0, 0.1 + 0.2, 123456.789]
        log = "".join(f"TIMING_CONTEXT:M=1\nTIMING:cpu_data_init:{value:.17g}\n" for value in values)
        table = csv.DictReader(text("-r", "problems", "-F", "csv", stdin=log.encode()).splitlines())
        self.assertEqual(pick(table, "cpu_data_init_ms"), [repr(value) for value in values])

    def test_own_hierarchy_subtracts_overhead(self):
        hierarchy = self.write("h.json", json.dumps({"tree": [{"name": "all", "children": ["part"]}]}))
        log = b"TIMING:part:2\nTIMING:part:3\nTIMING:all:10\nTIMING:timing_overhead:1.5\n"
        self.assertEqual(pick(rows("tree", "--hierarchy", hierarchy, stdin=log), "name", "total_ns")[:3],
                         [("all", 9e6), ("part", 5e6), ("(untracked)", 4e6)])

    def test_a_bad_hierarchy_names_the_place(self):
        for content, message in [
                ('{\n"tree": [,]}', "h.json:2: "), ("[]", "<root>: must be an object"), ("{}", "tree: is missing"),
                ('{"tree": ["a", {"name": "b", "children": ["a"]}]}', "tree/1/children/0: 'a' is in the tree twice"),
                ('{"tree": [{"name": "a", "childs": []}]}', "tree/0: 'childs' is no key"),
                ('{"tree": [], "insights": [{"name": "x", "sum": ["y"]}]}', "insights/0/sum/0: 'y' is not in"),
                ('{"version": 2, "tree": []}', "version: must be 1")]:
            self.assertIn(message, failure("--hierarchy", self.write("h.json", content), self.base))
        self.assertIn("absent.json", failure("--hierarchy", self.folder / "absent.json", self.base))

    def test_a_problem_has_one_wall_time(self):
        path = SAMPLES / "tensile-base.log.gz"
        walls = [report("tree", "-f", "problem=3", *options, path)["totals"]["wall_ns"]
                 for options in ([], ["-g", "solution"])]
        self.assertEqual(walls, [rows("problems", path)[2]["total_ns"]] * 2)

    def test_categories_outside_the_hierarchy_are_never_ranked(self):
        path = self.write("log", "TIMING:inner:800\nTIMING:outer:800\nTIMING:python_benchmark_problems:830\n")
        self.assertEqual(pick(rows("ops", "-f", "name~er$", path), "total_ns", "self_ns"), [(800000000, None)] * 2)
        self.assertEqual(report("ops", path)["totals"]["self_ns"], 830000000)
        self.assertNotRegex(text(path), "inner|outer")
        self.assertIn("add up to 1.60 s, more than the run's 830 ms", text("--validate", path, status=1))

    def test_a_chain_of_new_categories_counts_once(self):
        path = CASES / "tensile-unknown-nested.log"
        self.assertEqual(dict(pick(rows("ops", "-f", "per_solution", path), "name", "self_ns")),
                         {"solve_cpu_fast_per_solution": 800000000, "cpu_reference_gemm_per_solution": 0})
        self.assertEqual(report("ops", path)["totals"]["self_ns"], 830000000)
        self.assertIn("solve_cpu_fast_per_solution takes 800 ms of its own, inside pre_solution; its place is inferred",
                      text(path))

    def test_records_are_laid_out_from_their_order(self):
        hierarchy = self.write("h.json", {"tree": [{"name": "all", "children": ["part"]}]})

        def table(name, *columns):
            log = b"TIMING:part:2\nTIMING:part:3\nTIMING:all:10\nTIMING:all:4\n"
            return pick(rows(name, "--hierarchy", hierarchy, stdin=log), *columns)

        self.assertEqual(table("events", "name", "dur_ns", "self_ns", "depth"),
                         [("all", 10e6, 5e6, 0), ("part", 2e6, 2e6, 1), ("part", 3e6, 3e6, 1), ("all", 4e6, 4e6, 0)])
        self.assertEqual(table("slowest", "dur_ns", "caller"), [(10e6, None), (4e6, None), (3e6, "all"), (2e6, "all")])
        self.assertEqual(table("timeline", "spans", "busy_ns"), [(4, 14e6)])


if __name__ == "__main__":
    unittest.main()

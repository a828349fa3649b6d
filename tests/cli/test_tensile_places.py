"""Categories outside the hierarchy, in logs written from a tree that is known."""
import random
import unittest

from harness import Case, pick, report, rows, run, text, warning_kinds

UNKNOWN = "(unknown categories)"


def timer(name, own, *children):
    """The total and the lines of a timer with `own` ms beside its children."""
    total = own + sum(time for time, _ in children)
    return total, [line for _, lines in children for line in lines] + [f"TIMING:{name}:{total}"]


def log_of(*timers):
    return "".join(line + "\n" for _, lines in timers for line in lines).encode()


def client(*timers):
    launch = timer("python_client_execution", 3, timer("hip_initialization", 100), *timers)
    return log_of(timer("python_benchmark_problems", 5, launch))


def paths(log, *options):
    return {row["name"]: row["path"][:-1] for row in rows("tree", *options, stdin=log) if row["calls"]}


def parents(log, *options):
    return {name: path[-1] for name, path in paths(log, *options).items() if path}


def newer_solution(scale):
    reference = timer("cpu_reference_gemm_per_solution", 1, timer("solve_cpu_fast_per_solution", 400 * scale))
    return [
        timer("solution_selection", 1),
        timer("pre_solution", 1,
              timer("pre_solution_listener.DataInitialization", 1, timer("pre_solution_mx_scale", 20 * scale)),
              timer("pre_solution_listener.ReferenceValidator", 1, reference)),
        timer("gpu_input_reset", 1, timer("gpu_input_reset_copy", 9), timer("gpu_input_reset_fill", 7)),
        timer("validate_warmups", 1,
              timer("validate_warmups_listener.BenchmarkTimer", 1, timer("validate_gpu_sync", 4)),
              timer("validate_warmups_listener.ReferenceValidator", 1, timer("validate_gpu_readback", 30),
                    timer("validate_element_comparison", 50 * scale))),
        timer("benchmark_runs", 1, timer("gpu_kernel_execution", 8), timer("benchmark_post_syncs", 2)),
        timer("post_solution", 3)]


def newer_log():
    context = (0, ["TIMING_CONTEXT:M=8,N=8,K=8,batch=1,typeA=Half,typeD=Half"])
    preparation = timer("gpu_input_preparation", 1, timer("gpu_input_prep_copy", 6), timer("gpu_input_prep_pad", 9))
    return client(context, preparation, *newer_solution(1), *newer_solution(2), timer("post_problem", 1))


class NewerWriter(Case):
    def test_its_tree_is_the_true_one(self):
        expected = {
            "pre_solution_listener.DataInitialization": "pre_solution",
            "pre_solution_mx_scale": "pre_solution_listener.DataInitialization",
            "pre_solution_listener.ReferenceValidator": "pre_solution",
            "cpu_reference_gemm_per_solution": "pre_solution_listener.ReferenceValidator",
            "solve_cpu_fast_per_solution": "cpu_reference_gemm_per_solution",
            "gpu_input_prep_copy": "gpu_input_preparation", "gpu_input_prep_pad": "gpu_input_preparation",
            "gpu_input_reset_copy": "gpu_input_reset", "gpu_input_reset_fill": "gpu_input_reset",
            "validate_warmups_listener.BenchmarkTimer": "validate_warmups",
            "validate_gpu_sync": "validate_warmups_listener.BenchmarkTimer",
            "validate_warmups_listener.ReferenceValidator": "validate_warmups",
            "validate_gpu_readback": "validate_warmups_listener.ReferenceValidator",
            "validate_element_comparison": "validate_warmups_listener.ReferenceValidator",
            "benchmark_post_syncs": "benchmark_runs"}
        found = parents(newer_log())
        self.assertEqual({name: found[name] for name in expected}, expected)

    def test_self_times_add_up_to_the_wall(self):
        ops = report("ops", stdin=newer_log())
        own = dict(pick(ops["rows"], "name", "self_ns"))
        self.assertEqual((own["solve_cpu_fast_per_solution"], own["pre_solution"], own["validate_warmups"]),
                         (1200e6, 2e6, 2e6))
        self.assertEqual(ops["totals"]["self_ns"], int(newer_log().rpartition(b":")[2]) * 1e6)

    def test_the_output_says_so_and_the_checks_pass(self):
        self.assertIn("Places inferred from names and the order", text("-r", "tree", stdin=newer_log()))
        self.assertNotIn("inferred", text("-r", "tree", "-f", "name=post_problem", stdin=newer_log()))
        self.assertEqual(warning_kinds(report("tree", stdin=newer_log())), {"hierarchy"})
        for check in "--validate", "--strict":
            self.assertEqual(run(check, stdin=newer_log()).returncode, 0)

    def test_a_merge_equals_the_concatenation(self):
        old = client(timer("pre_solution", 4))
        files = self.write("a.log", old), self.write("b.log", newer_log())
        self.assertEqual(rows("tree", "--merge", *files), rows("tree", stdin=old + newer_log()))

    def test_a_log_that_is_cut_keeps_the_places(self):
        cut = newer_log() + b"TIMING:gpu_input_reset_copy:9\n"
        self.assertEqual(parents(cut)["gpu_input_reset_copy"], "gpu_input_reset")

    def test_a_client_alone_does_not_count_a_child_twice(self):
        log = log_of(timer("gpu_input_reset", 1, timer("gpu_input_reset_copy", 9)))
        self.assertEqual(rows("summary", stdin=log)[0]["wall_ns"], 10e6)

    def test_a_child_belongs_to_the_solution_of_its_parent(self):
        log = b"TIMING_CONTEXT:M=1\n" + log_of(timer("solution_selection", 1, timer("solution_selection_scan", 2)))
        self.assertEqual(pick(rows("events", stdin=log), "solution"), [1, 1])


class Doubt(Case):
    def assert_unplaced(self, name, log):
        self.assertEqual(paths(log)[name], [UNKNOWN])

    def test_a_prefix_that_the_order_denies(self):
        self.assert_unplaced("pre_problem_wait", client(timer("pre_problem", 50), timer("pre_problem_wait", 2),
                                                        timer("warmup_runs", 9)))

    def test_a_prefix_that_the_time_denies(self):
        self.assert_unplaced("pre_problem_wait", log_of(timer("pre_problem_wait", 60), timer("pre_problem", 50)))

    def test_a_timer_that_fits_in_the_next_or_beside_it(self):
        self.assert_unplaced("probe", client(timer("probe", 2), timer("warmup_runs", 9)))
        self.assertEqual(parents(client(timer("probe", 2), timer("warmup_runs", 1)))["probe"],
                         "python_client_execution")

    def test_a_timer_that_may_hold_the_one_before(self):
        self.assert_unplaced("probe", client(timer("probe", 2, timer("kernel_solving", 1)), timer("warmup_runs", 1)))

    def test_a_timer_with_two_places(self):
        self.assert_unplaced("probe", client(timer("kernel_solving", 1, timer("probe", 1)),
                                             timer("warmup_runs", 1, timer("probe", 1))))

    def test_a_wrapper(self):
        self.assert_unplaced("solution_total", client(timer("solution_total", 1), timer("warmup_runs", 0)))

    def test_a_burst_says_nothing_of_the_python_record_after_it(self):
        self.assert_unplaced("python_extract", b"TIMING:hip_initialization:100\nTIMING:python_extract:20\n"
                             b"TIMING:python_client_execution:101\nTIMING:python_benchmark_problems:200\n")


class RandomTrees(Case):
    def grow(self, chance, above, ancestors):
        """A (name, children) tree; `ancestors` gets each name's."""
        name = f"t{len(ancestors)}"
        ancestors[name] = above
        count = chance.randint(0 if above else 2, 3) if len(above) < 3 else 0
        return name, [self.grow(chance, above + [name], ancestors) for _ in range(count)]

    def stated(self, node, hidden):
        children = [entry for child in node[1] for entry in self.stated(child, hidden)]
        return children if node[0] in hidden else [{"name": node[0], "children": children}]

    def play(self, chance, node):
        own = chance.randint(1, 5) if node[1] else chance.randint(1, 10 ** chance.randint(1, 3))
        return timer(node[0], own, *(self.play(chance, child) for child in node[1]))

    def test_a_place_by_order_is_never_false(self):
        placed = 0
        for seed in range(150):
            chance, ancestors = random.Random(seed), {}
            root = self.grow(chance, [], ancestors)
            hidden = {name for name in list(ancestors)[1:] if chance.random() < 0.4}
            hierarchy = self.write("h.json", {"tree": self.stated(root, hidden)})
            found = paths(log_of(*(self.play(chance, root) for _ in range(4))), "--hierarchy", hierarchy)

            apart = {name for name, path in found.items() if path == [UNKNOWN]}
            placed += len(hidden - apart)
            for name in found.keys() - apart:
                self.assertEqual(found[name], [above for above in ancestors[name] if above not in apart], (seed, name))
        self.assertGreater(placed, 100)


if __name__ == "__main__":
    unittest.main()

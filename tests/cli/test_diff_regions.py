"""What a comparison says besides times: targets, counters, renumbered regions and rival models."""
import random
import unittest

from harness import Case, pick, report, rows, span, text, trace
from regions import DISAGREEING, MODEL_SIDES, invocation, region, simulation


class Comparing(Case):
    def arguments(self, a, b):
        return "-d", self.write("a.json", trace(a)), self.write("b.json", trace(b))

    def rows(self, a, b, *options):
        return rows("diff", *options, *self.arguments(a, b))

    def says(self, a, b, *options):
        return text("-r", "diff", *options, *self.arguments(a, b))


class Targets(Comparing):
    before = [region(1, 7, 1000, counters={"perf::CYCLES": 3000, "static:::flop": 64, "gone": 5})]
    after = [region(1, 7, 100, "CUDA", {"perf::CYCLES": 300, "static:::flop": 64, "new": 6})]

    def test_each_side_has_its_target_and_counters(self):
        [row] = self.rows(self.before, self.after)
        wanted = {"target": ("SEQUENTIAL", "CUDA"), "perf::CYCLES": (3000, 300), "static:::flop": (64, 64),
                  "flop": (64, 64), "gone": (5, None), "new": (None, 6)}
        self.assertEqual({name: (row[f"a_{name}"], row[f"b_{name}"]) for name in wanted}, wanted)

    def test_the_headline_names_the_change(self):
        self.assertIn(" gemm [L1-9] went from SEQUENTIAL to CUDA; per call, CYCLES 3000 to 300 (0.10x).\n",
                      self.says(self.before, self.after))

    def test_the_largest_change_of_target_is_named_and_the_rest_counted(self):
        said = self.says([region(1, 1, 10), region(11, 2, 900)], [region(1, 1, 5, "CUDA"), region(11, 2, 90, "ROCM")])
        self.assertIn("gemm [L11-19] went from SEQUENTIAL to ROCM. 1 more row changed target.", said)

    def test_spelling_and_an_unset_target_are_no_change(self):
        for target in "sequential", "":
            self.assertNotIn("went from", self.says([region(1, 7, 10)], [region(1, 7, 20, target)]))

    def test_the_blamed_rows_counters_are_said_largest_factor_first(self):
        said = self.says([region(1, 7, 10, counters={"x": 10, "y": 10, "z": 100, "held": 9})],
                         [region(1, 7, 20, counters={"x": 20, "y": 50, "z": 101, "held": 0})])
        self.assertIn(" Per call of gemm [L1-9]: y 10 to 50 (5.00x), x 10 to 20 (2.00x).\n", said)

    def test_counters_are_means_and_targets_may_be_mixed(self):
        a = [invocation(0, 5, "CUDA", {"n": 10}), invocation(10, 5, "ROCM", {"n": 30})]
        b = [invocation(0, 5, "ROCM", {"n": 1}), invocation(10, 5, "ROCM", {"n": 7})]
        columns = "a_target", "b_target", "a_n", "b_n"
        self.assertEqual(pick(self.rows(a, b), *columns), [("(mixed)", "ROCM", 20, 4)])
        self.assertEqual(pick(self.rows(a, b, "--skip-first", 1), *columns), [("ROCM", "ROCM", 30, 7)])

    def test_a_counter_does_not_replace_a_column(self):
        events = [region(1, 7, 10, counters={"calls": 3})]
        self.assertEqual(pick(self.rows(events, events), "a_calls", "b_calls"), [(10, 10)])

    def test_other_families_have_no_such_columns(self):
        self.assertNotIn("a_target", self.rows([span("f")], [span("f")])[0])


class Renumbering(Comparing):
    def pairs(self, a, b):
        """Regions are given by their first line and element id."""
        found = self.rows(*([region(line, element, 10) for line, element in side] for side in (a, b)))
        return set(pick(found, "a_element", "b_element"))

    def test_a_moved_id_matches_and_is_said(self):
        sides = [region(1, 7, 1000)], [region(1, 31, 100)]
        self.assertEqual(pick(self.rows(*sides), "status", "delta_ns"), [("faster", -9000000)])
        self.assertIn("gemm [L1-9] is matched by name: its element went from 7 to 31.", self.says(*sides))

    def test_ids_that_shift_onto_their_neighbours(self):
        self.assertEqual(self.pairs([(1, 7), (11, 8)], [(1, 8), (11, 9)]), {(7, 8), (8, 9)})

    def test_lines_that_shift_onto_their_neighbours(self):
        self.assertEqual(self.pairs([(1, 7), (11, 8)], [(11, 7), (21, 8)]), {(7, 7), (8, 8)})

    def test_a_new_region_that_takes_an_old_id(self):
        self.assertEqual(self.pairs([(1, 7), (11, 8)], [(1, 8), (11, 9), (21, 7)]), {(7, 8), (8, 9), (None, 7)})

    def test_namesakes_pair_in_order_if_they_are_as_many(self):
        self.assertEqual(self.pairs([(1, 9), (1, 12)], [(1, 100), (1, 20)]), {(9, 20), (12, 100)})
        self.assertEqual(self.pairs([(1, 9), (1, 12)], [(1, 20)]), {(9, None), (12, None), (None, 20)})

    def assert_pairs_both_ways(self, a, b, expected):
        self.assertEqual(self.pairs(a, b), expected)
        self.assertEqual(self.pairs(b, a), {pair[::-1] for pair in expected})

    def test_a_namesake_that_kept_its_id_matches_first(self):
        self.assert_pairs_both_ways([(1, 12), (1, 19)], [(1, 40), (1, 19)], {(12, 40), (19, 19)})
        self.assert_pairs_both_ways([(1, 1), (1, 2), (1, 3)], [(1, 2), (1, 8), (1, 9)], {(1, 8), (2, 2), (3, 9)})

    def test_namesakes_that_all_shifted_keep_their_order(self):
        self.assert_pairs_both_ways([(1, 1), (1, 2)], [(1, 2), (1, 3)], {(1, 2), (2, 3)})

    def test_lines_decide_where_every_range_survives(self):
        a = [(1, 1), (1, 2), (21, 3), (31, 4)]
        self.assert_pairs_both_ways(a, [(1, 1), (1, 2), (1, 3), (21, 4), (31, 5)],
                                    {(1, 1), (2, 2), (None, 3), (3, 4), (4, 5)})
        self.assert_pairs_both_ways(a, [(1, 1), (21, 2), (31, 3), (41, 4)],
                                    {(1, 1), (2, None), (3, 2), (4, 3), (None, 4)})

    def test_an_id_does_not_draw_a_region_from_lines_that_are_still_there(self):
        self.assert_pairs_both_ways([(1, 1), (11, 2)], [(1, 1), (1, 2), (11, 3), (11, 4)],
                                    {(1, 1), (2, None), (None, 2), (None, 3), (None, 4)})

    def test_nothing_is_guessed_where_both_moved_or_the_sdfg_differs(self):
        self.assertEqual(self.pairs([(1, 7)], [(2, 8)]), {(7, None), (None, 8)})
        self.assertEqual(len(self.rows([region(1, 7, 10)], [region(1, 8, 10, sdfg="s1")])), 2)

    def test_any_permutation_of_ids_keeps_every_row(self):
        dice = random.Random(1)
        a, b = ([region(10 * n, element, n + 1) for n, element in enumerate(dice.sample(range(60), 50))] for _ in "ab")
        self.assertEqual(pick(self.rows(a, b), "delta_ns"), [0] * 50)

    def test_grouping_by_element_alone_takes_ids_as_they_are(self):
        self.assertEqual(len(self.rows([region(1, 7, 10)], [region(1, 8, 10)], "-g", "=element")), 2)


class Models(Case):
    def test_the_ops_that_disagree_are_named_in_both_directions(self):
        said = text("-r", "diff", *MODEL_SIDES, self.input(trace(DISAGREEING))).splitlines()
        self.assertRegex(said[0], r"^B is 550 us faster .* mm \(-600 us\)\. analytic and empirical differ by 5% or "
                                  r"more in 2 of 3 rows; norm goes the other way \(\+50\.0 us\)\.$")
        self.assertNotIn("model", said[1])

    def test_dtype_is_that_of_the_first_tensor(self):
        meta = "tensor(..., device='meta', size=(8, 4)%s)"
        half, byte = meta % ", dtype=torch.bfloat16", meta % ",\n       dtype=torch.float8_e4m3fn"
        cases = [(f"({half}, {byte})", "", "bfloat16"), (f"([{byte}, {half}], -1)", "", "float8_e4m3fn"),
                 (f"({meta % ''}, {half}) kwargs: {{'dtype': torch.int8}}", half, "float32"),
                 ("([8, 4],)", half, "bfloat16"), ("(tensor([1, 2, ..., 9]),)", "", "int64"),
                 ("(tensor(1.),)", "", "float32"), ("(tensor([True]),)", "", "bool"),
                 ("(tensor([1], requires_grad=True),)", "", "int64"), ("(3,)", "None", None), ("(tensor(", "", None)]
        source = trace(simulation(*[(f"op{n}", (1, 1), {"Inputs": inputs, "Output": output})
                                    for n, (inputs, output, _) in enumerate(cases)]))

        self.assertEqual(pick(rows("events", "-f", "model=analytic", stdin=source), "dtype"),
                         [dtype for _, _, dtype in cases])
        self.assertEqual(pick(rows("averages", "-f", "dtype=bfloat16", "-g", "=dtype", stdin=source), "dtype", "calls"),
                         [("bfloat16", 2)])

    def test_a_repeated_key_does_not_shift_the_averages(self):
        for keys in "name,name", "source,source,stream,stream", "model,bound,bound", "args.a,args.a":
            found = report("averages", "-g", keys, stdin=trace(DISAGREEING))["rows"][0]
            self.assertEqual((found["name"], found["calls"], found["analytic_total_ns"]), ("mm", 1, 1000000), keys)


if __name__ == "__main__":
    unittest.main()

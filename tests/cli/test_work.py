"""Device work by operator, shapes, type and class, and the calls that are slow for their kind."""
import unittest

from harness import Case, host, launched, pick, report, rows, text, trace
from operators import MANGLED, model, operator, two_vendors


class ByOperator(Case):
    def setUp(self):
        super().setUp()
        self.path = self.input(trace(model()))

    def work(self, *arguments):
        return [tuple(row.values())[:-6] + (row["calls"], row["events"], row["device_ns"] // 1000)
                for row in rows("work", *arguments, self.path)]

    def test_the_innermost_operator_owns_the_work(self):
        self.assertEqual(self.work(), [("aten::mm", 2, 3, 45), ("aten::relu", 1, 1, 7),
                                       ("(no operator: cudaLaunchKernel)", 1, 1, 3), ("(unattributed)", 1, 1, 2)])
        self.assertEqual(report("work", self.path)["totals"], {"events": 6, "device_ns": 57000})
        self.assertIn("2.00 us is unattributed: its launches were not recorded.", text("-r", "work", self.path))

    def test_a_grouping_splits_or_replaces_the_operator(self):
        self.assertEqual(self.work("-g", "op_shapes")[:2], [("aten::mm", "[[8, 4], [4, 2]]", 1, 2, 35),
                                                            ("aten::mm", "[[8, 2], [2, 2]]", 1, 1, 10)])
        self.assertEqual(self.work("-g", "=class"), [("Linear", 2, 3, 45), (None, 3, 3, 12)])
        self.assertEqual(self.work("-g", "=kernel_type"), [("gemm", 2, 3, 45), ("elementwise", 1, 1, 7),
                                                           ("other", 2, 2, 5)])

    def test_the_keys_filter(self):
        self.assertEqual(self.work("-f", "op=aten::mm op_shapes=[[8,2],[2,2]]"), [("aten::mm", 1, 1, 10)])
        self.assertEqual(self.work("-f", "kernel_type=elementwise"), [("aten::relu", 1, 1, 7)])
        self.assertEqual(pick(rows("ops", "-f", "class=Linear target=gpu", self.path), "calls"), [2, 1])

    def test_a_filter_of_host_calls_gives_the_work_below_them(self):
        self.assertEqual(self.work("-f", "aten::linear"), [("aten::mm", 1, 2, 35)])
        self.assertIn("launched under the calls that do", text("-r", "work", "-f", "aten::linear", self.path))
        self.assertEqual(self.work("-f", "aten::linear", "--range", "1110us..1150us"), [("aten::mm", 1, 1, 20)])

    def test_work_that_a_filter_leaves_out_stays_out(self):
        self.assertEqual(self.work("-f", "!sgemm")[:2], [("aten::relu", 1, 1, 7), ("aten::mm", 1, 1, 5)])

    def test_skip_first_drops_the_first_kernels_of_each_group(self):
        self.assertEqual(self.work("--skip-first", "1"), [("aten::mm", 2, 2, 15)])

    def test_reports_keep_the_recorded_name(self):
        self.assertIn(MANGLED, pick(rows("work", "-g", "=name", self.path), "name"))
        self.assertIn(MANGLED, text("-r", "work", "-g", "=name", self.path))

    def test_host_operators_come_by_their_own_time_without_frames(self):
        self.assertEqual(pick(rows("operators", self.path), "name", "self_ns"),
                         [("aten::mm", 37000), ("aten::relu", 19000), ("aten::linear", 3000)])


class KernelTypes(Case):
    def test_the_first_rule_that_matches_decides(self):
        types = {"triton_poi_fused_all_reduce": "elementwise", "triton_red_gemm": "reduce", "ncclKernel": "comm",
                 "fmha_gemm": "attention", "layer_NORM": "norm", "bn_bw_1C11": "norm", "normal_kernel": "other",
                 "convert_dtype": "other", "implicit_convolve_sgemm": "conv", "xmma_wgrad": "conv", "Cijk_Ailk": "gemm",
                 "CatArrayBatchedCopy": "copy", "cunn_SoftMaxForward": "reduce", "multi_tensor_apply": "elementwise"}
        events = [event for at, name in enumerate(types) for event in launched(name, 2 * at, 100 + 2 * at, 1)]
        events += launched("Memset (Device)", 50, 200, 1, cat="gpu_memset")

        found = dict(pick(rows("work", "-g", "=name,kernel_type", self.input(trace(events))), "name", "kernel_type"))
        self.assertEqual(found, {**types, "Memset (Device)": "copy"})


class SlowCalls(Case):
    def test_a_call_is_slow_only_beside_those_of_its_shapes(self):
        events = [host("ProfilerStep#1", 0, 400, "user_annotation"), host("aten::linear", 0, 22)]
        for at, (size, length) in enumerate([(2, 25), (2, 25), (2, 75), (9, 90), (9, 95), (9, 90)]):
            events += operator("aten::mm", 1 + at * 30, [[size]], ("sgemm", length))
        calls = rows("calls", self.input(trace(events)))

        self.assertEqual(pick(calls[:4], "dur_ns", "usual_ns", "slow"),
                         [(95000, 90000, False), (90000, 90000, False), (90000, 90000, False), (75000, 25000, True)])
        self.assertEqual({row["name"] for row in calls}, {"sgemm", "aten::mm"})

    def test_work_of_unknown_origin_is_never_marked(self):
        events = [launched("k", at, at * 100, length)[1] for at, length in enumerate([1, 1, 1, 50])]
        self.assertEqual(pick(rows("calls", self.input(trace(events))), "usual_ns", "slow"), [(None, False)] * 4)


class TwoVendors(Case):
    def test_a_vendors_operator_is_matched_by_the_public_one(self):
        sides = [self.write(f"{side}.json", content) for side, content in enumerate(two_vendors())]
        arguments = ["-d", "--per-step", "-f", "target=gpu", "-g", "=op,op_shapes", *sides]

        self.assertEqual(pick(rows("diff", *arguments), "op", "op_shapes", "a_ns", "b_ns"),
                         [("aten::convolution", "[[1, 3]]", 10000, 15000)])
        self.assertIn("is in aten::convolution [[1, 3]] (+5.00 us)", text(*arguments))

    def test_a_row_of_nested_calls_counts_their_device_time_once(self):
        sides = [self.write(f"{side}.json", content) for side, content in enumerate(two_vendors())]
        host_row = next(row for row in rows("diff", "-g", "=op", *sides) if row["target"] == "cpu")
        self.assertEqual((host_row["a_device_ns"], host_row["b_device_ns"]), (20000, 45000))


if __name__ == "__main__":
    unittest.main()

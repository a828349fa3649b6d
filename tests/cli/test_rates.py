"""The reports rates and messages, on traces small enough to work out by hand."""
import unittest

from harness import Case, host, launched, pick, report, rows, text, trace

H100 = "NVIDIA H100 80GB HBM3"
BF16 = "c10::BFloat16"
SQUARE = [[1000, 1000], [1000, 1000]]


def call(name, dims, values=None, dtype=BF16, at=0, time=10, kernel="gemm", stream=7):
    """An operator with one kernel. `values` are its concrete inputs, by place."""
    arguments = {"Input Dims": dims, "Input type": [dtype] * len(dims)} if dims else {}
    if values:
        arguments["Concrete Inputs"] = [str(values.get(place, "")) for place in range(max(values) + 1)]
    return [host(f"aten::{name}", at, 10, **arguments), *launched(kernel, at + 5, at + 20, time, stream=stream)]


def collective(name, at, sent=1000, received=1000, ranks=4, dtype="Float"):
    events = launched("ncclDevKernel", at, at + 5, 2)
    events[1]["args"].update({"Collective name": name, "In msg nelems": sent, "Out msg nelems": received,
                              "Group size": ranks, "dtype": dtype})
    return events


class RatesCase(Case):
    def file(self, events, device=H100, name="t.json"):
        return self.write(name, trace(events, deviceProperties=[{"id": 0, "name": device}]))

    def row(self, events, *arguments, device=H100):
        (row,) = rows("rates", *arguments, self.file(events, device))
        return row

    def cost(self, *arguments, **options):
        row = self.row(call(*arguments, **options))
        return row["flop"], row["bytes"]


class Formulas(RatesCase):
    def test_products(self):
        self.assertEqual(self.cost("mm", [[2, 3], [3, 5]]), (60, 2 * (6 + 15 + 10)))
        self.assertEqual(self.cost("bmm", [[7, 2, 3], [7, 3, 5]], dtype="double"), (420, 8 * 7 * 31))
        self.assertEqual(self.cost("addmm", [[5], [2, 3], [3, 5], [], []]), (70, 2 * 36))
        self.assertEqual(self.cost("baddbmm", [[7, 1, 5], [7, 2, 3], [7, 3, 5]]), (490, 2 * 7 * 36))

    def test_a_scaled_product_has_a_result_of_another_type(self):
        for values, size in (None, 2), ({6: 15}, 2), ({6: 6}, 4), ({6: 24}, 1):
            self.assertEqual(self.cost("_scaled_mm", [[2, 3], [3, 5]], values, "c10::Float8_e4m3fn"),
                             (60, 21 + 10 * size))

    def test_convolutions(self):
        values = {3: [2, 1], 4: [1], 5: [1, 2], 6: False, 7: [0, 0], 8: 2}
        y = 2 * 6 * 5 * 8
        self.assertEqual(self.cost("convolution", [[2, 4, 9, 10], [6, 2, 3, 3]], values),
                         (2 * y * 18, 2 * (720 + 108 + y)))

        values = {3: [2], 4: [1], 5: [1], 6: True, 7: [1], 8: 2}
        self.assertEqual(self.cost("convolution", [[2, 4, 5], [4, 3, 3]], values),
                         (2 * 40 * 9, 2 * (40 + 36 + 2 * 6 * 10)))

    def test_a_backward_convolution_counts_its_gradients(self):
        dims = [[2, 6, 3], [2, 4, 5], [6, 4, 3]]
        for mask, count in ([True, True, False], 2), ([False, True, True], 1):
            self.assertEqual(self.cost("convolution_backward", dims, {7: False, 10: mask}),
                             (count * 2 * 36 * 12, count * 2 * 148))

        transposed = [[2, 4, 5], [2, 6, 3], [6, 4, 3]]
        self.assertEqual(self.cost("convolution_backward", transposed, {7: True, 10: [True, False, False]}), (864, 296))
        self.assertEqual(self.cost("convolution_backward", dims), (None, None))

        old = call("cudnn_convolution_backward", [dims[1], dims[0], dims[2]])
        old.append(host("aten::cudnn_convolution_backward_weight", 1, 8))
        self.assertEqual(self.row(old)["flop"], 864)

    def test_attention(self):
        q, k, v, o = [2, 4, 8, 16], [2, 2, 8, 16], [2, 2, 8, 32], 2 * 4 * 8 * 32
        pairs, operands = 2 * 4 * 8 * 8, 1024 + 512 + 1024
        for kind, forward, backward in ("flash", 4, 11), ("efficient", 6, 11), ("cudnn", 6, 14):
            name = f"_scaled_dot_product_{kind}_attention"
            for causal, factor in (False, 2), (True, 1):
                self.assertEqual(self.cost(name, [q, k, v], {forward: causal}),
                                 (factor * pairs * 48, 2 * (operands + o)))
                self.assertEqual(self.cost(name + "_backward", [q, q, k, v], {backward: causal}),
                                 (factor * pairs * 112, 2 * (2 * operands + o)))
            self.assertIsNone(self.cost(name, [q, k, v])[0])
            self.assertIsNone(self.cost(name, [[2, 4, 1, 16], k, v], {forward: True})[0])

    def test_what_fits_no_formula_is_unknown(self):
        for dims in (None, [[2, 3]], [[2, 3], [4, 5]], [[-2, 3], [3, 5]], [["a", 3], [3, 5]], [[1e300, 3], [3, 5]],
                     [[2 ** 63, 2 ** 63]] * 2, [[[2, 3]], [3, 5]], [[1] * 9] * 2, [7, 8]):
            self.assertEqual(self.cost("mm", dims), (None, None), dims)

        values = {3: [0], 4: [0], 5: [1], 6: False}
        self.assertEqual(self.cost("convolution", [[2, 4, 5], [4, 4, 3]], values), (None, None))
        self.assertEqual(self.cost("mm", SQUARE, dtype="c10::complex<float>"), (None, None))
        self.assertEqual(self.cost("mm", SQUARE, dtype="novel"), (2e9, None))
        self.assertIn("record_shapes=True", text("-r", "rates", self.file(call("mm", None))))

    def test_the_outermost_counts_with_all_its_work(self):
        events = call("mm", SQUARE) + launched("Memset", 2, 15, 3, cat="gpu_memset")
        events += [host("aten::mm", 1, 8, **events[0]["args"]), host("aten::linear", -1, 12)]
        self.assertEqual(pick([self.row(events)], "calls", "device_ns", "flop"), [(1, 13000, 2e9)])

    def test_a_call_without_device_work_does_not_raise_the_rate(self):
        events = call("mm", SQUARE) + call("mm", SQUARE, at=100)[:1]
        self.assertEqual(self.row(events)["flop_per_s"], 2e14)
        self.assertIn("1 call left out", text("-r", "rates", self.file(events)))


class Peaks(RatesCase):
    def assert_share(self, row, share, bound):
        self.assertAlmostEqual(row["pct_peak"], share, 1)
        self.assertEqual(row["bound"], bound)

    def test_the_share_is_of_the_peak_that_bounds(self):
        self.assert_share(self.row(call("mm", SQUARE)), 100 * 200 / 989, "compute")
        self.assert_share(self.row(call("mm", [[1, 1000], [1000, 1000]], time=1)), 100 * 2004 / 3350, "memory")

    def test_a_variant_is_not_guessed(self):
        for device in "NVIDIA A100-PG509-200", "NVIDIA H100 PCIe", "AMD Radeon Graphics", "", None:
            self.assert_share(self.row(call("mm", SQUARE), device=device), None, None)
            self.assertIn("--peak-tflops", text("-r", "rates", self.file(call("mm", SQUARE), device)))

    def test_stated_peaks(self):
        events = call("mm", SQUARE)
        self.assert_share(self.row(events, "--peak-tflops", 400), 50, "compute")
        self.assert_share(self.row(events, "--peak-tflops", 400, device=""), 50, None)
        self.assert_share(self.row(events, "--peak-tflops", 400, "--peak-gbps", 800, device=""), 75, "memory")

    def test_float_goes_by_its_kernel(self):
        for kernel, share in ("xmma_gemm_tf32f32", 2000 / 494.5), ("ampere_sgemm_nn", 2000 / 67), ("gemm", None):
            row = self.row(call("mm", SQUARE, dtype="float", kernel=kernel, time=100))
            self.assert_share(row, share, "compute")

    def test_no_share_is_above_all(self):
        events = call("mm", SQUARE, time=1)
        self.assertEqual(pick([self.row(events)], "flop_per_s", "pct_peak", "pct_flop"), [(2e15, None, None)])
        self.assertIn("1 row above a peak", text("-r", "rates", self.file(events)))

    def test_each_file_has_its_own_devices_before_or_after_its_events(self):
        devices = [{"id": 1, "name": H100}, {"id": 0, "name": "NVIDIA B200"}]
        late = self.write("b.json", {"traceEvents": call("mm", SQUARE), "deviceProperties": devices})
        found = rows("rates", "--merge", "-g", "rank", self.file(call("mm", SQUARE), name="a.json"), late)
        self.assertEqual([(row["rank"], round(row["pct_flop"], 1)) for row in found], [(0, 20.2), (1, 8.9)])


class Choosing(RatesCase):
    def setUp(self):
        super().setUp()
        self.path = self.file(call("mm", SQUARE) + call("mm", [[2, 3], [3, 5]], at=100, time=5, stream=8)
                              + call("bmm", [[1, 2, 3], [1, 3, 5]], dtype="float", at=200, time=2, kernel="small"))

    def test_filters_choose_operators_or_their_work(self):
        for words, times in [("dtype=float", [2000]), ("name!=aten::mm", [2000]), ("stream=8", [5000]),
                             ("stream!=8", [10000, 2000]), ("small", [2000]), ("target=gpu", [10000, 5000, 2000])]:
            self.assertEqual(pick(rows("rates", "-f", words, self.path), "device_ns"), times, words)

    def test_a_range_takes_calls_whole(self):
        self.assertEqual(pick(rows("rates", "--range", "25us..110us", self.path), "device_ns", "flop"), [(10000, 2e9)])

    def test_groups(self):
        found = report("rates", "-g", "=name", self.path)
        self.assertEqual(pick(found["rows"], "op", "shapes", "calls")[0], ("aten::mm", None, 2))
        self.assertEqual(found["totals"]["flop"], 2e9 + 120)
        self.assertEqual(pick(rows("rates", "-g", "=stream", self.path), "stream", "calls"), [(7, 2), (8, 1)])


class Messages(RatesCase):
    def test_bus_bandwidth(self):
        factors = {"allreduce": 1.5, "_allgather_base": 0.75, "reduce_scatter_tensor_coalesced": 0.75,
                   "all_to_allv": 0.75, "broadcast": 1, "reduce": 1, "send": 1}
        events = [event for at, name in enumerate([*factors, "novel"]) for event in collective(name, 10 * at, 250)]
        found = rows("messages", self.file(events))
        self.assertEqual(set(pick(found, "bytes_per_call", "bytes_per_s", "ranks")), {(4000, 2e9, 4)})
        self.assertEqual(dict(pick(found, "collective", "bus_bytes_per_s")),
                         {"novel": None, **{name: 2e9 * factor for name, factor in factors.items()}})

    def test_what_is_not_recorded_is_unknown(self):
        events = launched("ncclKernel", 0, 5, 3) + collective("allreduce", 10, sent=-1, ranks="many")
        path = self.file(events)
        self.assertEqual(pick(rows("messages", path), "collective", "ranks", "bytes_per_call", "bus_bytes_per_s"),
                         [(None, None, None, None), ("allreduce", None, None, None)])
        self.assertIn("include waiting", text("-r", "messages", path))


if __name__ == "__main__":
    unittest.main()

"""Rates and steps where a trace is not the plain kind: nested dispatch, older layouts, saved merges, many cores."""
import unittest

from harness import Case, host, overview, pick, rows, text
from test_rates import BF16, H100, SQUARE, RatesCase, call
from test_steps import replay


def around(events, name, dims, dtype=BF16):
    """The operator that the program called, around those that it dispatched to."""
    return [host(f"aten::{name}", -5, 100, **{"Input Dims": dims, "Input type": [dtype] * len(dims)}), *events]


class Dispatch(RatesCase):
    def rated(self, events):
        return pick(rows("rates", self.file(events)), "op", "dtype", "flop", "device_ns")

    def test_autocast_is_rated_in_the_type_that_ran_and_without_its_casts(self):
        events = around(call("copy_", SQUARE, time=3) + call("mm", SQUARE, at=30), "mm", SQUARE, "float")
        self.assertEqual(self.rated(events), [("aten::mm", BF16, 2e9, 10000)])

    def test_a_sharded_tensor_is_rated_by_its_shard(self):
        events = around(call("mm", [[1000, 1000], [1000, 125]]), "mm", SQUARE)
        self.assertEqual(self.rated(events), [("aten::mm", BF16, 2.5e8, 10000)])

    def test_a_quantised_tensor_is_rated_by_its_scaled_product(self):
        events = around(call("_scaled_mm", SQUARE, dtype="c10::Float8_e4m3fn"), "mm", SQUARE)
        self.assertEqual(self.rated(events), [("aten::_scaled_mm", "c10::Float8_e4m3fn", 2e9, 10000)])

    def test_otherwise_the_outermost_counts(self):
        events = around(call("mm", SQUARE), "addmm", [[1000], *SQUARE])
        self.assertEqual(self.rated(events), [("aten::addmm", BF16, 2.001e9, 10000)])


class Layouts(RatesCase):
    def test_an_early_scaled_product_has_its_type_in_another_place(self):
        self.assertEqual(self.cost("_scaled_mm", [[2, 3], [3, 5]], {3: 6, 7: False}, "c10::Float8_e4m3fn"), (60, 61))

    def test_a_product_with_a_fused_activation(self):
        self.assertEqual(self.cost("_addmm_activation", [[5], [2, 3], [3, 5], [], [], []]), (70, 2 * 36))


class Calls(RatesCase):
    def test_a_graph_is_one_call_only_in_its_own_row(self):
        path = self.file(replay(1, ["gemm", "gemm", "gemm"]))
        for keys, expected in ("=op", (1, 30000)), ("=name", (3, 10000)), ("=kernel_type", (3, 10000)):
            self.assertEqual(pick(rows("work", "-g", keys, path), "calls", "avg_ns"), [expected], keys)

    def test_an_empty_choice_is_not_blamed_on_the_trace(self):
        path = self.file(call("mm", SQUARE) + call("relu", SQUARE, at=100))
        self.assertIn("is in what is chosen", text("-r", "rates", "-f", "relu", path))


class SavedMerge(RatesCase):
    def test_every_file_keeps_its_device(self):
        devices = [H100, "NVIDIA B200", "", "NVIDIA B200"]
        files = [self.file(call("mm", SQUARE), device, f"{n}.json") for n, device in enumerate(devices)]
        saved = self.write("saved.json", "")
        text("--merge", "--save", saved, *files)

        shares = [row["pct_flop"] and round(row["pct_flop"], 1) for row in rows("rates", "-g", "rank", saved)]
        self.assertEqual(shares, [20.2, 8.9, None, 8.9])


HEADER = ("ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000\n"
          "PCIe slot, core_x, core_y, RISC processor type, timer_id, time[cycles since reset], data, run host ID,"
          "  zone name, type, source line, source file, meta data\n")


def zone(x, risc, name, start, end):
    return [(time, f"0,{x},1,{risc},{len(name)},{time},0,1,{name},{kind},1,k.cpp,\n")
            for time, kind in ((start, "ZONE_START"), (end, "ZONE_END"))]


class Cores(Case):
    def log(self, length=100):
        """Two cores loop three times, 10 ns apart, and the second takes twice as long. A third does not loop."""
        events = zone(3, "NCRISC", "READ", 1020, 1030)
        for x in 1, 2:
            events += zone(x, "BRISC", "BRISC-FW", 900, 5000) + zone(x, "BRISC", "BRISC-KERNEL", 950, 4900)
            for start in range(1000 + 10 * x, 4000, 1000):
                events += zone(x, "BRISC", "TURN", start, start + x * length)
                events += zone(x, "NCRISC", "READ", start + 5, start + 25)
        return self.write(f"{length}.csv", HEADER + "".join(line for _, line in sorted(events)))

    def test_each_core_has_its_own_steps(self):
        self.assertEqual(pick(rows("steps", "--step", "TURN", self.log()), "step", "period_ns"),
                         [(1, 100), (2, 100), (3, 100), (1, 200), (2, 200), (3, 200)])
        self.assertIn("A step takes 150 ns on average: from 100 ns to 200 ns over 6 steps, counting those of every "
                      "core.",
                      overview("--step", "TURN", self.log()))

    def test_a_processor_follows_its_own_core(self):
        found = rows("ops", "--step", "TURN", "-f", "step=1", self.log())
        self.assertEqual(pick(found, "name", "calls"), [("TURN", 2), ("READ", 2)])

    def test_a_comparison_judges_the_steps_and_not_the_launches(self):
        self.assertIn("B is 150 ns slower per step",
                      text("-d", "--per-step", "--step", "TURN", self.log(), self.log(200)))


if __name__ == "__main__":
    unittest.main()

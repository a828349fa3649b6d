"""The verdict and the tables of device work say what their figures are of, and agree with each other."""
import unittest

from replaying import Case, rows, screen, trace
from harness import fixture, host, launched, pick
from test_memory import memory
from test_rates import H100, SQUARE, call, collective

NCCL = "ncclDevKernel_AllReduce"


def step(number, start, duration):
    return host(f"ProfilerStep#{number}", start, duration, "user_annotation")


def leftover(start, duration):
    return launched("earlier", 99999, start, duration)[1]


class Words(Case):
    def file(self, events):
        return self.write("t.json", trace(events, deviceProperties=[{"id": 0, "name": H100}]))

    def show(self, keys, events):
        return " ".join(screen(keys, self.file(events), size="130x50").split())


class Verdict(Words):
    def test_it_names_what_limits_the_run_next(self):
        # The collective ends at 1000, and the kernel beside it at 600.
        events = [*launched(NCCL, 0, 1, 999, stream=9), *launched("gemm", 2, 3, 597)]
        shown = self.show("", events)
        self.assertIn("would take 600 us (predicted), as compute that ran alongside then limits it.", shown)
        self.assertRegex(shown, r"next limit .* 999 us 400 us compute")

    def test_a_host_that_was_only_ahead_limits_a_long_run(self):
        def job(host_time):
            """The device begins late, and then a step is 900 us of communication and 100 of compute."""
            events = [leftover(0, 2000)]
            for number in range(3):
                start = host_time * number
                events += [step(number, start, host_time), *launched(NCCL, start + 1, 2000 + 1000 * number, 900),
                           *launched("gemm", start + 3, 2900 + 1000 * number, 100)]
            return self.show("", events)

        self.assertRegex(job(600), r"take 100 us \(predicted\)\. .* sooner: it spends 600 us on one")
        self.assertNotIn("sooner", job(50))

    def test_a_full_saving_has_no_successor(self):
        self.assertNotRegex(self.show("", launched(NCCL, 0, 1, 999)), "then limits|next limit")

    def test_enter_opens_the_same_steps(self):
        events = [leftover(0, 500)]
        for number, start in enumerate((500, 600, 700)):
            events += [step(number, 10 * number, 10), *launched("gemm", 10 * number + 1, start, 100)]

        self.assertIn("100% of a mean step's 100 us critical path", self.show("", events))
        self.assertIn("takes 200 us over 2 steps, 100 us each: compute 100.0%", self.show("Enter", events))
        self.assertIn("takes 800 us over the whole recording", self.show("6 V V", events))

    def test_earlier_work_is_not_worth_fixing(self):
        events = [host("op", 0, 5), *launched("gemm", 1, 800, 200), leftover(300, 500)]
        self.assertNotRegex(self.show("", events), r"(earlier|recording\)) on the device")
        self.assertIn("300 us is spent behind work launched before", self.show("Enter", events))

    def test_a_slow_start_is_placed(self):
        shown = self.show("", [host("load", 0, 600), *launched("gemm", 599, 600, 400)])
        self.assertIn("between 0 and 540 us; of the rest of the run the host has 13%.", shown)  # 60 of 460

    def test_a_collective_is_named_by_its_message(self):
        # 4,000 bytes in 2 us, times 2 * 3 / 4.
        self.assertRegex(self.show("", collective("allreduce", 0)), r"Worth fixing.* allreduce, 4\S* ?k?B at 3.00 GB/s")

    def test_a_simulation_is_not_called_compute_bound(self):
        shown = screen("", fixture("tensorcast", "decode_a3.json"), size="130x50")
        self.assertRegex(shown, "Limited by its ops: .* is ops, not transfers; .*bound by memory")

    def test_every_row_of_a_small_run_has_a_saving(self):
        events = [host(f"op{i}", 10 * i, 10) for i in range(30)]
        self.assertEqual([row["saving_ns"] for row in rows("path", "--top", 30, self.file(events))], [10000] * 30)


class Gaps(Words):
    QUEUED = [*launched("a", 0, 1, 9), *launched("b", 20, 1010, 10),
              host("cudaDeviceSynchronize", 30, 990, "cuda_runtime")]

    def test_work_that_was_launched_does_not_wait_for_the_host(self):
        shown = self.show("", self.QUEUED)
        self.assertIn("the host was blocked in cudaDeviceSynchronize.", shown)
        self.assertNotIn("waiting for the host", shown)
        self.assertRegex(self.show("Enter Enter", self.QUEUED), r"\[3 Timeline\].* cudaDeviceSynchronize 990 us")
        self.assertRegex(self.show("5", self.QUEUED), "Of Idle: host, 1.00 ms is unexplained.* unexplained cudaDev")
        self.assertEqual(pick(rows("gaps", self.file(self.QUEUED)), "cause"), ["waiting for the host"])

    def test_a_slow_launch(self):
        launch, work = launched("b", 5, 1010, 10)
        events = [*launched("a", 0, 1, 9), {**launch, "dur": 1000}, work]
        self.assertIn("mostly waiting for the host", self.show("", events))
        self.assertRegex(self.show("5", events), "Of Idle: other, 1.00 ms is the host's.* a slow launch call")

    def test_the_shortest_are_only_counted(self):
        events = [*launched("a", 0, 10, 9.5), *launched("b", 2, 20, 10), *launched("c", 4, 35, 10)]
        self.assertRegex(self.show("5 V", events), r"Not listed: 1 gap under 1 us\..* >5.00 us .* 1/1")
        self.assertEqual(len(rows("gaps", self.file(events))), 2)


class Tables(Words):
    def test_ops_opens_on_kernels_where_they_have_no_operators(self):
        self.assertIn("[Kernels] Operators", self.show("4", launched("gemm", 0, 5, 10)))
        self.assertIn("[Operators] Kernels", self.show("4", call("mm", SQUARE)))

    def test_modules(self):
        events = call("mm", SQUARE)
        self.assertRegex(self.show("4 V V V V", events), r"No modules were recorded[^%]*$")
        events += [host("nn.Module: Linear_0", 49, 20, "python_function"), *call("mm", SQUARE, at=50)]
        self.assertIn("(outside any module) 1", self.show("4 V V V V", events))

    def test_a_collective_without_a_message(self):
        self.assertRegex(self.show("5 V V V V V", launched(NCCL, 0, 5, 10)), r"\[Messages\].* >\(not recorded\)")

    def test_no_layers_make_no_panel(self):
        self.assertNotIn("no layers", self.show("5 V V", [step(1, 0, 100), *call("mm", SQUARE)]))

    def test_an_inner_operator_has_its_share_of_the_peak(self):
        # 2 * 1000^3 FLOP in 10 us are 200 T a second, of 989.
        events = [*call("mm", [[1000, 1000], [1000, 1000]]), host("aten::inner", 4, 4)]
        self.assertRegex(self.show("", events), r"aten::inner 10.0 us 100.0% 20.2%")

    def test_a_few_bytes_on_the_host_are_left_out(self):
        on_host = memory(2, 16, 16, 16)
        on_host["args"].update({"Device Type": 0, "Device Id": -1})
        shown = self.show("", [*call("mm", SQUARE), memory(1, 8, 10 ** 6, 10 ** 6), on_host])
        self.assertRegex(shown, "Peak memory .* GPU 0 1.00 MB")
        self.assertNotIn(" 16 B", shown)


if __name__ == "__main__":
    unittest.main()

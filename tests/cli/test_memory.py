"""The reports memory and alive, on traces small enough to add up."""
import random
import unittest

from harness import Case, host, launched, overview, pick, report, rows, text, trace, warning_counts

CPU, CUDA, HIP = 0, 1, 6


def memory(time, size, level=None, address=None, reserved=None, device=0, kind=CUDA, tid=1, name="[memory]"):
    arguments = {"Device Type": kind, "Device Id": device, "Bytes": size, "Total Allocated": level, "Addr": address,
                 "Total Reserved": reserved}
    return {"ph": "i", "s": "t", "name": name, "ts": time, "pid": 100, "tid": tid,
            "args": {key: value for key, value in arguments.items() if value is not None}}


SPANS = [host("ProfilerStep#1", 0, 100, "user_annotation"), host("ProfilerStep#2", 100, 100, "user_annotation"),
         host("nn.Module: Linear_0", 5, 40, "python_function"), host("aten::linear", 10, 30),
         host("aten::empty", 12, 4), host("aten::relu", 50, 20), host("aten::add", 110, 20),
         *launched("k", 20, 30, 160)]

# 1,000 bytes are there to begin with, of which 100 are freed.
EVENTS = [memory(13, 200, 1200, 16, 2000), memory(20, 50, 1250, 32, 2000), memory(30, -100, 1150, 999, 2000),
          memory(35, -50, 1100, 32, 2000), memory(55, 400, 1500, 32, 3000), memory(80, -400, 1100, 32, 3000),
          memory(115, 30, 1130, 48, 4000), memory(150, -200, 930, 16, 4000)]
PEAK = "peak_bytes", "peak_start_ns", "op", "module"


class Memory(Case):
    def file(self, events, name="t.json", **more):
        return self.write(name, trace(SPANS + events, deviceProperties=[], **more))

    def peaks(self, events, *arguments):
        return pick(rows("memory", self.file(events), *arguments), *PEAK)

    def alive(self, events, *arguments):
        return pick(rows("alive", self.file(events), *arguments), "outer_op", "module", "bytes")


class Peaks(Memory):
    def test_what_one_operator_holds_in_many_modules_is_added_up(self):
        layers = [event for i in range(3) for event in (
            host(f"nn.Module: Layer_{i}", 210 + 10 * i, 8, "python_function"), host("aten::cat", 211 + 10 * i, 5),
            memory(212 + 10 * i, 100, 600 + 100 * i, 16 * (i + 1)))]
        self.assertIn("aten::cat holds most on GPU 0: 300 B in 3 rows, 38% of the peak",
                      text("-r", "alive", self.file(layers)))

    def test_the_peak_and_its_owner(self):
        row, = rows("memory", self.file(EVENTS))
        self.assertEqual(pick([row], "rank", "device", *PEAK), [(0, 0, 1500, 55000, "aten::relu", None)])
        self.assertEqual(pick([row], "reserved_bytes", "reserved_at_peak_bytes", "initial_bytes", "basis"),
                         [(4000, 3000, 1000, "level")])

    def test_the_first_of_equal_peaks_and_both_operators(self):
        found = rows("memory", self.file([memory(13, 5, 9), memory(14, -5, 4), memory(55, 5, 9)]))
        self.assertEqual(pick(found, "op", "outer_op", "module", "times_reached"),
                         [("aten::empty", "aten::linear", "Linear_0", 2)])

    def test_the_order_in_the_file_does_not_matter(self):
        shuffled = random.Random(1).sample(EVENTS, len(EVENTS))
        self.assertEqual(self.peaks(shuffled), self.peaks(EVENTS))
        self.assertEqual(self.alive(shuffled), self.alive(EVENTS))

    def test_another_thread_is_not_blamed(self):
        self.assertEqual(self.peaks([memory(13, 5, 9, tid=2)]), [(9, 13000, None, None)])

    def test_a_release_is_not_blamed(self):
        path = self.file([memory(13, -5, 9)])
        self.assertEqual(pick(rows("memory", path), *PEAK), [(9, 13000, None, None)])
        self.assertIn("held more before its first event: 14 B", text("-r", "memory", path))
        self.assertNotIn("Memory on", text(path))

    def test_devices_and_ranks_are_apart(self):
        first = self.file([memory(13, 7, 7, device=-1, kind=CPU), memory(14, 1, 10, device=10, kind=HIP),
                           memory(55, 1, 2, device=2, kind=HIP)], "a.json", distributedInfo={"rank": 0})
        second = self.file(EVENTS, "b.json", distributedInfo={"rank": 1})
        self.assertEqual(pick(rows("memory", "--merge", first, second), "rank", "device", "peak_bytes", "op"),
                         [(0, 2, 2, "aten::relu"), (0, 10, 10, "aten::empty"), (1, 0, 1500, "aten::relu"),
                          (0, "cpu", 7, "aten::empty")])
        self.assertEqual(pick(rows("memory", "--merge", first, second, "-f", "rank=1"), "peak_bytes"), [1500])
        self.assertIn("Memory on GPU 0 of rank 1 peaks at 1500 B, the most of 3 GPUs, in aten::relu.",
                      " ".join(overview("--merge", first, second)))

    def test_a_running_sum_is_called_growth(self):
        path = self.file([memory(11, -30), memory(13, 100), memory(13, -100), memory(55, 90)])
        self.assertEqual(pick(rows("memory", path), "peak_bytes", "basis", "reserved_bytes"), [(70, "growth", None)])
        self.assertIn("Growth", text("-r", "memory", path))
        self.assertIn("grows by up to 70 B", text(path))
        self.assertEqual(rows("alive", path), [])
        self.assertIn("No addresses", text("-r", "alive", path))

    def test_without_events_there_is_a_hint(self):
        for name in "memory", "alive":
            self.assertEqual(rows(name, self.file([])), [])
            self.assertIn("profile_memory=True", text("-r", name, self.file([])))

    def test_absurd_numbers_are_counted(self):
        events = [memory(11, 1e300, 5), memory(12, "many", -4), memory(13, 1, 6, "x", 1e300), memory(1e300, 9, 99)]
        parsed = report("memory", self.file(events))
        self.assertEqual(pick(parsed["rows"], "peak_bytes"), [6])
        self.assertEqual(warning_counts(parsed), {"bad_value": 4, "bad_time": 1})

    def test_sums_do_not_overflow(self):
        found = rows("memory", self.file([memory(n, 2 ** 60, address=n + 1) for n in range(16)]))
        self.assertEqual(pick(found, "peak_bytes"), [2 ** 64])

    def test_a_failed_request_is_told_and_not_added(self):
        path = self.file(EVENTS + [memory(60, 9000, 1500, name="[OutOfMemory]")])
        self.assertEqual(pick(rows("memory", path), "peak_bytes", "failures", "times_reached"), [(1500, 1, 1)])
        self.assertIn("GPU 0 ran out of memory at 60.0 us in aten::relu, asking for 9000 B with 1500 B allocated.",
                      " ".join(overview(path)))

    def test_a_failure_alone_has_no_peak(self):
        self.assertEqual(self.peaks([memory(60, 9000, name="[OutOfMemory]")]), [(None, None, None, None)])


class Narrowed(Memory):
    def test_a_range(self):
        self.assertEqual(self.peaks(EVENTS, "--range", "0..50us"), [(1250, 20000, "aten::linear", "Linear_0")])

    def test_a_range_inherits_its_first_level(self):
        self.assertEqual(self.peaks(EVENTS, "--range", "60us..90us"), [(1500, 60000, None, None)])
        self.assertEqual(self.peaks(EVENTS, "--range", "1us..2us"), [(1000, 1000, None, None)])

    def test_a_filter_chooses_moments(self):
        self.assertEqual(self.peaks(EVENTS, "-f", "step=2"), [(1130, 115000, "aten::add", None)])
        self.assertEqual(self.peaks(EVENTS, "-f", "aten::linear"), [(1250, 20000, "aten::linear", "Linear_0")])

    def test_a_filter_on_device_work_chooses_devices(self):
        events = EVENTS + [memory(13, 1, 1, device=1)]
        self.assertEqual(self.peaks(events, "-f", "device=0"), self.peaks(EVENTS))
        self.assertIn("otherwise ignored", text("-r", "memory", self.file(events), "-f", "device=0"))

    def test_saving_keeps_both_reports(self):
        saved = self.folder / "saved.json"
        for events in EVENTS, [memory(13, 100), memory(13, -100), memory(55, 90)]:
            files = self.file(events, "a.json"), self.file(EVENTS[:3], "b.json")
            text("--merge", *files, "--save", saved)
            for name in "memory", "alive":
                self.assertEqual(rows(name, saved), rows(name, "--merge", *files))

    def test_saving_under_a_filter_keeps_no_partial_sum(self):
        saved = self.folder / "saved.json"
        text(self.file([memory(13, 100), memory(14, -100, tid=2), memory(55, 90)]), "-f", "aten", "--save", saved)
        self.assertEqual(rows("memory", saved), [])
        self.assertIn("filtered", text("-r", "memory", saved))


class Alive(Memory):
    def test_rows_add_up_to_the_peak(self):
        self.assertEqual(self.alive(EVENTS), [("(before the recording)", None, 900), ("aten::relu", None, 400),
                                              ("aten::linear", "Linear_0", 200)])
        self.assertEqual(rows("alive", self.file(EVENTS))[-1]["op"], "aten::empty")

    def test_an_address_given_out_twice_is_held_once(self):
        self.assertEqual(self.alive([memory(13, 10, 10, 16), memory(55, 30, 30, 16)]), [("aten::relu", None, 30)])

    def test_what_went_unrecorded_has_a_row(self):
        self.assertEqual(self.alive([memory(13, 10, 10, 16), memory(90, 30, 45, 32)]),
                         [("(no operator)", None, 30), ("aten::linear", "Linear_0", 10),
                          ("(allocated unseen)", None, 5)])

    def test_against_a_simulated_allocator(self):
        chance = random.Random(2)
        held = {address: (chance.randrange(1, 99), "(before the recording)") for address in range(1, 20)}
        events, best = [], {}
        for n in range(400):
            time, owner = (20 + n / 100, "aten::linear") if n < 200 else (55 + n / 100, "aten::relu")
            address = chance.randrange(1, 200)
            if address in held:
                size = -held.pop(address)[0]
            else:
                size = chance.randrange(1, 99)
                held[address] = size, owner
            level = sum(size for size, _ in held.values())
            events.append(memory(time, size, level, address))
            if level > sum(best.values()):
                best = {name: sum(size for size, by in held.values() if by == name) for _, name in held.values()}

        self.assertEqual({op: size for op, _, size in self.alive(events)}, best)


if __name__ == "__main__":
    unittest.main()

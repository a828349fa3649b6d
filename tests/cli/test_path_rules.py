"""Each kind of edge and each cause of the critical path, on traces small enough to work out by hand."""
import random
import unittest
from collections import Counter

from harness import SAMPLES, SEEDS, Case, failure, host, overview, pick, report, rows, run, span, trace

US = 1000
LAUNCH, SYNC, FLOW = "(launch latency)", "(sync latency)", "(flow latency)"
KERNELS, STREAMS, UNTRACED, UNEXPLAINED = "(between kernels)", "(between streams)", "(untraced)", "(unexplained)"
ALL_REDUCE = "ncclDevKernel_AllReduce"


def call(name, start, duration, tid=1):
    """Its start is its correlation id."""
    return host(name, start, duration, "cuda_runtime", tid, correlation=start)


def work(name, launch, start, duration, stream=7, cat="kernel", **more):
    return span(name, start, duration, cat=cat, pid=0, tid=stream,
                args={"correlation": launch, "device": 0, "stream": stream, **more})


def kernel(name, launch, start, duration, stream=7, tid=1, **more):
    """With a launch call of 10 us."""
    return [call("cudaLaunchKernel", launch, 10, tid), work(name, launch, start, duration, stream, **more)]


def sync_record(kind, start, duration, stream, **more):
    return work(kind, start, start, duration, stream, "cuda_sync", cuda_sync_kind=kind, **more)


def flow(number, source, left, target, arrived, bound=True):
    common = {"name": "flow", "cat": "flow", "id": number, "pid": 1}
    return [{**common, "ph": "s", "tid": source, "ts": left},
            {**common, "ph": "f", "tid": target, "ts": arrived, **({"bp": "e"} if bound else {})}]


class PathCase(Case):
    def load(self, events):
        self.run_arguments = [self.write("trace.json", trace(events))]

    def path(self, *options):
        """Microseconds by name."""
        times = Counter()
        for row in rows("path", *options, *self.run_arguments):
            times[row["name"]] += row["path_ns"] / US
        return dict(times)

    def causes(self, *options):
        totals = report("path", *options, *self.run_arguments)["totals"]
        return {name[:-3]: time / US for name, time in totals.items() if name not in ("path_ns", "verdict") and time}

    def wall(self, *changes):
        options = [word for change in changes for word in ("--what-if", change)]
        return report("summary", *options, *self.run_arguments)["totals"]["wall_ns"] / US


class Devices(PathCase):
    def test_a_sync_follows_work_that_a_fast_device_clock_puts_after_it(self):
        self.load([*kernel("long", 0, 15, 1000), *kernel("short", 20, 1016, 2), call("cudaStreamSynchronize", 30, 980),
                   host("after", 1010, 100)])
        self.assertEqual(self.path(), {"cudaLaunchKernel": 10, LAUNCH: 5, "long": 995, "after": 100})

    def test_a_thread_is_own_times_and_what_lies_between(self):
        self.load([span("outer", 0, 100), span("inner", 20, 30), span("later", 140, 10)])
        self.assertEqual(self.path(), {"outer": 70, "inner": 30, UNTRACED: 40, "later": 10})
        self.assertEqual(self.causes(), {"host": 150})
        self.assertEqual(self.wall("0.5:outer"), 115)

    def test_launch_stream_and_sync(self):
        self.load([*kernel("a", 0, 15, 100), *kernel("b", 10, 117, 200), call("cudaDeviceSynchronize", 20, 300),
                   host("after", 320, 50)])
        self.assertEqual(self.path(), {"cudaLaunchKernel": 10, LAUNCH: 5, "a": 100, KERNELS: 2, "b": 200, SYNC: 3,
                                       "after": 50})
        self.assertEqual(self.causes(), {"host": 60, "compute": 300, "latency": 10})
        self.assertEqual(self.wall("0.5:name=b"), 270)

        # Then the second launch, which ends at 20, is what holds b up.
        self.assertEqual(self.wall("0:name=a"), 20 + 5 + 200 + 3 + 50)

    def test_work_that_starts_before_its_launch_returns(self):
        self.load(kernel("a", 0, 6, 100))
        self.assertEqual(self.path(), {"cudaLaunchKernel": 6, "a": 100})

    def test_latency_ends_at_30_us(self):
        for gap, cause in (30, "latency"), (31, "unexplained"):
            self.load(kernel("a", 0, 10 + gap, 100))
            self.assertEqual(self.causes(), {"host": 10, cause: gap, "compute": 100})

    def test_the_verdict_admits_much_that_is_unexplained(self):
        self.load(kernel("a", 0, 80, 120))
        self.assertIn("Compute-bound: 60% of the run's 200 us critical path is compute on the device, and 35% is "
                      "unexplained.",
                      overview("-r", "summary", *self.run_arguments))

    def test_a_gap_before_work_without_a_launch_is_unexplained(self):
        self.load([*kernel("a", 0, 10, 100), work("b", 999, 115, 50)])
        self.assertEqual(self.causes(), {"host": 10, "compute": 150, "unexplained": 5})

    def test_a_blocking_copy(self):
        self.load([call("cudaMemcpy", 0, 110), work("Memcpy DtoH", 0, 8, 100, cat="gpu_memcpy"), host("op", 110, 5)])
        self.assertEqual(self.causes(), {"host": 13, "copy": 100, "latency": 2})
        self.assertEqual(self.wall("0.5:kind=copy"), 65)

    def test_a_query_does_not_block(self):
        self.load([*kernel("a", 0, 10, 100), call("cudaEventQuery", 10, 102), host("op", 112, 8)])
        self.assertEqual(self.causes(), {"host": 120})

    def test_a_sync_that_no_work_explains(self):
        self.load([*kernel("a", 0, 10, 5), host("op", 10, 10), call("cudaDeviceSynchronize", 20, 500)])
        self.assertEqual(self.causes(), {"host": 20, "unexplained": 500})

    def test_a_sync_that_takes_no_time_did_not_wait(self):
        self.load([*kernel("a", 0, 10, 80), host("op", 10, 90), call("cudaDeviceSynchronize", 100, 0),
                   host("after", 100, 10)])
        self.assertEqual(self.causes(), {"host": 110})
        self.assertEqual(self.wall("2:name=a"), 180)

    def test_a_stream_waits_for_another(self):
        events = [*kernel("a", 0, 10, 200), call("cudaEventRecord", 10, 2), call("cudaStreamWaitEvent", 12, 2),
                  *kernel(ALL_REDUCE, 14, 213, 100, stream=20)]
        record = sync_record("Stream Wait Event", 12, 2, 20, wait_on_stream=7, wait_on_cuda_event_record_corr_id=10)

        for records in [], [record]:
            self.load(events + records)
            self.assertEqual(self.path(), {"cudaLaunchKernel": 10, "a": 200, STREAMS: 3, ALL_REDUCE: 100})
            self.assertEqual(self.causes()["comm"], 100)
            self.assertEqual(self.wall("0.5:name=a"), 213)

    def test_an_event_stands_for_the_work_before_it(self):
        self.load([*kernel("a", 0, 10, 100), call("cudaEventRecord", 10, 2), *kernel("b", 12, 110, 50),
                   call("cudaEventSynchronize", 22, 90), host("op", 112, 100),
                   sync_record("Event Sync", 22, 90, -1, wait_on_stream=7, wait_on_cuda_event_record_corr_id=10)])
        self.assertEqual(self.path(), {"cudaLaunchKernel": 10, "a": 100, SYNC: 2, "op": 100})
        self.assertEqual(self.wall("2:name=b"), 212)

    def test_a_stream_sync_ignores_other_streams(self):
        events = [*kernel("other", 0, 10, 50, stream=20), *kernel("a", 10, 20, 100),
                  call("cudaStreamSynchronize", 20, 102), host("op", 122, 100)]

        for records in [], [sync_record("Stream Sync", 20, 102, 7)]:
            self.load(events + records)
            self.assertEqual(self.wall("4:other"), 222)
            self.assertEqual(self.wall("2:name=a"), 322)

    def test_streams_beyond_the_limit_are_counted(self):
        self.load([event for i in range(260) for event in kernel("a", 10 * i, 10 * i + 10, 5, stream=i)])
        done = run("-r", "path", *self.run_arguments)
        self.assertIn(b"Streams too many to search for waits: 4.", b" ".join((done.stdout + done.stderr).split()))

    def test_a_watchdog_is_left_out(self):
        polls = [call("cudaEventQuery", start, 90, tid=2) for start in range(1, 200, 100)]
        self.load([*kernel("a", 0, 10, 181), *polls])
        self.assertEqual(self.path(), {"cudaLaunchKernel": 10, "a": 181})

    def test_the_autograd_thread_runs_inside_the_call_that_waits(self):
        node = "autograd::engine::evaluate_function: MmBackward0"
        self.load([host("backward", 0, 200, "user_annotation"), host(node, 20, 150, tid=2),
                   *kernel("a", 30, 40, 5, tid=2)])
        self.assertEqual(self.path(), {"backward": 50, node: 140, "cudaLaunchKernel": 10})
        self.assertEqual(self.wall("0.5:MmBackward0"), 130)

    def test_autograd_nodes_with_no_time_between(self):
        first, second = (f"autograd::engine::evaluate_function: {name}" for name in ("MmBackward0", "AddBackward0"))
        self.load([host("backward", 0, 200, "user_annotation"), host(first, 20, 110, tid=2),
                   host(second, 130, 40, tid=2), *kernel("a", 30, 40, 5, tid=2)])
        self.assertEqual(self.path(), {"backward": 50, first: 100, second: 40, "cudaLaunchKernel": 10})
        self.assertEqual(self.wall("0.5:MmBackward0"), 150)

    def test_a_launch_that_waits_for_room_in_the_queue(self):
        """Kernels take 100 us and launches 10, until 600 are queued."""
        events, clock = [], 0
        for i in range(1000):
            end = max(clock + 10, 10 + 100 * (i - 599) + 1)
            events += [call("cudaLaunchKernel", clock, end - clock), work("a", clock, 10 + 100 * i, 100)]
            clock = end

        self.load(events)
        self.assertEqual(self.causes(), {"host": 10, "compute": 100_000})
        self.assertEqual(self.wall("0.5:name=a"), 50_010)

    def test_a_transfer_runs_from_the_last_arrival(self):
        details = {"Collective name": "allreduce", "Process Group Name": "0", "Group size": 2, "In msg nelems": 8}
        self.run_arguments = ["--merge"]
        for rank, late in enumerate((100, 400)):
            events = [*kernel("a", 0, 10, late), *kernel(ALL_REDUCE, 10, 10 + late, 450 - late, **details)]
            info = {"rank": rank, "world_size": 2}
            self.run_arguments.append(self.write(f"{rank}.json", trace(events, distributedInfo=info)))

        self.assertEqual(self.causes(), {"host": 10, "compute": 400, "comm": 50})
        self.assertEqual(pick(rows("path", *self.run_arguments), "name", "rank")[0], ("a", 1))
        self.assertEqual(self.wall("0:kind=comm"), 410)
        self.assertEqual(self.wall("0.1:name=a rank=1"), 160)
        self.assertEqual(self.wall("2:name=a rank=0"), 460)


class Questions(PathCase):
    def setUp(self):
        super().setUp()
        self.load([host("ProfilerStep#1", 0, 30, "user_annotation"), *kernel("a", 0, 10, 100),
                   host("ProfilerStep#2", 30, 300, "user_annotation"), host("op", 30, 200), *kernel("b", 230, 240, 20)])

    def test_a_step_ends_with_its_work(self):
        self.assertEqual(self.path("-f", "step=1"), {"cudaLaunchKernel": 10, "a": 100})
        self.assertEqual(self.path("-f", "step=2"), {"op": 120, "cudaLaunchKernel": 10, "ProfilerStep*": 90})
        self.assertEqual(pick(rows("steps", *self.run_arguments), "period_ns", "verdict"),
                         [(110 * US, "compute"), (220 * US, "host")])

    def test_a_range(self):
        self.assertEqual(self.path("--range", "200us..235us"), {"op": 30, "cudaLaunchKernel": 5})

    def test_other_terms_choose_rows(self):
        self.assertEqual(self.path("-f", "name=op"), {"op": 200})
        self.assertEqual(self.path("-f", "name=op step=2"), {"op": 120})
        self.assertEqual(self.path("-f", "name=b"), {})
        self.assertEqual(self.causes("-f", "name=op"), {"host": 330})

    def test_groups(self):
        self.assertEqual(pick(rows("path", "-g", "=cat", *self.run_arguments), "cat", "path_ns"),
                         [("cpu_op", 200 * US), ("user_annotation", 110 * US), ("cuda_runtime", 20 * US)])

    def test_the_key(self):
        self.assertEqual(sorted(pick(rows("events", "-f", "critical=false", *self.run_arguments), "name")), ["a", "b"])


class Flows(PathCase):
    """A producer works from 0 to 100, and a consumer from 105 to 155."""
    SPANS = [span("produce", 0, 100), span("consume", 105, 50, tid=2)]

    def assert_handed_over(self, events):
        self.load(events)
        self.assertEqual(self.path(), {"produce": 100, FLOW: 5, "consume": 50})
        self.assertEqual(self.wall("0.5:produce"), 105)
        self.assertEqual(self.wall("2:produce"), 255)

    def test_wherever_the_ends_lie_in_their_spans(self):
        for left in 0, 50, 100:
            for arrived in 105, 130, 155:
                with self.subTest(left=left, arrived=arrived):
                    self.assert_handed_over([*self.SPANS, *flow(1, 1, left, 2, arrived)])

    def test_an_end_that_binds_to_the_next_span(self):
        self.assert_handed_over([*self.SPANS, *flow(1, 1, 99, 2, 102, bound=False)])

    def test_flows_bound_to_spans(self):
        self.assert_handed_over([{**self.SPANS[0], "bind_id": "0x1", "flow_out": True},
                                 {**self.SPANS[1], "bind_id": "0x1", "flow_in": True}])

    def test_a_wait_before_the_consumer(self):
        self.assert_handed_over([*self.SPANS, span("wait", 0, 105, tid=2), *flow(1, 1, 100, 2, 105)])

    def test_a_flow_that_ends_a_wait(self):
        self.load([*self.SPANS, span("pop", 0, 105, tid=2), *flow(1, 1, 99, 2, 104)])
        self.assertEqual(self.path(), {"produce": 99, FLOW: 5, "pop": 1, "consume": 50})
        self.assertEqual(self.wall("2:produce"), 254)

    def test_a_task_posted_in_the_middle_of_a_span(self):
        self.load([span("produce", 0, 100), span("consume", 45, 200, tid=2), *flow(1, 1, 40, 2, 45)])
        self.assertEqual(self.path(), {"produce": 40, FLOW: 5, "consume": 200})
        self.assertEqual(self.wall("0.5:produce"), 225)

    def test_a_busy_consumer_does_not_wait(self):
        self.load([*self.SPANS, span("earlier", 0, 105, tid=2), *flow(1, 1, 100, 2, 105)])
        self.assertEqual(self.path(), {"earlier": 105, "consume": 50})
        self.assertEqual(self.wall("0.5:produce"), 155)

    def test_the_last_of_several_counts(self):
        self.load([*self.SPANS, span("rival", 0, 80, tid=3), *flow(1, 1, 100, 2, 105), *flow(2, 3, 80, 2, 105)])
        self.assertEqual(self.path(), {"produce": 100, FLOW: 5, "consume": 50})
        self.assertEqual(self.wall("0:produce"), 135)
        self.assertEqual(rows("path", *self.run_arguments)[0]["saving_ns"], 20 * US)

    def test_several_that_leave_at_once(self):
        self.load([*self.SPANS, span("rival", 0, 100, tid=3), *flow(1, 1, 100, 2, 105), *flow(2, 3, 100, 2, 105)])
        self.assertEqual([self.wall("0:produce"), self.wall("0:rival"), self.wall("0:produce", "0:rival")],
                         [155, 155, 55])

    def test_a_thread_without_flows_is_left_out(self):
        self.load([*self.SPANS, span("progress bar", 0, 155, tid=3), *flow(1, 1, 100, 2, 105)])
        self.assertEqual(self.path(), {"produce": 100, FLOW: 5, "consume": 50})

    def test_a_circle_of_instants(self):
        self.load([span("a", 0, 10), span("b", 0, 10, tid=2), span("c", 10, 5), span("d", 10, 5, tid=2),
                   *flow(1, 1, 10, 2, 10), *flow(2, 2, 10, 1, 10)])
        self.assertEqual(self.causes(), {"host": 15})


class Simulations(PathCase):
    def setUp(self):
        """One model hides its first all-reduce under the second product. In the other that outlasts the product."""
        super().setUp()
        events = []
        for pid, (model, first) in enumerate((("analytic", 60), ("empirical", 150))):
            events.append({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": f"{model} (PID: {pid})"}})
            events += [{"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": f"Stream {tid}"}}
                       for tid in (0, 1)]

            ops = [("aten.mm.default", 0, 100, 0), ("aten.mm.default", 100, 100, 0),
                   ("tensor_cast.all_reduce.default", 100, first, 1),
                   ("tensor_cast.all_gather.default", max(200, 100 + first), 40, 1)]
            for name, start, duration, tid in ops:
                cost = {"comm_time_s" if tid else "compute_time_s": str(duration / 1e6)}
                if model == "empirical":
                    cost = {"source": "MEASURED"}
                events.append(span(name, start, duration, cat=model, pid=pid, tid=tid,
                                   args={"Inputs": "()", "simulation_shapes": "[]", **cost}))
        self.load(events)

    def test_hidden_communication(self):
        self.assertEqual(self.causes(), {"compute": 200, "comm": 40, "hidden_comm": 60})
        hidden = rows("events", "-f", "critical=false model=analytic", *self.run_arguments)
        self.assertEqual(pick(hidden, "name"), ["tensor_cast.all_reduce.default"])

    def test_a_rival_model_has_its_own_path(self):
        self.assertEqual(self.causes("-f", "model=empirical"), {"compute": 100, "comm": 190})

    def test_communication_comes_out_of_hiding(self):
        self.assertEqual(self.wall("0:all_reduce"), 240)
        self.assertEqual(self.wall("0.5:aten.mm"), 50 + 60 + 40)


class OtherFamilies(PathCase):
    def test_phases_are_serial(self):
        self.run_arguments = [self.write("log", "TIMING:hip_initialization:3\nTIMING:cpu_data_init:1\n"
                                                "TIMING:cpu_reference_gemm:10\nTIMING:pre_problem:12\n")]
        self.assertEqual(self.path(), {"hip_initialization": 3000, "cpu_data_init": 1000, "cpu_reference_gemm": 10_000,
                                       "pre_problem": 1000})
        self.assertEqual(self.wall("0.1:cpu_reference_gemm"), 6000)

    def test_those_without_a_path_say_why(self):
        self.assertIn("no place in time", failure("-r", "path", SEEDS / "daisy/aggregated.json"))
        self.assertIn("wait for", failure("-r", "path", SEEDS / "tenstorrent/small.csv"))


def random_threads(dice):
    """Tasks on three threads, each of which may wait for an earlier one."""
    events, ends, free = [], [], [0, 0, 0]
    for number in range(30):
        thread = dice.randrange(3)
        source, left = dice.choice(ends[-4:]) if ends else (thread, 0)
        start = max(free[thread], left + 2) if source != thread else free[thread]

        free[thread] = start + dice.randrange(40, 200)
        events.append(span(dice.choice("abcde"), start, free[thread] - start, tid=thread))
        events += flow(number, source, left - 1, thread, start + 1) if source != thread else []
        ends.append((thread, free[thread]))
    return events


class Savings(PathCase):
    def assert_savings_are_gains(self):
        wall = self.wall()

        for row in rows("path", "-n", 6, *self.run_arguments):
            if not row["name"].startswith("("):
                with self.subTest(name=row["name"]):
                    self.assertAlmostEqual(row["saving_ns"] / US, wall - self.wall(f'0:name="{row["name"]}"'))

    def test_on_threads(self):
        for seed in range(10):
            self.load(random_threads(random.Random(seed)))
            self.assert_savings_are_gains()

    def test_on_samples(self):
        for self.run_arguments in [SAMPLES / "simulated-training.json.gz"], ["--merge", SAMPLES / "simulated-ranks"]:
            self.assert_savings_are_gains()


if __name__ == "__main__":
    unittest.main()

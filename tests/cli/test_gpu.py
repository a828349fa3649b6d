"""What is concluded from device work. Each figure follows from the trace's own numbers."""
import collections
import json
import random
import unittest

from harness import Case, bars_under, host, launched, overview, pick, report, rows, span, text, trace, warning_counts

NCCL = "ncclDevKernel_AllReduce"


def profile(*events, **more):
    return trace(list(events), deviceProperties=[], **more)


def step(number, start, duration):
    return host(f"ProfilerStep#{number}", start, duration, "user_annotation")


def findings(lines):
    return lines[lines.index("Findings") + 1:]


class Findings(Case):
    def test_the_larger_loss_leads(self):
        # Of 1000 us: compute 0-300, a collective 200-900, idle until 950, compute.
        lines = overview(stdin=profile(*launched("gemm", 1, 100, 300), *launched(NCCL, 3, 300, 700, stream=9),
                                       *launched("add", 5, 1050, 50)))
        self.assertEqual(findings(lines)[0],
                         "Exposed communication is 60% of the GPU's time: of 700 us of communication, "
                         "compute hides 14%. That includes waiting for other ranks.")
        self.assertRegex(findings(lines)[1], "^The GPU is idle 5% ")

        lines = overview(stdin=profile(*launched(NCCL, 1, 10, 100), *launched("add", 900, 910, 100)))
        self.assertRegex(findings(lines)[0], r"^The GPU is idle 80% .* mostly waiting for the host \(100% of it\)")

    def test_a_busy_gpu_in_a_long_run_is_put_in_proportion(self):
        lines = overview(stdin=profile(host("compile", 0, 900), *launched("gemm", 895, 900, 100)))
        self.assertIn("From the first kernel to the last is only 100 us of the run's 1.00 ms.", lines)

    def test_a_step_takes_its_period(self):
        events = [event for n in range(3) for event in (step(n, 100 * n, 100),
                                                        *launched("gemm", 100 * n + 1, 100 + 1000 * n, 1000))]
        self.assertEqual(pick(rows("steps", stdin=profile(*reversed(events))), "step", "period_ns", "idle_ns"),
                         [(0, 1100000, 100000), (1, 1000000, 0), (2, 1000000, 0)])
        self.assertIn("A step takes 1.03 ms on average: from 1.00 ms to 1.10 ms over 3 steps.",
                      overview(stdin=profile(*events)))

        behind = overview(stdin=profile(*events, launched("earlier", 9999, 0, 100)[1]))
        self.assertIn("A step takes 1.00 ms on average: from 1.00 ms to 1.00 ms over 2 steps. Not counted: 1 step "
                      "that first waited for work launched before the recording.", behind)

    def test_steps_of_processes_in_one_file_stay_apart(self):
        other = [{**event, "pid": event["pid"] + 1} for event in (step(1, 50, 400), *launched("gemm", 60, 70, 7))]
        source = profile(step(1, 0, 100), *launched("gemm", 55, 65, 20), *other)
        self.assertEqual(pick(rows("steps", stdin=source), "dur_ns", "device_ns"), [(100000, 20000), (400000, 7000)])

    def test_the_slowest_kernel_is_no_copy(self):
        source = profile(*launched("Memcpy HtoD", 1, 10, 500, cat="gpu_memcpy"), host("aten::mm", 4, 4),
                         *launched("gemm", 5, 510, 40))
        self.assertIn("The slowest kernel is gemm: 40.0 us, from aten::mm.", overview(stdin=source))

    def test_a_gap_names_what_the_host_did(self):
        source = profile(*launched("gemm", 1, 10, 90), host("DataLoader", 90, 790, "user_annotation"),
                         host("<built-in method acquire of _thread.lock object>", 95, 780, "python_function"),
                         host("aten::to", 890, 20), *launched("cast", 895, 900, 110))
        self.assertEqual(pick(rows("gaps", stdin=source), "dur_ns", "host", "operator"),
                         [(800000, "DataLoader", "aten::to")])
        self.assertIn("During gaps that add up to 800 us, 100% of the idle time, the host was in DataLoader.",
                      overview(stdin=source))

    def test_waiting_is_neither_heavy_nor_active(self):
        source = profile(host("aten::mm", 0, 100), *launched("gemm", 1, 100, 900),
                         host("cudaDeviceSynchronize", 100, 900, "cuda_runtime"),
                         host("worker.py(3): serve", 0, 1000, "python_function", tid=5))
        lines = overview(stdin=source)
        self.assertEqual(bars_under(lines, "Heaviest on cpu"),
                         ["aten::mm 99.0 us 99.0%", "cudaLaunchKernel 1.00 us 1.0%"])
        self.assertEqual(bars_under(lines, "Blocked or asleep"),
                         ["worker.py(3): serve 1.00 ms 52.6%", "cudaDeviceSynchronize 900 us 47.4%"])

        strip = next(line for line in text(stdin=source).splitlines() if line.startswith("  host"))[9:]
        self.assertEqual(len(strip.rstrip()), len(strip) // 10 + 1)


Work = collections.namedtuple("Work", "name kind stream operator launch start end")
NAMES = {"gemm": "compute", "softmax": "compute", NCCL: "comm", "Memcpy DtoD": "copy"}


def random_work(seed):
    """Work on three streams. Each piece is launched by an operator of its own, one in every 20 us."""
    chance, free_at, work = random.Random(seed), {7: 0, 8: 0, 9: 0}, []
    for launch in range(1, 1200, 20):
        name, stream = chance.choice(list(NAMES)), chance.choice(list(free_at))
        start = max(launch + chance.choice([2, 3, 70]), free_at[stream])
        free_at[stream] = start + chance.randrange(1, 30)
        work.append(Work(name, NAMES[name], stream, f"aten::op{chance.randrange(4)}", launch, start, free_at[stream]))
    return work


def profile_of(work, **more):
    """The trace of that work, in three steps of 400 us."""
    events = [step(number, 400 * number, 400) for number in range(3)]
    for piece in work:
        events.append(host(piece.operator, piece.launch - 1, 5))
        events += launched(piece.name, piece.launch, piece.start, piece.end - piece.start, stream=piece.stream,
                           cat="gpu_memcpy" if piece.kind == "copy" else "kernel")
    return profile(*events, **more)


def ticks(work, kind=None):
    """Every microsecond in which some of the work runs."""
    return {tick for piece in work if kind in (None, piece.kind) for tick in range(piece.start, piece.end)}


def summed_ns(work):
    return 1000 * sum(piece.end - piece.start for piece in work)


def device_figures(work):
    busy, compute, comm = ticks(work), ticks(work, "compute"), ticks(work, "comm")
    whole = set(range(min(busy), max(busy) + 1))
    times = {"span_ns": whole, "busy_ns": busy, "idle_ns": whole - busy, "compute_ns": compute, "comm_ns": comm,
             "exposed_comm_ns": comm - compute, "other_busy_ns": busy - compute - comm}
    return {"events": len(work), "sum_ns": summed_ns(work), **{name: 1000 * len(time) for name, time in times.items()}}


class RandomWork(Case):
    """Each report against a count of microseconds."""
    RUNS = [random_work(seed) for seed in range(5)]

    def assert_has(self, row, figures):
        self.assertEqual({column: row[column] for column in figures}, figures)

    def test_gpu(self):
        for work in self.RUNS:
            gpu, = rows("gpu", stdin=profile_of(work))
            self.assert_has(gpu, device_figures(work))
            self.assertEqual(gpu["host_wait_ns"] + gpu["kernel_wait_ns"] + gpu["other_idle_ns"], gpu["idle_ns"])

    def test_gaps(self):
        for work in self.RUNS:
            busy = sorted(ticks(work))
            self.assertCountEqual(pick(rows("gaps", stdin=profile_of(work)), "start_ns", "dur_ns"),
                                  [(1000 * (last + 1), 1000 * (first - last - 1))
                                   for last, first in zip(busy, busy[1:]) if first > last + 1])

    def test_steps(self):
        for work in self.RUNS:
            table, previous_end = rows("steps", stdin=profile_of(work)), 0
            for number in range(3):
                own = [piece for piece in work if piece.launch // 400 == number]
                end = max(400 * (number + 1), *(piece.end for piece in own))
                period = set(range(previous_end, end))
                self.assert_has(table[number], {
                    "step": number, "events": len(own), "device_ns": summed_ns(own), "period_ns": 1000 * len(period),
                    "compute_ns": 1000 * len(ticks(own, "compute")), "comm_ns": 1000 * len(ticks(own, "comm")),
                    "idle_ns": 1000 * len(period - ticks(work))})
                previous_end = end

    def test_ops_of_kernels_and_of_their_operators(self):
        for work in self.RUNS:
            ops = {row["name"]: row for row in rows("ops", stdin=profile_of(work))}
            for name in NAMES:
                times = [summed_ns([piece]) for piece in work if piece.name == name]
                self.assert_has(ops[name], {"calls": len(times), "total_ns": sum(times), "min_ns": min(times),
                                            "max_ns": max(times)})
            for operator in {piece.operator for piece in work}:
                self.assertEqual(ops[operator]["self_device_ns"],
                                 summed_ns(piece for piece in work if piece.operator == operator))
            self.assertEqual(ops["ProfilerStep*"]["device_ns"], summed_ns(work))

    def test_the_timeline_has_a_track_for_each_stream(self):
        work = self.RUNS[0]
        self.assertEqual(pick(rows("timeline", "-f", "target=gpu", stdin=profile_of(work)), "busy_ns"),
                         [summed_ns(piece for piece in work if piece.stream == stream) for stream in (7, 8, 9)])

    def test_the_slowest_work(self):
        work = self.RUNS[0]
        self.assertEqual(pick(rows("slowest", "-f", "target=gpu", stdin=profile_of(work)), "dur_ns"),
                         sorted((summed_ns([piece]) for piece in work), reverse=True))

    def test_the_overview_gives_the_same_shares(self):
        for work in self.RUNS:
            figures, words = device_figures(work), " ".join(overview(stdin=profile_of(work)))
            self.assertIn(f"idle {100 * figures['idle_ns'] / figures['span_ns']:.0f}% ", words)
            self.assertIn(f"Exposed communication is {100 * figures['exposed_comm_ns'] / figures['span_ns']:.0f}% ",
                          words)

    def test_comm_moves_kernels_out_of_compute(self):
        for work in self.RUNS:
            moved = [piece._replace(kind="comm") if piece.name == "softmax" else piece for piece in work]
            self.assert_has(rows("gpu", "--comm", "^soft", stdin=profile_of(work))[0], device_figures(moved))

    def test_merged_ranks_keep_their_own_figures(self):
        for rank, work in enumerate(self.RUNS):
            self.write(f"{rank}.json", profile_of(work, distributedInfo={"rank": rank}))
        gpus, ranks = (rows(name, "--merge", self.folder) for name in ("gpu", "ranks"))

        for rank, work in enumerate(self.RUNS):
            figures = {"rank": rank, **device_figures(work)}
            self.assert_has(gpus[rank], figures)
            self.assert_has(ranks[rank], {name: figures[name] for name in ("rank", "busy_ns", "compute_ns", "comm_ns")})


class Autograd(Case):
    SOURCE = profile(step(1, 0, 1000), host("loss", 10, 900, "user_annotation"),
                     host("autograd::engine::evaluate_function: A", 100, 300, tid=2),
                     host("autograd::engine::evaluate_function: B", 300, 300, tid=3),
                     *launched("gemm", 110, 120, 50, tid=2))

    def self_time(self, name, *options):
        return pick(rows(name, "-f", "name=loss", *options, stdin=self.SOURCE), "self_ns")[-1]

    def test_a_call_waits_once_for_two_threads(self):
        self.assertEqual([self.self_time(name) for name in ("events", "tree", "ops")], [400000, 400000, 900000])
        self.assertIn("loss 400 us", " ".join(bars_under(overview(stdin=self.SOURCE), "Heaviest on cpu")))

    def test_a_range_cuts_the_wait_too(self):
        self.assertEqual([self.self_time(name, "--range", "50us..150us") for name in ("events", "ops")],
                         [50000, 100000])
        self.assertEqual(pick(rows("tree", "-f", "name=loss", "--range", "..150us", stdin=self.SOURCE), "device_ns"),
                         [30000, 30000])

    def test_the_waiting_call_owns_the_kernels(self):
        self.assertEqual(pick(rows("ops", "-f", "under=loss target=gpu", stdin=self.SOURCE), "name"), ["gemm"])
        self.assertEqual(pick(rows("ops", "-f", "name=loss", stdin=self.SOURCE), "device_ns"), [50000])


class Repairs(Case):
    def test_kernels_of_one_graph_may_overlap(self):
        kernels = [launched("part", 1, start, duration)[1]
                   for start, duration in ((10, 100), (20, 10), (40, 10), (60, 5))]
        parsed = report("ops", "-f", "name=part", stdin=profile(launched("", 1, 0, 0)[0], *kernels))
        self.assertEqual((parsed["rows"][0]["total_ns"], list(warning_counts(parsed))), (125000, ["overlap"]))

    def test_an_id_used_twice_goes_to_the_last_call_before_the_work(self):
        def launch(name, start):
            return [host(name, start, 10), host("cudaLaunchKernel", start + 1, 1, "cuda_runtime", correlation=4),
                    span("gemm", start + 20, start, cat="kernel", pid=0, tid=7, args={"correlation": 4})]

        found = rows("ops", "-f", "aten", stdin=profile(*launch("aten::a", 10), *launch("aten::b", 100)))
        self.assertCountEqual(pick(found, "name", "self_device_ns"), [("aten::a", 10000), ("aten::b", 100000)])

    def test_kinds_of_work(self):
        kinds = {"hipblas_dma_gemm": "compute", "triton_poi_fused_all_reduce_0": "compute", "rcclKernel": "comm",
                 "vllm::cross_device_reduce_1stage": "comm", "__amd_rocclr_fillBufferAligned": "copy",
                 "my_ring": "comm"}
        source = profile(*(event for at, name in enumerate(kinds) for event in launched(name, at * 2, 20 + at, 1)))
        found = rows("ops", "-g", "kind", "-f", "target=gpu", "--comm", r"^my_\w+", stdin=source)
        self.assertEqual(dict(pick(found, "name", "kind")), kinds)


class Ranks(Case):
    def write_rank(self, rank, late, clock=0, world_size=4):
        """Three collectives, each ending 500 us into a millisecond."""
        events = [event for start in range(clock, clock + 3000, 1000)
                  for event in launched(NCCL, start + 1, start + 100 + late, 400 - late)]
        self.write(f"{rank}.json", profile(*events, distributedInfo={"rank": rank, "world_size": world_size}))

    def test_lateness_needs_no_common_clock(self):
        for clock in 0, 50000:
            self.write_rank(0, 0)
            self.write_rank(2, 300, clock)
            parsed = report("ranks", "--merge", self.folder)
            self.assertEqual(pick(parsed["rows"], "rank", "late_ns"), [(0, 0), (2, 900000)])
            self.assertEqual(parsed["totals"], {"straggler": 2, "loaded": 2, "world_size": 4, "missing": 2})

        self.assertIn("Rank 2 is the straggler: it comes 900 us late in all to 3 collectives, against 0 for rank 0. "
                      "Only 2 of 4 ranks are loaded, and the slowest may be among the others.",
                      overview("--merge", self.folder))

    def test_ranks_that_are_equally_late_are_all_named(self):
        for rank, late in enumerate([0, 300, 300, 100]):
            self.write_rank(rank, late)
        self.assertEqual(pick(rows("ranks", "--merge", self.folder), "straggler"), [False, True, True, False])

    def test_a_collective_is_matched_within_its_process_group(self):
        for rank in range(4):
            call, kernel = launched(NCCL, 1, 100, 800 if rank < 2 else 100)
            kernel["args"].update({"Collective name": "allreduce", "Process Group Name": str(rank // 2)})
            self.write(f"{rank}.json", profile(host("main", 0, 1000), call, kernel, distributedInfo={"rank": rank}))
        self.assertEqual(pick(rows("ranks", "--merge", self.folder), "late_ns"), [0] * 4)

    def test_ranks_recorded_at_other_times_are_not_compared(self):
        for name, rank, start in ("a", 0, 0), ("b", 0, 5000), ("c", 1, 0):
            self.write(f"{name}.json", profile(*launched("gemm", start + 1, start + 9, 900),
                                               distributedInfo={"rank": rank}))
        self.assertIn("No straggler can be told", "\n".join(overview("--merge", self.folder)))

    def test_a_small_lag_names_nobody(self):
        self.write_rank(0, 0, world_size=2)
        self.write_rank(1, 5, world_size=2)
        self.assertIn("The ranks are in step. All 2 ranks are loaded.", overview("--merge", self.folder))

    def test_the_pause_between_a_ranks_recordings_is_not_idle(self):
        for cycle in range(2):
            self.write(f"{cycle}.json", profile(*launched("gemm", 10**6 * cycle + 1, 10**6 * cycle + 10, 100),
                                                distributedInfo={"rank": 3}))
        self.assertEqual(pick(rows("gpu", "--merge", self.folder), "rank", "span_ns", "idle_ns"), [(3, 200000, 0)])


class Saving(Case):
    ARROW = {"cat": "ac2g", "name": "ac2g", "id": 5}
    SOURCE = profile(host("aten::mm", 0, 10), *launched("gemm", 5, 500, 100), host("aten::add", 520, 10),
                     {**ARROW, "ph": "s", "ts": 5, "pid": 100, "tid": 1},
                     {**ARROW, "ph": "f", "ts": 500, "pid": 0, "tid": 7, "bp": "e"})

    def phases(self, *options):
        saved = text("--save", "/dev/stdout", *options, stdin=self.SOURCE)
        return sorted(event["ph"] for event in json.loads(saved)["traceEvents"] if event["ph"] != "X"), saved.encode()

    def test_arrows_go_with_their_spans(self):
        self.assertEqual(self.phases()[0], ["f", "s"])
        self.assertEqual(self.phases("-f", "add")[0], [])

    def test_work_in_a_range_keeps_its_operator(self):
        arrows, saved = self.phases("--range", "400us..")
        self.assertEqual(arrows, ["f", "s"])
        self.assertEqual(pick(rows("ops", "-f", "aten::mm", stdin=saved), "self_device_ns"), [100000])


if __name__ == "__main__":
    unittest.main()

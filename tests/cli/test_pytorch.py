"""PyTorch profiler traces, against key_averages() and independent figures."""
import csv
import unittest

from harness import Case, fixture, host, launched, pick, report, rows, sections, span, text, trace, warning_counts


class KeyAverages(Case):
    def test_every_row(self):
        for name in "train", "train-slow", "cpu_quoted_name":
            tables = sections(fixture("pytorch", f"{name}.expected.txt"))
            self.assertEqual(len(tables), 2)
            for title, table in tables.items():
                options = ["-g", "shapes"] if "group_by_input_shape=True" in title else []
                ours = [(row["name"], row.get("shapes", ""), row["calls"], row["self_ns"], row["total_ns"])
                        for row in rows("ops", *options, fixture("pytorch", f"{name}.json"))]
                self.assertCountEqual(ours, [
                    (row["name"], row["input_shapes"], int(row["calls"]), int(row["self_cpu_ns"]),
                     int(row["cpu_total_ns"]))
                    for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)])


def training(rank=0, base=0, slow=0):
    """Two steps. The second step's kernel runs after the step is over."""
    flow = {"cat": "fwdbwd", "name": "fwdbwd", "id": 1, "pid": 100}
    return trace([
        host("ProfilerStep#1", 0, 100, "user_annotation"), host("nn.Module: Linear_0", 5, 30, "python_function"),
        host("aten::linear", 10, 20), host("aten::mm", 12, 10, **{"Input Dims": [[8, 4], [4, 2]]}),
        *launched("gemm", 15, 20, 30), host("MmBackward0", 50, 20, tid=2), *launched("gemm_grad", 55, 60, 20, tid=2),
        {**flow, "ph": "s", "ts": 12, "tid": 1}, {**flow, "ph": "f", "ts": 50, "tid": 2, "bp": "e"},
        host("ProfilerStep#2", 100, 100, "user_annotation"), host("c10d::allreduce_", 110, 20),
        *launched("ncclKernel_AllReduce", 115, 210, 40, stream=9), launched("orphan", 0, 240, 20 + slow)[1],
        span("ProfilerStep#1", 20, 60, cat="gpu_user_annotation", pid=0, tid=7),
        span("Stream Sync", 0, 300, cat="cuda_sync", pid=0, tid=7),
        span("PyTorch Profiler (0)", -50, 1000, cat="Trace", pid="Spans", tid="PyTorch Profiler"),
    ], schemaVersion=1, distributedInfo={"rank": rank}, baseTimeNanoseconds=base)


class OwnTraces(Case):
    def kernels(self, term):
        return pick(rows("events", "-f", f"target=gpu {term}", stdin=training()), "name")

    def test_keys_follow_the_launch(self):
        self.assertEqual(self.kernels("module=Linear_0"), ["gemm", "gemm_grad"])
        self.assertEqual(self.kernels("step=1"), ["gemm", "gemm_grad"])
        self.assertEqual(self.kernels("step=2 stream=9"), ["ncclKernel_AllReduce"])
        self.assertEqual(self.kernels("under=aten::linear"), ["gemm"])
        self.assertEqual(self.kernels("rank=1"), [])
        self.assertEqual(pick(rows("ops", "-f", "shapes=[8,4]", stdin=training()), "name", "device_ns"),
                         [("aten::mm", 30000)])

    def test_device_time_stands_beside_host_time(self):
        ops = {row["name"]: (row["total_ns"], row["self_device_ns"], row["device_ns"])
               for row in rows("ops", stdin=training())}
        self.assertEqual((ops["aten::linear"], ops["aten::mm"]), ((20000, 0, 30000), (10000, 30000, 30000)))
        self.assertEqual([figures[1] for name, figures in ops.items() if "unattributed" in name], [20000])
        tree = {row["name"]: row for row in rows("tree", stdin=training())}
        self.assertIn("aten::mm", tree["gemm"]["path"])
        self.assertEqual((tree["ProfilerStep*"]["total_ns"], tree["ProfilerStep*"]["device_ns"]), (200000, 90000))

    def test_gpu_report(self):
        self.assertEqual(pick(rows("gpu", stdin=training()), "span_ns", "busy_ns", "idle_ns", "compute_ns", "comm_ns",
                              "exposed_comm_ns", "host_wait_ns"),
                         [(240000, 100000, 140000, 70000, 40000, 30000, 140000)])
        self.assertEqual(rows("summary", stdin=training())[0]["wall_ns"], 260000)

    def test_merge_puts_ranks_on_one_clock_and_names_the_straggler(self):
        for rank in range(3):
            self.write(f"{rank}.json", training(rank, base=10**18 + rank * 7, slow=500 * (rank == 1)))
        gemms = report("events", "--merge", "-f", "name=gemm", self.folder)
        self.assertEqual(pick(gemms["rows"], "rank", "start_ns"), [(0, 20000), (1, 20007), (2, 20014)])
        self.assertEqual(pick(rows("ops", "--merge", "-g", "rank", "-f", "name=aten::mm", self.folder), "device_ns"),
                         [30000] * 3)
        self.assertRegex(text("--merge", self.folder), "[Rr]ank 1 .*straggle")
        self.assertEqual(pick(rows("ranks", "--merge", self.folder), "rank", "straggler"),
                         [(0, False), (1, True), (2, False)])
        diff = rows("diff", "--merge", "--filter-a", "rank=0", "--filter-b", "rank=1", self.folder)
        self.assertEqual([(row["name"], row["delta_ns"]) for row in diff if row["status"] != "same"],
                         [("orphan", 500000)])

    def test_ranks_in_step_have_no_straggler(self):
        for rank in range(2):
            self.write(f"{rank}.json", training(rank, slow=rank))
        self.assertEqual(pick(rows("ranks", "--merge", self.folder), "straggler"), [False, False])
        self.assertIn("in step", text("--merge", self.folder))

    def test_a_rank_written_as_a_float(self):
        self.assertEqual(pick(rows("gpu", stdin=training(rank=3.0)), "rank"), [3])

    def test_an_unreadable_rank_is_counted(self):
        self.assertEqual(warning_counts(report("gpu", stdin=training(rank="three"))), {"bad_value": 1})
        self.assertEqual(warning_counts(report("gpu", stdin=training(rank=3))), {})

    def test_a_host_thread_with_a_gpus_pid_is_not_on_it(self):
        source = trace([*launched("a", 1, 10, 10), *launched("b", 2, 15, 10, stream=9),
                        span("frame", 0, 50, cat="python_function", pid=0, tid=8),
                        {"ph": "M", "name": "process_labels", "pid": 0, "args": {"labels": "GPU 0"}}])
        self.assertEqual([row["busy_ns"] for row in rows("timeline", stdin=source) if "GPU" in row["track"]],
                         [10000, 10000])
        self.assertEqual(pick(rows("gpu", stdin=source), "streams", "busy_ns"), [(2, 15000)])

    def test_steps_and_gaps(self):
        self.assertEqual(pick(rows("steps", stdin=training()), "step", "dur_ns", "compute_ns", "comm_ns"),
                         [(1, 100000, 50000, 0), (2, 100000, 0, 40000)])
        queued = trace([*launched("a", 1, 10, 10), *launched("b", 2, 49, 1), *launched("c", 3, 80, 10),
                        *launched("d", 95, 100, 1)])
        self.assertEqual(pick(rows("gaps", stdin=queued), "dur_ns", "after", "cause"),
                         [(30000, "c", "other"), (29000, "b", "between kernels"), (10000, "d", "waiting for the host")])

    def test_the_spellings_of_2021(self):
        start = 1623000000000000
        source = trace([
            span("aten::conv2d", start, 50, cat="Operator", pid=9, tid="9", args={"External id": 2}),
            *(event for number, cat in enumerate(["Kernel", "Memcpy", "Memset"], 1) for event in (
                span("cudaCall", start + number, 1, cat="Runtime", pid=9, tid=9, args={"correlation": number}),
                span(cat.lower(), start + 100 * number, 10 * number, cat=cat, pid=0, tid="stream 7",
                     args={"device": 0, "stream": 7, "correlation": number, "external id": 2}))),
            span("PyTorch Profiler (0)", start - 50, 1000, cat="Trace", pid="Traces", tid="PyTorch Profiler"),
        ], schemaVersion=1)
        self.assertEqual(pick(rows("gpu", stdin=source), "events", "span_ns", "busy_ns", "compute_ns", "unattributed"),
                         [(3, 230000, 60000, 10000, 0)])
        self.assertEqual(pick(rows("ops", "-f", "conv2d", stdin=source), "self_ns", "self_device_ns"), [(47000, 60000)])

    def test_launches_by_the_driver_by_hip_and_by_a_graph(self):
        for call, cat, kernels in [("cuLaunchKernel", "cuda_driver", 1), ("hipLaunchKernel", "cuda_runtime", 1),
                                   ("hipGraphLaunch", "cuda_runtime", 3)]:
            source = trace([host("fused", 0, 10, stream=7), host(call, 1, 2, cat, correlation=1, stream="0x0"),
                            *(launched("k", 1, 20 + 10 * number, 5)[1] for number in range(kernels))], schemaVersion=1)
            self.assertEqual(pick(rows("gpu", stdin=source), "events", "sum_ns"), [(kernels, 5000 * kernels)], call)
            self.assertEqual(pick(rows("ops", "-f", "fused", stdin=source), "self_device_ns"), [5000 * kernels], call)

    def test_an_external_id_that_names_another_operator_is_not_believed(self):
        call, kernel = launched("gemm", 5, 50, 10)
        kernel["args"]["External id"] = call["args"]["External id"] = 5
        source = trace([host("aten::mm", 0, 10, **{"External id": 1}), host("aten::add", 20, 10, **{"External id": 5}),
                        call, kernel], schemaVersion=1)
        self.assertEqual(dict(pick(rows("ops", "-f", "aten", stdin=source), "name", "self_device_ns")),
                         {"aten::mm": 10000, "aten::add": 0})


if __name__ == "__main__":
    unittest.main()

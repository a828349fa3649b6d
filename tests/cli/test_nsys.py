"""Nsight Systems' tables, and the traps in them."""
import unittest

from exports import ExportCase, Settings, launching, nsys, simulate, write_job
from harness import SAMPLES, events_of, pick, report, rows, text, warning_counts

PID = nsys.PID


class Tables(ExportCase):
    def test_a_launch(self):
        path = self.file(launching())
        self.assertEqual(pick(rows("summary", path), "family", "spans", "wall_ns", "repairs"), [("nsys", 3, 24000, 0)])
        self.assertEqual(pick(rows("events", path), "name", "start_ns", "dur_ns"),
                         [("run gemm", 0, 10000), ("cudaLaunchKernel", 1000, 2000), ("gemm", 4000, 20000)])
        self.assertEqual(pick(rows("work", path), "op", "device_ns"), [("run gemm", 20000)])

    def test_correlation_ids_hold_within_a_process(self):
        path = self.file(launching(launching(name="b", pid=300), name="a", at=500, pid=200))
        self.assertEqual(sorted(pick(rows("ops", path, "-f", "target=gpu", "-g", "op,rank"), "name", "op", "rank")),
                         [("a", "run a", 0), ("b", "run b", 1)])
        self.assertEqual(pick(rows("gpu", path), "device", "busy_ns"), [(0, 20000), (0, 20000)])

    def test_twins_are_dropped_and_only_releases_are_cut_from_names(self):
        export = launching()
        export.call("cudaLaunchKernel", 1900, 4100, 1, event_class=67)
        export.call("cuMemAlloc_v2", 5000, 6000, 2, event_class=1)
        export.call("cudaGraphLaunch_v10000", 7000, 8000, 3)
        self.assertEqual(pick(rows("events", self.file(export), "-f", "cat~^cuda"), "name", "cat"),
                         [("cudaLaunchKernel", "cuda_runtime"), ("cuMemAlloc_v2", "cuda_driver"),
                          ("cudaGraphLaunch", "cuda_runtime")])

    def test_copies_and_sets(self):
        export = nsys.Export()
        export.on_device(nsys.MEMCPY, 100, 300, 1, bytes=64, copyKind=1, srcKind=0, dstKind=2)
        export.on_device(nsys.MEMCPY, 400, 500, 2, bytes=8, copyKind=99, srcKind=-1, dstKind=2)
        export.on_device(nsys.MEMSET, 600, 650, 3, bytes=4)
        copies = rows("ops", self.file(export), "-g", "args.bytes,kind")[:3]
        self.assertEqual(pick(copies, "name", "args.bytes", "kind"),
                         [("Memcpy HtoD (Pageable -> Device)", "64", "copy"),
                          ("Memcpy Unknown (Unknown -> Device)", "8", "copy"), ("Memset (Device)", "4", "copy")])

    def test_busy_time_is_a_union_of_unsorted_rows(self):
        export = nsys.Export()
        export.kernel("late", 20000, 40000, 2)
        export.kernel("early", 10000, 30000, 1)
        self.assertEqual(pick(rows("gpu", self.file(export)), "busy_ns", "sum_ns", "unattributed"), [(30000, 40000, 2)])

    def test_useless_times_are_counted(self):
        export = launching()
        for start, end in (0, 0), (9, 5), (None, 5), (1, 1e300), ("soon", 4), (b"1", 4):
            export.kernel("bad", start, end, 9)
        summary = report("summary", self.file(export))
        self.assertEqual((summary["rows"][0]["spans"], sum(warning_counts(summary).values())), (3, 6))

    def test_a_graph_recorded_whole_is_busy_time(self):
        export = nsys.Export()
        export.call("cudaGraphLaunch_v10000", 0, 1000, 1)
        export.on_device(nsys.GRAPH, 2000, 9000, 1, graphId=4)
        path = self.file(export)
        self.assertEqual(pick(rows("gpu", path), "busy_ns", "unattributed"), [(7000, 0)])
        self.assertIn("--cuda-graph-trace=node", text(path))

    def test_the_nodes_of_a_graph_share_its_launch(self):
        export = launching(graphNodeId=1)
        export.kernel("relu", 26000, 27000, 1, graphNodeId=2)
        self.assertEqual(pick(rows("work", self.file(export)), "op", "events", "device_ns"), [("run gemm", 2, 21000)])

    def test_columns_are_arguments(self):
        path = self.file(launching())
        for term in "args.gridX=108", "args.grid.1=2", "args.shortName=gemm", "args.correlation>=0 target=gpu":
            self.assertEqual(pick(rows("events", path, "-f", term), "name"), ["gemm"], term)

    def test_other_events_are_said_to_be_passed_over(self):
        export = launching()
        export.add("OSRT_API", start=1, end=2)
        export.add("PROFILER_OVERHEAD", start=1, end=2)
        self.assertEqual(warning_counts(report("summary", self.file(export))), {"ignored": 1})

    def test_gpus_of_several_models(self):
        export = nsys.Export()
        for gpu, (pid, model) in enumerate([(200, "NVIDIA H100 80GB HBM3"), (100, "NVIDIA A100-SXM4-80GB")]):
            export.add("TARGET_INFO_GPU", id=gpu, name=model)
            export.add("TARGET_INFO_CUDA_DEVICE", gpuId=gpu, cudaId=0, pid=pid)
            export.nvtx("aten::mm, op_id = 1, sizes = [[64, 64], [64, 64]]", 1500, 9000, pid=pid)
            launching(export, pid=pid)

        path = self.file(export)
        text("--save", self.folder / "saved.json", path)
        for file in path, self.folder / "saved.json":
            self.assertEqual(pick(rows("rates", file), "op", "flop"), [("aten::mm", 2 * 2 * 64 ** 3)])
            self.assertIn("A100", text("-r", "rates", "-f", "rank=0", file))
            self.assertIn("H100", text("-r", "rates", "-f", "rank=1", file))

        del export.tables["TARGET_INFO_CUDA_DEVICE"]
        self.assertNotRegex(text("-r", "rates", self.file(export)), "[AH]100")


class Ranges(ExportCase):
    def test_kinds(self):
        export = nsys.Export()
        export.nvtx("a category", -5000, None, 33)
        export.nvtx("open", 0, None)
        export.nvtx(None, 1000, 5000, textId=export.string("registered"))
        export.nvtx("crossing", 3000, 9000, nsys.START_END, endGlobalTid=nsys.global_id(PID, 5))
        export.nvtx("instant", 4000, None, nsys.MARK)

        events = report("events", self.file(export))
        self.assertEqual(pick(events["rows"], "name", "start_ns", "dur_ns", "unfinished"),
                         [("open", 0, 9000, True), ("registered", 1000, 4000, False), ("crossing", 3000, 6000, False)])
        self.assertEqual(warning_counts(events), {"unfinished": 1})

    def test_a_started_range_is_no_work_but_may_be_a_step(self):
        export = nsys.Export()
        export.nvtx("pushed", 1000, 2000)
        export.nvtx("request", 0, 4000, nsys.START_END)
        export.nvtx("request", 5000, 9000, nsys.START_END)
        path = self.file(export)

        self.assertNotIn("request", text("-r", "summary", path).split("Heaviest")[1].split("\n\n")[0])
        self.assertEqual(len(rows("steps", "--step", "request", path)), 2)

    def test_a_saved_export_has_the_same_heaviest_calls(self):
        export = launching()
        export.nvtx("request", 0, 900000, nsys.START_END)
        path, saved = self.file(export), self.folder / "saved.json"
        text("--save", saved, path)

        self.assertEqual(*(text(each).split("Heaviest on cpu")[1].split("Activity")[0] for each in (path, saved)))

    def test_a_merge_counts_a_report_that_was_not_exported(self):
        folder = self.file(launching(), name="job/a.sqlite").parent
        self.write("job/a.nsys-rep", b"NVIDIA Tegra Profiler Report 2024.1\0")
        self.assertNotIn("unreadable", warning_counts(report("ops", "--merge", folder)))

        self.write("job/b.nsys-rep", b"NVIDIA Tegra Profiler Report 2024.1\0")
        self.assertEqual(warning_counts(report("ops", "--merge", folder))["unreadable"], 1)

    def test_markdown_has_the_findings(self):
        self.assertIn("is the straggler", text("-F", "markdown", SAMPLES / "simulated-nsys.sqlite.gz"))

    def test_what_pytorch_appends(self):
        export = nsys.Export()
        export.nvtx("aten::mm, seq = 5, op_id = 7, sizes = [[8, 4], [4, 2]], input_op_ids = [(3,0), (0,-1)]", 0, 30)
        export.nvtx("aten::mm, op_id = 8", 40, 50)
        self.assertEqual(pick(rows("ops", self.file(export), "-g", "shapes"), "name", "shapes"),
                         [("aten::mm", "[[8, 4], [4, 2]]"), ("aten::mm", None)])

    def test_each_process_names_its_domains(self):
        export = nsys.Export()
        for at, (name, pid, domain) in enumerate([("plain", 1, 0), ("a", 1, 1), ("b", 2, 1), ("c", 3, 1)]):
            export.nvtx(name, at * 10, at * 10 + 9 - at, pid=pid, domainId=domain)
        export.nvtx("NCCL", 0, None, nsys.DOMAIN, pid=1, tid=9, domainId=1)
        export.nvtx("MPI", 0, None, nsys.DOMAIN, pid=2, domainId=1)
        self.assertEqual(pick(rows("ops", self.file(export), "-g", "args.domain"), "name", "args.domain"),
                         [("plain", None), ("a", "NCCL"), ("b", "MPI"), ("c", "1")])

    def test_hints_suit_an_export(self):
        export = nsys.Export()
        export.nvtx("alone", 0, 10)
        self.assertIn("nsys -t cuda", text("-r", "gpu", self.file(export)))


class Waits(ExportCase):
    def predicted_wall(self, *recordings, awaited=None):
        """Stream 8 waits for the 100 us of "first" on stream 7, which is then halved."""
        export = nsys.Export()
        for number, name in enumerate(["cudaLaunchKernel", "cudaEventRecord", "cudaEventRecord", "cudaStreamWaitEvent",
                                       "cudaLaunchKernel"]):
            export.call(name, number * 1000, number * 1000 + 500, number)
        export.kernel("first", 2000, 102000, 0)
        export.kernel("second", 102000, 112000, 4, stream=8)
        export.on_device(nsys.SYNC, 3000, 3500, 3, stream=8, eventId=5, syncType=0, eventSyncId=awaited)

        for correlation, stream, occurrence in recordings:
            export.add(nsys.CUDA_EVENT, streamId=stream, correlationId=correlation, globalPid=nsys.global_id(PID),
                       eventId=5, eventSyncId=occurrence)
        return rows("summary", self.file(export), "--what-if", "0.5:first")[0]["wall_ns"]

    def test_the_latest_recording_is_awaited(self):
        self.assertEqual(self.predicted_wall((1, 9, None), (2, 7, None)), 62000)

    def test_a_numbered_recording_is_awaited(self):
        self.assertEqual(self.predicted_wall((1, 7, 1), (2, 9, 2), awaited=1), 62000)

    def test_the_context_tells_a_waits_device(self):
        export = launching(device=1)
        export.call("cudaStreamSynchronize", 12000, 26000, 2)
        export.on_device(nsys.SYNC, 12000, 26000, 2, device=0, eventId=nsys.NO_ID)
        text("--save", self.folder / "saved.json", self.file(export))
        waits = [event for event in events_of(self.folder / "saved.json") if event.get("cat") == "cuda_sync"]
        self.assertEqual(pick(waits, "pid"), [1])


class Ranks(ExportCase):
    def test_a_folder_merges_by_the_sessions_clocks(self):
        self.file(launching(), name="job/a.sqlite")
        self.file(launching(nsys.Export(start=nsys.SESSION_START + 7000)), name="job/b.sqlite")

        normalized = launching(nsys.Export(), at=nsys.SESSION_START + 9000)
        self.file(normalized, name="job/c.sqlite")
        self.assertEqual(pick(rows("ranks", "--merge", self.folder / "job"), "rank", "start_ns", "busy_ns"),
                         [(0, 0, 20000), (1, 7000, 20000), (2, 9000, 20000)])

    def test_a_longer_process_is_no_straggler_without_a_collective(self):
        export = launching(launching(), pid=200)
        export.nvtx("more", 30000, 90000, pid=200)
        path = self.file(export)
        self.assertEqual(pick(rows("ranks", path), "straggler"), [False, False])
        self.assertIn("No straggler can be told: rank 1 runs longest", text("-r", "ranks", path))

    def test_the_sample(self):
        self.assertEqual(pick(rows("ranks", SAMPLES / "simulated-nsys.sqlite.gz"), "straggler"), [False, True])


class SimulatedJob(ExportCase):
    SETTINGS = Settings(ranks=2, steps=2, layers=1, slow_rank=1)

    def setUp(self):
        super().setUp()
        self.export = self.file(nsys.job(self.SETTINGS))

    def test_it_reads_as_pytorchs_traces_do(self):
        write_job(simulate(self.SETTINGS), self.folder / "job")
        for name in "gpu", "ranks", "steps":
            with self.subTest(name):
                self.assertEqual(rows(name, self.export), rows(name, "--merge", self.folder / "job"))

        kernels = ["-f", "target=gpu", "-g", "step"]
        self.assertEqual(rows("ops", self.export, *kernels), rows("ops", "--merge", self.folder / "job", *kernels))

    def test_saving_keeps_the_reports(self):
        for path in self.export, self.file(nsys.seed(), name="seed.sqlite"):
            saved = path.with_suffix(".json")
            text("--save", saved, path)
            self.assertTrue(events_of(saved))

            for name in "gpu", "ops", "steps", "work", "path", "rates":
                with self.subTest(file=path.name, report=name):
                    self.assertEqual(rows(name, saved), rows(name, path))

    def test_a_prediction_compares_with_the_run(self):
        diff = rows("diff", "-d", "--what-if", "0.5:kind=compute", "-f", "kind=compute", self.export)
        self.assertTrue(diff)
        for row in diff:
            self.assertAlmostEqual(row["b_total_ns"], row["a_total_ns"] / 2, delta=row["a_calls"])


class Comparing(ExportCase):
    def test_less_work_in_the_same_time_gets_a_caution(self):
        def window(name, kernels, length):
            export = nsys.Export()
            export.nvtx("all", 0, length)
            for number in range(kernels):
                launching(export, at=number * 30000, correlation=number)
            return self.file(export, name=name)

        for kernels, length, is_cautioned in (8, 400000, True), (10, 400000, False), (8, 300000, False):
            diff = report("diff", "-d", window("a", 10, 400000), window("b", kernels, length))
            self.assertEqual("got less done" in str(diff["warnings"]), is_cautioned)


if __name__ == "__main__":
    unittest.main()

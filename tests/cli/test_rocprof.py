"""AMD's profilers: rocprofv3's database, rocmProfileData's, and the older rocprof's results.json."""
import sqlite3
import sys
import unittest
from contextlib import closing

from harness import ROOT, SAMPLES, Case, failure, pick, report, rows, run, text, trace, warning_counts

sys.path.insert(0, str(ROOT / "tests" / "tools"))
from simulate_rocpd import MODEL, Recording  # noqa: E402


def totals(path, *options):
    return {row["name"]: (row["calls"], row["total_ns"]) for row in rows("ops", *options, path)}


def device_times(path):
    return {row["name"]: row["self_device_ns"] for row in rows("ops", "-f", "target=cpu or target=gpu", path)
            if row["target"] == "cpu" and row["self_device_ns"]}


class Amd(Case):
    def database(self, name="results.db"):
        self.path = self.folder / name
        connection = sqlite3.connect(self.path, isolation_level=None)
        connection.execute("PRAGMA synchronous = OFF")
        self.addCleanup(connection.close)
        return connection

    def saved(self, path, *options):
        text("--save", self.folder / "saved.json", *options, path)
        return self.folder / "saved.json"

    def assert_reopens(self, path):
        saved = self.saved(path)
        self.assertEqual(totals(saved), totals(path))
        self.assertEqual(device_times(saved), device_times(path))
        for name in "gpu", "gaps", "path":
            self.assertEqual(rows(name, saved), rows(name, path), name)


class Rocpd(Amd):
    def program(self):
        recording = Recording(self.database())
        recording.range("forward", 1000, 2000)
        recording.range('load "a"', 1500, 2500, kind="Process")
        recording.kernel("gemm", 3000, 7000, recording.call("hipLaunchKernel", 1600, 1700))
        recording.copy(False, 7000, 7500, recording.call("hipMemcpyAsync", 2100, 2200), 4096)
        graph = recording.call("hipGraphLaunch", 2300, 2400)
        recording.kernel("node", 4000, 4100, graph, stream=2, gpu=1)
        recording.kernel("node", 4200, 4400, graph, stream=2, gpu=1)
        recording.mark("checkpoint", 2600)
        return recording

    def test_work_goes_to_its_range_or_call(self):
        self.program()
        self.assertEqual(totals(self.path), {
            "forward": (1, 1000), 'load "a"': (1, 1000), "gemm": (1, 4000), "node": (2, 300),
            "hipLaunchKernel": (1, 100), "hipMemcpyAsync": (1, 100), "hipGraphLaunch": (1, 100),
            "Memcpy DtoH (Device -> Host)": (1, 500)})
        self.assertEqual(device_times(self.path), {"forward": 4000, "hipMemcpyAsync": 500, "hipGraphLaunch": 300})
        self.assertEqual(pick(rows("gpu", self.path), "device", "busy_ns"), [(0, 4500), (1, 300)])
        self.assertEqual(report("ops", self.path)["warnings"], [])

    def test_saving(self):
        self.program()
        self.assert_reopens(self.path)
        for word in MODEL, "checkpoint":
            self.assertIn(word, (self.folder / "saved.json").read_text())

    def test_arguments(self):
        self.program()
        self.assertEqual(set(totals(self.path, "-f", "args.grid.0=4 args.grid.1=2 args.block.0=256")), {"gemm", "node"})
        self.assertEqual(len(totals(self.path, "-f", "args.bytes=4096 args.name_id=MEMORY_COPY_DEVICE_TO_HOST")), 1)

    def test_secrets_stay_in_the_file(self):
        recording = self.program()
        recording.add("info_node", hostname="SECRET-host", machine_id="SECRET-id")
        recording.connection.execute(
            f"UPDATE {recording.table('info_process')} SET command = 'SECRET --key', environment = 'TOKEN=SECRET'")

        outputs = [text(self.path), self.saved(self.path).read_text()]
        outputs += [text("-r", name, "-F", "json", self.path) for name in ("events", "slowest", "gpu", "timeline")]
        outputs += [str(run("-r", "ops", "-g", f"args.{key}", self.path).stdout) for key in ("command", "hostname")]
        for output in outputs:
            self.assertNotIn("SECRET", output)
        self.assertNotIn("1234567", outputs[1])

    def test_recordings_in_one_file_are_ranks_though_their_ids_repeat(self):
        connection = self.database()
        for number, (pid, name) in enumerate([(100, "a"), (200, "b"), (100, "c")]):
            recording = Recording(connection, pid, number)
            recording.range(name, 10, 50)
            recording.kernel(f"{name}_kernel", 100, 200 + number, recording.call(f"hipLaunch_{name}", 20, 30))

        self.assertEqual(device_times(self.path), {"a": 100, "b": 101, "c": 102})
        self.assertEqual(pick(rows("gpu", self.path), "rank", "busy_ns"), [(0, 100), (1, 101), (2, 102)])
        self.assertEqual(set(totals(self.path, "-f", "args.name_id=hipLaunch_b")), {"hipLaunch_b"})
        self.assert_reopens(self.path)

    def test_kernels_alone(self):
        Recording(self.database()).kernel("gemm", 100, 300, 5)
        self.assertEqual(pick(rows("gpu", self.path), "busy_ns", "unattributed"), [(200, 1)])

    def test_a_wait_is_for_the_stream_that_its_arguments_name(self):
        recording = Recording(self.database())
        recording.kernel("awaited", 100, 900, recording.call("hipLaunchKernel", 10, 20, stream="0xa"), stream=1)
        recording.kernel("bystander", 100, 990, recording.call("hipLaunchKernel", 20, 30, stream="0xb"), stream=2)
        recording.call("hipEventRecord", 30, 35, event="0xe", stream="0xb")
        recording.call("hipEventRecord", 35, 40, event="0xe", stream="0xa")
        recording.call("hipStreamWaitEvent", 40, 50, event="0xe", stream="0xc")
        recording.kernel("last", 1000, 2000, recording.call("hipLaunchKernel", 50, 60, stream="0xc"), stream=3)

        names = pick(rows("path", self.path), "name")
        self.assertIn("awaited", names)
        self.assertNotIn("bystander", names)
        self.assert_reopens(self.path)

    def test_what_is_not_read_is_counted(self):
        recording = self.program()
        recording.add("memory_allocate", start=1, end=2)
        recording.add("memory_allocate", start=3, end=4)
        recording.kernel("backwards", 500, 400)
        self.assertEqual(sorted(warning_counts(report("ops", self.path)).values()), [1, 2])

    def test_an_unknown_version_is_refused(self):
        Recording(self.database(), version="4.0.0").kernel("gemm", 1, 2)
        self.assertIn("version 4.0.0", failure(self.path))

    def test_a_missing_column_is_named(self):
        recording = self.program()
        recording.connection.execute(f"ALTER TABLE {recording.table('kernel_dispatch')} RENAME agent_id TO other")
        self.assertIn("no column agent_id", failure(self.path))

    def test_the_sample_agrees_with_the_trace_that_it_was_made_from(self):
        for name in "gpu", "steps":
            self.assertEqual(rows(name, SAMPLES / "simulated-rocprof.db.gz"),
                             rows(name, SAMPLES / "simulated-training.json.gz"))


class Rpd(Amd):
    def write_sessions(self, version):
        """Two processes, whose ids differ only above 32 bits."""
        arguments = "rocpd_ustring" if version >= 3 else "rocpd_string"
        with closing(self.database("trace.rpd")) as connection:
            connection.executescript(f"""
                CREATE TABLE rocpd_metadata(tag, value);
                CREATE TABLE rocpd_string(id INTEGER PRIMARY KEY, string);
                CREATE TABLE IF NOT EXISTS {arguments}(id INTEGER PRIMARY KEY, string);
                CREATE TABLE rocpd_api(id INTEGER PRIMARY KEY, pid, tid, start, "end", apiName_id, args_id);
                CREATE TABLE rocpd_op(id INTEGER PRIMARY KEY, gpuId, queueId, start, "end", description_id, opType_id);
                CREATE TABLE rocpd_api_ops(api_id, op_id);
                CREATE TABLE rocpd_kernelapi(api_ptr_id INTEGER PRIMARY KEY, gridX, gridY, gridZ,
                                             workgroupX, workgroupY, workgroupZ);
                INSERT INTO rocpd_metadata VALUES('schema_version', '{version}');""")
            for n, launch in (1, "hipLaunchKernel"), (2, "hipExtModuleLaunchKernel"):
                at = n << 32
                connection.executescript(f"""
                    INSERT INTO rocpd_string VALUES({at + 1}, ''), ({at + 2}, 'UserMarker'), ({at + 3}, '{launch}'),
                        ({at + 4}, 'gemm{n}'), ({at + 5}, 'Task'), ({at + 6}, 'FillBuffer');
                    INSERT INTO {arguments} VALUES({at + 7}, 'layer{n}');
                    INSERT INTO rocpd_api VALUES({at + 1}, {n}0, {n}0, 10, 90, {at + 2}, {at + 7}),
                        ({at + 2}, {n}0, {n}0, 20, 30, {at + 3}, {at + 1});
                    INSERT INTO rocpd_op VALUES({at + 1}, {n}, 0, 100, {100 + 50 * n}, {at + 4}, {at + 5}),
                        ({at + 2}, {n}, 0, 300, 310, {at + 1}, {at + 6});
                    INSERT INTO rocpd_api_ops VALUES({at + 2}, {at + 1});
                    INSERT INTO rocpd_kernelapi VALUES({at + 2}, 512, 1, 1, 256, 1, 1);""")

    def check_sessions(self):
        self.assertEqual(pick(rows("gpu", self.path), "rank", "device", "busy_ns"), [(0, 1, 60), (1, 2, 110)])
        self.assertEqual(device_times(self.path), {"layer1": 50, "layer2": 100, "(unattributed)": 20})
        self.assertEqual(totals(self.path)["Memset (Device)"], (2, 20))
        self.assertEqual(set(totals(self.path, "-f", "args.args_id=layer2")), {"layer2"})
        self.assertEqual(set(totals(self.path, "-f", "args.grid.0=512")), {"hipLaunchKernel"})
        self.assertEqual(set(totals(self.path, "-f", "args.grid.0=2")), {"hipExtModuleLaunchKernel"})
        self.assert_reopens(self.path)

    def test_schema_2(self):
        self.write_sessions(2)
        self.check_sessions()

    def test_schema_3(self):
        self.write_sessions(3)
        self.check_sessions()

    def test_schema_4(self):
        self.write_sessions(4)
        self.assertIn("version 4", failure(self.path))


def result(name, pid, tid, start, end, **more):
    arguments = {"BeginNs": start, "EndNs": end, "pid": 517, "DurationNs": end - start, **more}
    return {"ph": "X", "name": name, "pid": str(pid), "tid": str(tid), "ts": str(start // 1000),
            "dur": str(max(1, (end - start) // 1000)), "args": {key: str(value) for key, value in arguments.items()}}


class Results(Amd):
    def results(self):
        return self.input(trace([
            {}, result("forward", 0, 517, 9000, 20000), result("hipLaunchKernel", 2, 517, 10100, 10600),
            result("hipGetLastError", 2, 517, 10700, 10750),
            result("gemm", 8, 1, 30250, 32750, **{"dev-id": 2, "stream-id": 1}),
            {"ph": "s", "ts": 10, "id": 0, "pid": 2, "tid": 517, "cat": "DataFlow", "name": "dep"},
            {"ph": "t", "ts": 30, "id": 0, "pid": 8, "tid": 1, "cat": "DataFlow", "name": "dep"}],
            otherData={"host": "SECRET"}))

    def test_true_times_and_launches(self):
        path = self.results()
        self.assertEqual(totals(path), {"forward": (1, 11000), "hipLaunchKernel": (1, 500), "hipGetLastError": (1, 50),
                                        "gemm": (1, 2500)})
        self.assertEqual(device_times(path), {"forward": 2500})
        self.assertEqual(pick(rows("gpu", path), "device", "busy_ns"), [(2, 2500)])
        self.assertEqual(report("ops", path)["warnings"], [])

    def test_saving(self):
        self.assert_reopens(self.results())
        self.assertNotIn("SECRET", (self.folder / "saved.json").read_text())

    def test_a_saved_prediction_keeps_its_times(self):
        self.assertEqual(totals(self.saved(self.results(), "--what-if", "0.5:gemm"))["gemm"], (1, 1250))


class Unread(Amd):
    FILES = {"1_results.json": '{"rocprofiler-sdk-tool":[{"metadata":{}}]}',
             "1_kernel_trace.csv": '"Kind","Agent_Id","Queue_Id"\n"KERNEL_DISPATCH","Agent 4",1\n',
             "1_hip_api_trace.csv": '"Domain","Function","Process_Id"\n'}

    def test_advice(self):
        for name, content in self.FILES.items():
            self.assert_refused(run(self.write(name, content)), "rocprofv3's", "--output-format rocpd")

    def test_a_folder_opens_by_its_database(self):
        for name, content in self.FILES.items():
            self.write(name, content)
        Recording(self.database()).kernel("gemm", 100, 300)
        self.assertEqual(totals(self.folder)["gemm"], (1, 200))


if __name__ == "__main__":
    unittest.main()

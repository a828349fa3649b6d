#!/usr/bin/env python3
"""Writes generated databases in the manner of Nsight Systems' SQLite export.

    simulate_nsys.py data/samples/simulated-nsys.sqlite.gz    the sample: simulate_training.py's job on two GPUs
    simulate_nsys.py --rows 2000000 FILE                      ranges, calls and kernels for the benchmark
    simulate_nsys.py --seed tests/fuzz/seeds/nsys/small.sqlite
"""
import argparse
import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any, Optional, Union

from simulate_training import A100, Settings, simulate

Value = Union[None, int, float, str, bytes]
Event = dict[str, Any]

CUPTI = "CUPTI_ACTIVITY_KIND_"
KERNEL, MEMCPY, MEMSET, GRAPH = CUPTI + "KERNEL", CUPTI + "MEMCPY", CUPTI + "MEMSET", CUPTI + "GRAPH_TRACE"
RUNTIME, SYNC, CUDA_EVENT, NVTX = CUPTI + "RUNTIME", CUPTI + "SYNCHRONIZATION", CUPTI + "CUDA_EVENT", "NVTX_EVENTS"
MARK, PUSH_POP, START_END, DOMAIN = 34, 59, 60, 75
NO_ID = 4294967295
PID = 100
SESSION_START = 1_750_000_000_000_000_000


def global_id(pid: int, tid: int = 0) -> int:
    return 1 << 48 | pid << 24 | tid


class Export:
    """Gathers rows. A table has the columns that its rows name, and times are in nanoseconds."""

    def __init__(self, version: str = "3.20.2", start: int = SESSION_START) -> None:
        self.tables: dict[str, list[dict[str, Value]]] = {}
        self.strings: dict[str, int] = {}
        self.add("META_DATA_EXPORT", name="EXPORT_SCHEMA_VERSION", value=version)
        self.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=start)

    def add(self, table: str, /, **row: Value) -> None:
        self.tables.setdefault(table, []).append(row)

    def string(self, text: str) -> int:
        return self.strings.setdefault(text, len(self.strings))

    def nvtx(self, text: Optional[str], start: int, end: Optional[int], kind: int = PUSH_POP, pid: int = PID,
             tid: int = 0, **more: Value) -> None:
        self.add(NVTX, start=start, end=end, eventType=kind, text=text, globalTid=global_id(pid, tid or pid),
                 textId=None, domainId=0)
        self.tables[NVTX][-1].update(more)

    def call(self, name: str, start: int, end: int, correlation: int, pid: int = PID, tid: int = 0,
             event_class: int = 0) -> None:
        self.add(RUNTIME, start=start, end=end, eventClass=event_class, globalTid=global_id(pid, tid or pid),
                 correlationId=correlation, nameId=self.string(name), returnValue=0)

    def on_device(self, table: str, start: int, end: int, correlation: int, pid: int = PID, device: int = 0,
                  stream: int = 7, **more: Value) -> None:
        self.add(table, start=start, end=end, deviceId=device, contextId=1, streamId=stream, correlationId=correlation,
                 globalPid=global_id(pid), **more)

    def kernel(self, name: str, start: int, end: int, correlation: int, **more: Any) -> None:
        self.on_device(KERNEL, start, end, correlation, demangledName=self.string(name),
                       shortName=self.string(name.partition("<")[0]), gridX=108, gridY=2, gridZ=1, blockX=256,
                       blockY=1, blockZ=1, **more)

    def write(self, path: Path, page_size: int = 4096, script: str = "") -> Path:
        """`script` is SQL to run at the end."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)

        with closing(sqlite3.connect(path)) as database:
            database.executescript(f"PRAGMA page_size = {page_size}; PRAGMA synchronous = OFF;"
                                   "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT)")
            database.executemany("INSERT INTO StringIds (value, id) VALUES (?, ?)", self.strings.items())

            for table, rows in self.tables.items():
                columns = list(dict.fromkeys(column for row in rows for column in row))
                database.execute(f"CREATE TABLE {table} ({','.join(columns)})")
                database.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(columns))})",
                                     ([row.get(column) for column in columns] for row in rows))
            database.commit()
            database.executescript(script)
        return path


def add_device_event(export: Export, event: Event, start: int, end: int, pid: int) -> None:
    arguments = event["args"]
    place = {"correlation": arguments["correlation"], "pid": pid, "device": arguments["device"],
             "stream": arguments["stream"]}

    if event["cat"] == "kernel":
        export.kernel(event["name"], start, end, **place)
    elif event["cat"] == "gpu_memcpy":
        direction, source, target = (1, 1, 2) if "HtoD" in event["name"] else (2, 2, 1)
        export.on_device(MEMCPY, start, end, **place, bytes=arguments["bytes"], copyKind=direction, srcKind=source,
                         dstKind=target)
    else:
        recording = arguments.get("wait_on_cuda_event_record_corr_id")
        export.on_device(SYNC, start, end, **place, syncType=0, eventId=recording or NO_ID)
        if recording:
            export.add(CUDA_EVENT, deviceId=arguments["device"], streamId=arguments["wait_on_stream"],
                       correlationId=recording, globalPid=global_id(pid), eventId=recording)


def range_text(event: Event, number: int) -> str:
    """As PyTorch's emit_nvtx(record_shapes=True) writes it."""
    if event["cat"] != "cpu_op":
        return str(event["name"])

    sizes = event["args"].get("Input Dims")
    return f"{event['name']}, op_id = {number}" + (f", sizes = {sizes}" if sizes else "")


def add_rank(export: Export, trace: bytes) -> None:
    """Adds a trace of simulate_training.py as a process."""
    document = json.loads(trace)
    events = [event for event in document["traceEvents"] if event["ph"] == "X"]
    pid = next(event["pid"] for event in events if event["cat"] == "cpu_op")
    device = document["distributedInfo"]["rank"]

    export.add("PROCESSES", globalPid=global_id(pid), pid=pid, name="python")
    export.add("TARGET_INFO_GPU", id=device, name=str(A100["name"]))
    for tid, name in (pid, "python"), (pid + 1, "pt_autograd_0"):
        export.add("ThreadNames", nameId=export.string(name), globalTid=global_id(pid, tid))

    for number, event in enumerate(events):
        start = round(event["ts"] * 1000)
        end = start + round(event["dur"] * 1000)
        if event["cat"] in ("cpu_op", "user_annotation"):
            export.nvtx(range_text(event, number), start, end, pid=pid, tid=event["tid"])
        elif event["cat"] == "cuda_runtime":
            export.call(event["name"] + "_v3020", start, end, event["args"]["correlation"], pid, event["tid"])
        elif event["cat"] != "python_function":
            add_device_event(export, event, start, end, pid)


def job(settings: Settings) -> Export:
    export = Export()
    export.add("META_DATA_EXPORT", name="EXPORT_PRODUCT_NAME", value="tracetop's simulate_nsys.py")
    for result in simulate(settings):
        add_rank(export, result.trace)
    return export


def seed() -> Export:
    """A row or two of each table."""
    export = Export()
    export.add("TARGET_INFO_GPU", id=1, name="NVIDIA H100")
    export.add("TARGET_INFO_CUDA_DEVICE", gpuId=1, cudaId=0, pid=PID)
    export.nvtx("engine", 0, None, DOMAIN, domainId=1)
    export.nvtx("open", 0, None)
    export.nvtx("aten::mm, op_id = 1, sizes = [[8, 4], [4, 2]]", 1000, 9000, domainId=1)
    export.nvtx(None, 2000, 30000, START_END, textId=export.string("request"))
    export.nvtx("here", 2500, None, MARK)

    for number, name in enumerate(["cudaLaunchKernel_v7000", "cudaEventRecord", "cudaStreamWaitEvent", "cudaMemcpy"]):
        export.call(name, 2000 + number * 1000, 2500 + number * 1000, number)
    export.kernel("gemm<float>", 3000, 12000, 0)
    export.kernel("ncclAllReduce", 4000, 15000, 0, pid=PID + 1)
    export.add(CUDA_EVENT, streamId=7, correlationId=1, globalPid=global_id(PID), eventId=5)
    export.on_device(SYNC, 4000, 4500, 2, stream=8, eventId=5)
    export.on_device(MEMCPY, 13000, 14000, 3, stream=8, bytes=64, copyKind=2, srcKind=2, dstKind=0)
    return export


def write_large(path: Path, rows: int) -> None:
    """Of every four rows two are nested ranges, one a call and one its kernel, with the columns of a real export."""
    export = Export()
    for number in range(200):
        export.string(f"void at::native::kernel_{number}<float, (int)4>(int, T2, T3)")
    launch = export.string("cudaLaunchKernel_v7000")

    turns = f"WITH RECURSIVE turns(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM turns LIMIT {rows // 4})"
    thread = f"{global_id(PID, PID)} AS globalTid"
    export.write(path, script=f"""
        CREATE TABLE {NVTX} AS {turns}
        SELECT i * 20000 + depth * 1000 AS start, i * 20000 + 15000 - depth * 1000 AS end, {PUSH_POP} AS eventType,
            NULL AS rangeId, NULL AS category, NULL AS color,
            'aten::op_' || (i % 100 + depth * 100) || ', op_id = ' || (2 * i + depth) AS text, {thread},
            NULL AS endGlobalTid, NULL AS textId, 0 AS domainId
        FROM turns CROSS JOIN (SELECT 0 AS depth UNION ALL SELECT 1);

        CREATE TABLE {RUNTIME} AS {turns}
        SELECT i * 20000 + 3000 AS start, i * 20000 + 9000 AS end, 0 AS eventClass, {thread}, i AS correlationId,
            {launch} AS nameId, 0 AS returnValue, NULL AS callchainId
        FROM turns;

        CREATE TABLE {KERNEL} AS {turns}
        SELECT i * 20000 + 10000 AS start, i * 20000 + 15000 + i * 7919 % 9000 AS end, 0 AS deviceId, 1 AS contextId,
            7 AS streamId, i AS correlationId, {global_id(PID)} AS globalPid, i % 200 AS demangledName,
            i % 200 AS shortName, 32 AS registersPerThread, 108 AS gridX, 1 AS gridY, 1 AS gridZ, 256 AS blockX,
            1 AS blockY, 1 AS blockZ, 0 AS staticSharedMemory, 0 AS dynamicSharedMemory, i AS gridId,
            NULL AS graphNodeId
        FROM turns""")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, metavar="N", help="write this many plain rows")
    parser.add_argument("--seed", action="store_true", help="write the fuzzer's seed")
    options = parser.parse_args()

    if options.rows:
        write_large(options.file, options.rows)
    elif options.seed:
        seed().write(options.file, page_size=512)
    else:
        with tempfile.TemporaryDirectory() as folder:
            data = job(Settings(ranks=2, slow_rank=1)).write(Path(folder) / "sample").read_bytes()
        options.file.write_bytes(gzip.compress(data, mtime=0) if options.file.suffix == ".gz" else data)


if __name__ == "__main__":
    main()

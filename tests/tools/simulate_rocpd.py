#!/usr/bin/env python3
"""Writes databases as rocprofv3 does.

    simulate_rocpd.py --convert TRACE.json.gz OUT.db.gz    a trace of simulate_training.py, as if run on an AMD GPU
    simulate_rocpd.py --spans 2000000 OUT.db               launches and their kernels, for measuring
    simulate_rocpd.py --seed OUT.db                        one row of each kind, in as few bytes as can be
"""
import argparse
import gzip
import json
import sqlite3
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, Optional

LAUNCH_SIZES = " ".join(f"{kind}_size_{axis}" for kind in ("workgroup", "grid") for axis in "xyz")
TABLES = {
    "metadata": "tag value",
    "string": "guid string",
    "info_node": "guid machine_id hostname",
    "info_process": "guid nid pid start end command environment",
    "info_thread": "guid nid pid tid name",
    "info_agent": "guid nid pid type type_index name product_name",
    "info_kernel_symbol": "guid nid pid kernel_name display_name",
    "track": "guid nid pid tid",
    "event": "guid category_id stack_id parent_stack_id correlation_id call_stack line_info extdata",
    "arg": "guid event_id position name value",
    "region": "guid nid pid tid start end name_id event_id extdata",
    "sample": "guid track_id timestamp event_id",
    "kernel_dispatch": f"guid nid pid tid agent_id kernel_id queue_id stream_id start end "
                       f"{LAUNCH_SIZES} event_id extdata",
    "memory_copy": "guid nid pid tid start end name_id dst_agent_id src_agent_id size stream_id event_id extdata",
    "memory_allocate": "guid nid pid start end size",
}
CPU, FIRST_GPU, GPUS = 0, 2, 2  # agents: two sockets come first
MODEL = "AMD Instinct MI300X"
BOOT_NS = 10 ** 15


class Recording:
    """One process's tables. Times are in nanoseconds."""

    def __init__(self, connection: sqlite3.Connection, pid: int = 100, number: int = 1, version: str = "3") -> None:
        self.connection = connection
        self.pid = pid
        self.guid = f"00000000-0000-7000-8000-{number:012}"
        self.names: dict[tuple[str, str], int] = {}
        self.stacks = 0

        for stem, columns in TABLES.items():
            quoted = ",".join(f'"{column}"' for column in columns.split())
            connection.execute(f"CREATE TABLE {self.table(stem)}(id INTEGER PRIMARY KEY,{quoted})")
        self.add("metadata", tag="schema_version", value=version)
        self.add("info_process", id=pid)
        self.add("info_agent", id=CPU, type="CPU", type_index=0)
        for gpu in range(GPUS):
            self.add("info_agent", id=FIRST_GPU + gpu, type="GPU", type_index=gpu, name="gfx942", product_name=MODEL)

    def table(self, stem: str) -> str:
        return f"rocpd_{stem}_{self.guid.replace('-', '_')}"

    def add(self, stem: str, **cells: object) -> int:
        usual = {"guid": self.guid, "nid": 1234567, "pid": self.pid, "tid": self.pid, "extdata": "{}"}
        row = {name: value for name, value in usual.items() if name in TABLES[stem].split()} | cells
        quoted = ",".join(f'"{name}"' for name in row)
        sql = f"INSERT INTO {self.table(stem)}({quoted}) VALUES({','.join('?' * len(row))})"
        return self.connection.execute(sql, list(row.values())).lastrowid or 0

    def named(self, stem: str, column: str, text: str) -> int:
        if (stem, text) not in self.names:
            self.names[stem, text] = self.add(stem, **{column: text})
        return self.names[stem, text]

    def string(self, text: str) -> int:
        return self.named("string", "string", text)

    def event(self, category: str, stack: int, message: Optional[str] = None) -> int:
        return self.add("event", category_id=self.string(category), stack_id=stack, parent_stack_id=0, correlation_id=0,
                        call_stack="{}", line_info="{}", extdata=json.dumps({"message": message} if message else {}))

    def region(self, name: str, start: int, end: int, event: int, tid: Optional[int]) -> None:
        self.add("region", tid=tid or self.pid, start=start, end=end, name_id=self.string(name), event_id=event)

    def call(self, name: str, start: int, end: int, tid: Optional[int] = None, **arguments: str) -> int:
        """Returns the stack id that its work shares."""
        self.stacks += 1
        event = self.event("HIP_RUNTIME_API_EXT", self.stacks)
        self.region(name, start, end, event, tid)
        for position, (key, value) in enumerate(arguments.items()):
            self.add("arg", event_id=event, position=position, name=key, value=value)
        return self.stacks

    def range(self, text: str, start: int, end: int, tid: Optional[int] = None, kind: str = "Thread") -> None:
        self.stacks += 1
        self.region(f"roctx{kind}RangeA", start, end, self.event("MARKER_CORE_RANGE_API", self.stacks, text), tid)

    def mark(self, text: str, time: int) -> None:
        self.add("sample", track_id=self.add("track"), timestamp=time, event_id=self.event("MARKER_CORE_API", 0, text))

    def kernel(self, name: str, start: int, end: int, stack: int = 0, stream: int = 1, gpu: int = 0) -> None:
        self.add("kernel_dispatch", agent_id=FIRST_GPU + gpu, queue_id=stream, stream_id=stream, start=start, end=end,
                 kernel_id=self.named("info_kernel_symbol", "display_name", name),
                 event_id=self.event("KERNEL_DISPATCH", stack),
                 **dict(zip(LAUNCH_SIZES.split(), (256, 1, 1, 1000, 2, 1))))

    def copy(self, to_device: bool, start: int, end: int, stack: int, size: int, stream: int = 1) -> None:
        kind = "MEMORY_COPY_HOST_TO_DEVICE" if to_device else "MEMORY_COPY_DEVICE_TO_HOST"
        source, destination = (CPU, FIRST_GPU) if to_device else (FIRST_GPU, CPU)
        self.add("memory_copy", start=start, end=end, name_id=self.string(kind), src_agent_id=source, size=size,
                 dst_agent_id=destination, stream_id=stream, event_id=self.event("MEMORY_COPY", stack))


def handles_of_calls(events: list[dict[str, Any]]) -> dict[int, dict[str, str]]:
    """By correlation id: the arguments that name streams and events."""
    handles: dict[int, dict[str, str]] = {}
    for event in events:
        arguments = event["args"]
        if arguments.get("stream", -1) >= 0:
            handles.setdefault(arguments["correlation"], {})["stream"] = hex(arguments["stream"] << 12)

        recording = arguments.get("wait_on_cuda_event_record_corr_id")
        if recording is not None:
            handles.setdefault(arguments["correlation"], {})["event"] = hex(recording)
            handles[recording] = {"event": hex(recording), "stream": hex(arguments["wait_on_stream"] << 12)}
    return handles


def convert(trace: Path, connection: sqlite3.Connection) -> None:
    events = [event for event in json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"] if event["ph"] == "X"]
    events.sort(key=lambda event: bool(event["cat"] != "cuda_runtime"))
    handles = handles_of_calls(events)
    recording = Recording(connection, Counter(event["pid"] for event in events).most_common(1)[0][0])
    stacks: dict[int, int] = {}

    for event in events:
        name, category, link = event["name"], event["cat"], event["args"].get("correlation")
        start = BOOT_NS + round(event["ts"] * 1000)
        end = start + round(event["dur"] * 1000)

        if category == "cuda_runtime":
            name = name.replace("cuda", "hip")
            stacks[link] = recording.call(name, start, end, event["tid"], **handles.get(link, {}))
        elif category in ("cpu_op", "user_annotation"):
            recording.range(name, start, end, event["tid"])
        elif category == "kernel":
            name = name.replace("ampere_bf16_gemm", "Cijk_Alik_Bljk_BBS").replace("ampere", "gfx942")
            recording.kernel(name, start, end, stacks[link], event["tid"])
        elif category == "gpu_memcpy":
            recording.copy("HtoD" in name, start, end, stacks[link], event["args"]["bytes"], event["tid"])


def write_many(spans: int, connection: sqlite3.Connection) -> None:
    """Each span also has a row of events. The rows are doubled in SQL, which is much faster than adding each."""
    recording = Recording(connection)
    pairs, period = 50, 10_000
    for i in range(pairs):
        start = BOOT_NS + i * period
        launch = recording.call("hipLaunchKernel", start, start + 3000)
        recording.kernel(f"kernel_{i}", start + 5000, start + 12000, launch)

    while 2 * pairs < spans:
        more = min(pairs, (spans + 1) // 2 - pairs)
        shifts = {"start": pairs * period, "end": pairs * period, "event_id": 2 * pairs, "stack_id": pairs}
        for stem, count in ("event", 2 * more), ("region", more), ("kernel_dispatch", more):
            cells = ",".join(f'"{name}"+{shifts[name]}' if name in shifts else name for name in TABLES[stem].split())
            table = recording.table(stem)
            connection.execute(f"INSERT INTO {table} SELECT NULL,{cells} FROM {table} WHERE id <= {count}")
        pairs += more


def write_seed(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA page_size = 512")
    recording = Recording(connection)
    recording.range("step", 10, 900)
    recording.range("load", 5, 50, kind="Process")
    recording.kernel("gemm", 100, 400, recording.call("hipLaunchKernel", 20, 30, stream="0x1"))
    recording.call("hipEventRecord", 40, 45, event="0xe", stream="0x1")
    recording.call("hipStreamWaitEvent", 50, 55, event="0xe", stream="0x2")
    recording.copy(False, 410, 500, recording.call("hipMemcpyAsync", 60, 70, stream="0x2"), 64, stream=2)
    recording.call("hipStreamSynchronize", 80, 510, stream="0x2")
    recording.mark("done", 600)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--convert", type=Path)
    what.add_argument("--spans", type=int)
    what.add_argument("--seed", action="store_true")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=options.output.parent) as folder:
        path = Path(folder) / "results.db"
        connection = sqlite3.connect(path)
        if options.convert:
            convert(options.convert, connection)
        elif options.seed:
            write_seed(connection)
        else:
            write_many(options.spans, connection)
        connection.commit()
        connection.close()

        if options.output.suffix == ".gz":
            options.output.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        else:
            path.replace(options.output)


if __name__ == "__main__":
    main()

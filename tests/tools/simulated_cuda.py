"""A discrete-event simulation of host threads and CUDA streams, which records them as Kineto would.

Time is in integer nanoseconds. A host thread runs ahead on a clock of its own, and meets the simulation's only where it
blocks. Each piece of device work is a process that waits for its launch, its stream and its peers.
"""
import heapq
import itertools
import random
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Iterator, Mapping, Optional

LAUNCH_CALL_NS, SHORT_CALL_NS = 6_000, 1_500
LAUNCH_LATENCY_NS, STREAM_LATENCY_NS, WAKE_UP_NS = 4_000, 1_200, 5_000
JITTER = 0.03

Arguments = Mapping[str, object]
Block = tuple[int, int]  # of device memory: its address and size


@dataclass
class Signal:
    """Something that happens once."""
    time: Optional[int] = None
    waiting: list["Process"] = field(default_factory=list)


Process = Iterator[Signal]  # it yields what it waits for


class Simulation:
    def __init__(self) -> None:
        self.now = 0
        self.agenda: list[tuple[int, int, Signal]] = []
        self.order = itertools.count()

    def at(self, time: int, signal: Optional[Signal] = None) -> Signal:
        assert time >= self.now
        signal = signal or Signal()
        heapq.heappush(self.agenda, (time, next(self.order), signal))
        return signal

    def advance(self, process: Process) -> None:
        for signal in process:
            if signal.time is None:
                signal.waiting.append(process)
                return

    def run(self) -> None:
        while self.agenda:
            self.now, _, signal = heapq.heappop(self.agenda)
            signal.time = self.now
            for process in signal.waiting:
                self.advance(process)


@dataclass
class Collective:
    """Its transfer begins when the last rank has arrived, and ends on all of them together."""
    ranks: int
    arrivals: list[int] = field(default_factory=list)
    complete: Signal = field(default_factory=Signal)


@dataclass(eq=False)
class Work:
    name: str
    kind: str  # compute, comm or copy
    duration: int  # of a collective, the transfer alone
    arguments: Arguments = field(default_factory=dict)
    collective: Optional[Collective] = None
    callers: tuple[str, ...] = ()  # the host spans around its launch, outermost first
    launched: int = 0
    start: int = 0
    end: int = 0
    done: Signal = field(default_factory=Signal)


@dataclass
class Stream:
    number: int
    awaited: list[Work] = field(default_factory=list)  # what must end before its next work starts


@dataclass(frozen=True)
class CudaEvent:
    stream: int
    correlation: int
    awaited: tuple[Work, ...]


@dataclass(frozen=True)
class Gap:
    start: int
    end: int
    ended_by: Work

    @property
    def waits_for_host(self) -> bool:
        return self.ended_by.launched > self.start


@dataclass(frozen=True)
class Usage:
    """How a GPU spent a stretch of time."""
    busy: int
    compute: int
    comm: int
    exposed_comm: int


class Machine:
    """One process and its GPU. Its threads take turns, so they share a clock and a stack of open spans."""

    def __init__(self, simulation: Simulation, device: int, host_factor: float, resident_bytes: int) -> None:
        self.simulation = simulation
        self.device = device
        self.host_factor = host_factor
        self.pid = self.thread = 4000 + 100 * device
        self.clock = 0
        self.random = random.Random(0)

        self.events: list[Arguments] = []
        self.open_spans: list[tuple[str, int]] = []
        self.external_ids, self.correlations = itertools.count(1), itertools.count(1)

        self.work: list[Work] = []
        self.running: list[Work] = []
        self.history: list[tuple[int, tuple[Work, ...]]] = []  # each change in what is running

        self.allocated = self.reserved = resident_bytes
        self.free_blocks: defaultdict[int, list[int]] = defaultdict(list)

    def jittered(self, duration: float) -> int:
        return round(duration * (1 + JITTER * (2 * self.random.random() - 1)))

    def spend(self, duration: int) -> None:
        self.clock += self.jittered(duration * self.host_factor)

    def record(self, phase: str, category: str, name: str, time: int, stream: Optional[int] = None,
               **more: object) -> None:
        pid, tid = (self.pid, self.thread) if stream is None else (self.device, stream)
        self.events.append({"ph": phase, "cat": category, "name": name, "pid": pid, "tid": tid, "ts": time / 1000,
                            **more})

    def record_on_stream(self, category: str, name: str, stream: int, start: int, end: int, args: Arguments) -> None:
        placed: Arguments = {"device": self.device, "context": 1, "stream": stream, **args}
        self.record("X", category, name, start, stream, dur=(end - start) / 1000, args=placed)

    @contextmanager
    def span(self, category: str, name: str, own_ns: int, arguments: Optional[Arguments] = None) -> Iterator[None]:
        """A host span, which spends most of its own time before its children and the rest after them."""
        start = self.clock
        external_id = next(self.external_ids)
        self.open_spans.append((name, external_id))
        self.spend(own_ns - own_ns // 4)

        yield

        self.spend(own_ns // 4)
        self.open_spans.pop()
        args: dict[str, object] = {} if category == "python_function" else {"External id": external_id}
        args.update(arguments or {})
        self.record("X", category, name, start, dur=(self.clock - start) / 1000, args=args)

    def call_runtime(self, name: str, duration: int, since: Optional[int] = None) -> dict[str, int]:
        """Returns the arguments that tie the call to its effect on the device. A call that blocked began `since`."""
        start = self.clock if since is None else since
        self.spend(duration)

        ids = {"External id": self.open_spans[-1][1], "correlation": next(self.correlations)}
        self.record("X", "cuda_runtime", name, start, dur=(self.clock - start) / 1000, args=ids)
        return ids

    def launch(self, stream: Stream, work: Work) -> None:
        work.callers = tuple(name for name, _ in self.open_spans)
        work.launched = self.clock
        self.work.append(work)

        ids = self.call_runtime("cudaMemcpyAsync" if work.kind == "copy" else "cudaLaunchKernel", LAUNCH_CALL_NS)
        self.record("s", "ac2g", "ac2g", work.launched, id=ids["correlation"])

        self.simulation.advance(self.execute(work, stream.number, stream.awaited, self.clock + LAUNCH_LATENCY_NS, ids))
        stream.awaited = [work]

    def execute(self, work: Work, stream: int, awaited: list[Work], submitted: int, ids: Arguments) -> Process:
        simulation = self.simulation
        for earlier in awaited:
            yield earlier.done
        yield simulation.at(max([submitted, *(earlier.end + STREAM_LATENCY_NS for earlier in awaited)]))

        work.start = simulation.now
        self.running.append(work)
        self.history.append((work.start, tuple(self.running)))

        if work.collective:
            work.collective.arrivals.append(work.start)
            if len(work.collective.arrivals) == work.collective.ranks:
                simulation.at(work.start, work.collective.complete)
            yield work.collective.complete
        yield simulation.at(simulation.now + work.duration)

        work.end = simulation.now
        simulation.at(work.end, work.done)
        self.running.remove(work)
        self.history.append((work.end, tuple(self.running)))

        category = "gpu_memcpy" if work.kind == "copy" else "kernel"
        self.record_on_stream(category, work.name, stream, work.start, work.end, {**ids, **work.arguments})
        self.record("f", "ac2g", "ac2g", work.start, stream, id=ids["correlation"], bp="e")

    def record_event(self, stream: Stream) -> CudaEvent:
        ids = self.call_runtime("cudaEventRecord", SHORT_CALL_NS)
        return CudaEvent(stream.number, ids["correlation"], tuple(stream.awaited))

    def wait_event(self, stream: Stream, event: CudaEvent) -> None:
        start = self.clock
        ids = self.call_runtime("cudaStreamWaitEvent", SHORT_CALL_NS)
        stream.awaited = [*stream.awaited, *event.awaited]

        # Kineto draws this at the time of the call, not while the stream waits.
        self.record_on_stream("cuda_sync", "Stream Wait Event", stream.number, start, self.clock, {
            **ids, "cuda_sync_kind": "Stream Wait Event", "wait_on_stream": event.stream,
            "wait_on_cuda_event_record_corr_id": event.correlation, "wait_on_cuda_event_id": event.correlation})

    def synchronize(self, stream: Stream) -> Process:
        start = self.clock
        for work in stream.awaited:
            yield work.done
        self.clock = max(start, self.simulation.now)

        ids = self.call_runtime("cudaStreamSynchronize", WAKE_UP_NS, since=start)
        self.record_on_stream("cuda_sync", "Stream Sync", stream.number, start, self.clock,
                              {**ids, "cuda_sync_kind": "Stream Sync"})

    def allocate(self, size: int) -> Block:
        """Like PyTorch's, the allocator rounds sizes and keeps what is freed."""
        size += -size % 512
        if not self.free_blocks[size]:
            self.free_blocks[size].append(0x7F00_0000_0000 + self.reserved)
            self.reserved += size

        address = self.free_blocks[size].pop()
        self.record_memory(address, size)
        return address, size

    def free(self, blocks: list[Block]) -> None:
        for address, size in blocks:
            self.free_blocks[size].append(address)
            self.record_memory(address, -size)

    def record_memory(self, address: int, change: int) -> None:
        self.spend(500)
        self.allocated += change
        self.record("i", "cpu_instant_event", "[memory]", self.clock, s="t", args={
            "Device Type": 1, "Device Id": self.device, "Addr": address, "Bytes": change,
            "Total Allocated": self.allocated, "Total Reserved": self.reserved})

    def usage(self, start: int, end: int) -> Usage:
        time_in: defaultdict[frozenset[str], int] = defaultdict(int)
        for (since, running), (until, _) in zip(self.history, self.history[1:]):
            time_in[frozenset(work.kind for work in running)] += max(0, min(until, end) - max(since, start))

        return Usage(
            busy=sum(time for kinds, time in time_in.items() if kinds),
            compute=sum(time for kinds, time in time_in.items() if "compute" in kinds),
            comm=sum(time for kinds, time in time_in.items() if "comm" in kinds),
            exposed_comm=sum(time for kinds, time in time_in.items() if "comm" in kinds and "compute" not in kinds))

    def gaps(self) -> list[Gap]:
        return [Gap(since, until, following[0])
                for (since, running), (until, following) in zip(self.history, self.history[1:])
                if not running and until > since]

#!/usr/bin/env python3
"""Simulates a data-parallel training job, and writes the PyTorch trace of each rank.

    simulate_training.py --ranks 4 --slow-rank 2 FOLDER    a job's traces; its ground truth goes to standard output
    simulate_training.py --samples data/samples            the samples that are shipped

The ground truth comes from the simulation's own books, never from a trace. Jitter depends on the seed and on the place
in the program alone, so two jobs that differ in one factor differ by nothing else.
"""
import argparse
import gzip
import io
import json
import random
from collections import Counter, defaultdict
from contextlib import nullcontext
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import ContextManager, Optional

from simulated_cuda import Arguments, Block, Collective, CudaEvent, Machine, Process, Simulation, Stream, Usage, Work
from simulated_model import ELEMENT_BYTES, PATCH, TOKENS, Layer, Operator, Stage, adamw, build_model, bytes_of

LOADER = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
OPTIMIZER = "Optimizer.step#AdamW.step"
EVALUATE = "autograd::engine::evaluate_function: "
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"

LOADER_NS, ALL_REDUCE_LATENCY_NS = 200_000, 20_000
PCIE_BYTES_PER_NS, NVLINK_BYTES_PER_NS = 24, 180
A100 = {"name": "NVIDIA A100-SXM4-80GB", "totalGlobalMem": 80 << 30, "computeMajor": 8, "computeMinor": 0,
        "numSms": 108}


@dataclass(frozen=True)
class Settings:
    """Each factor multiplies a duration."""
    ranks: int = 2
    steps: int = 3
    layers: int = 2  # transformer blocks
    seed: int = 1
    read_loss_every: int = 1  # steps, and after the last; between readings the host runs ahead
    loader: float = 1.0  # the wait for a batch
    host: float = 1.0  # all other time on the host
    gemm: float = 1.0  # matrix products
    comm: float = 1.0  # all-reduces, without the wait for other ranks
    slow_rank: Optional[int] = None
    slowdown: float = 1.3  # the compute kernels of the slow rank
    dispatch: float = 1.0  # the host's own time in the operators of matrix products
    per_host: Optional[int] = None  # ranks; with it, each trace names its host
    slow_host: Optional[int] = None  # all its ranks are slow

    def __post_init__(self) -> None:
        if min(self.ranks, self.steps, self.layers, self.read_loss_every) < 1:
            raise ValueError("counts must be at least 1")
        if min(self.loader, self.host, self.gemm, self.comm, self.slowdown, self.dispatch) <= 0:
            raise ValueError("factors must be above 0")
        if self.slow_rank is not None and self.slow_rank not in range(self.ranks):
            raise ValueError("the slow rank must be one of the ranks")

    def stated(self) -> dict[str, object]:
        """For a trace's header, which names some only where they are set."""
        unset = [("dispatch", 1), ("per_host", None), ("slow_host", None)]
        return {name: value for name, value in asdict(self).items() if (name, value) not in unset}

    def host_of(self, rank: int) -> Optional[int]:
        return rank // self.per_host if self.per_host else None

    def is_slow(self, rank: int) -> bool:
        return rank == self.slow_rank or (self.slow_host is not None and self.host_of(rank) == self.slow_host)


@dataclass(frozen=True)
class StepTruth:
    host: int  # the length of its span
    period: int
    device: int  # the sum of the work that it launched
    usage: Usage  # during its period


@dataclass(frozen=True)
class RankTruth:
    wall: int
    span: int  # from the first device work to the last
    usage: Usage
    gaps: list[int]
    host_wait: int  # the gaps that began before the next work was launched
    lateness: int  # to all collectives, each against the first rank to arrive
    device_under: dict[str, int]  # by the name of a host span, on either thread
    steps: list[StepTruth]


@dataclass(frozen=True)
class Result:
    """One rank's."""
    trace: bytes
    truth: RankTruth

    def write(self, path: Path) -> Path:
        packed = io.BytesIO()
        with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as file:
            file.write(self.trace)

        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(packed.getvalue())
        return path


class Rank(Machine):
    """The training loop."""

    def __init__(self, simulation: Simulation, rank: int, settings: Settings,
                 collectives: defaultdict[tuple[int, str], Collective]) -> None:
        self.model = build_model(settings.layers)
        self.parameters = sum(stage.parameters for stage in self.model)

        # The weights, the gradient buckets and the optimizer's two moments were allocated before the recording.
        super().__init__(simulation, rank, settings.host, resident_bytes=4 * self.parameters * ELEMENT_BYTES)

        self.settings = settings
        self.collectives = collectives
        self.compute_stream, self.comm_stream = Stream(7), Stream(20)
        self.step = 0
        self.step_ends: list[int] = []
        self.sequence_number = 0
        self.tape: list[tuple[int, list[Block]]] = []  # each layer's sequence number and saved result

    def reseed(self, place: str, on_all_ranks: bool = False) -> None:
        who = "all" if on_all_ranks else self.device
        self.random = random.Random(f"{self.settings.seed} {who} {self.step} {place}")

    def module(self, name: str) -> ContextManager[None]:
        return self.span("python_function", f"nn.Module: {name}", 8_000) if name else nullcontext()

    def run_operator(self, operator: Operator, more: Optional[Arguments] = None) -> list[Block]:
        factor = self.settings.gemm if operator.is_gemm else 1.0
        if self.settings.is_slow(self.device):
            factor *= self.settings.slowdown

        own_ns = round(16_000 * (self.settings.dispatch if operator.is_gemm else 1.0))
        with self.span("cpu_op", operator.name, own_ns, {**(more or {}), **operator.arguments()}):
            result = [self.allocate(operator.result_bytes)] if operator.result_bytes else []
            kernel = Work(operator.kernel, "compute", self.jittered(operator.kernel_ns * factor))
            self.launch(self.compute_stream, kernel)
        return result

    def copy(self, direction: str, size: int) -> None:
        duration = self.jittered(2_000 + size / PCIE_BYTES_PER_NS)
        self.launch(self.compute_stream, Work(f"Memcpy {direction}", "copy", duration, {"bytes": size}))

    def load_batch(self) -> Block:
        with self.span("user_annotation", LOADER, 10_000):
            self.clock += self.jittered(LOADER_NS * self.settings.loader)

        size = bytes_of((TOKENS, PATCH))
        with self.span("cpu_op", "aten::to", 6_000):
            batch = self.allocate(size)
            with self.span("cpu_op", "aten::copy_", 8_000):
                self.copy("HtoD (Pinned -> Device)", size)
        return batch

    def forward_layer(self, layer: Layer) -> None:
        self.sequence_number += 1

        with self.module(layer.module):
            self.record("s", "fwdbwd", "fwdbwd", self.clock, id=self.sequence_number)
            result = self.run_operator(layer.forward, {"Sequence number": self.sequence_number, "Fwd thread id": 0})
        self.tape.append((self.sequence_number, result))

    def forward(self) -> None:
        for stage in self.model:
            self.reseed(f"forward {stage.module}")
            with self.module(stage.module):
                for layer in stage.layers:
                    self.forward_layer(layer)

    def all_reduce(self, stage: Stage) -> CudaEvent:
        """Returns an event that follows it."""
        ranks = self.settings.ranks
        arguments = {"Collective name": "allreduce", "In msg nelems": stage.parameters,
                     "Out msg nelems": stage.parameters, "dtype": "BFloat16", "Group size": ranks,
                     "Process Group Name": "0"}

        self.reseed(f"transfer {stage.module}", on_all_ranks=True)
        ring_bytes = stage.parameters * ELEMENT_BYTES * 2 * (ranks - 1) / ranks
        transfer = self.jittered((ALL_REDUCE_LATENCY_NS + ring_bytes / NVLINK_BYTES_PER_NS) * self.settings.comm)
        work = Work(ALL_REDUCE, "comm", transfer, arguments, self.collectives[self.step, stage.module])

        self.reseed(f"all-reduce {stage.module}")
        with self.span("cpu_op", "c10d::allreduce_", 15_000):
            with self.span("cpu_op", "record_param_comms", 20_000, arguments):
                self.wait_event(self.comm_stream, self.record_event(self.compute_stream))
                with self.span("user_annotation", "nccl:all_reduce", 15_000):
                    self.launch(self.comm_stream, work)
                return self.record_event(self.comm_stream)

    def backward_layer(self, layer: Layer) -> None:
        sequence_number, saved = self.tape.pop()
        arguments = {"Sequence number": sequence_number, "Fwd thread id": 1}
        self.spend(2_000)

        with self.span("cpu_op", EVALUATE + layer.node, 8_000, arguments):
            self.record("f", "fwdbwd", "fwdbwd", self.clock, id=sequence_number, bp="e")
            with self.span("cpu_op", layer.node, 5_000, arguments):
                gradients = [block for operator in layer.backward for block in self.run_operator(operator)]
            self.free(saved + gradients)

    def backward(self) -> None:
        """The autograd thread works while the main one waits."""
        self.thread = self.pid + 1
        reduced = []

        for stage in reversed(self.model):
            self.reseed(f"backward {stage.module}")
            for layer in reversed(stage.layers):
                self.backward_layer(layer)

            if self.settings.ranks > 1:
                with self.span("cpu_op", EVALUATE + "torch::autograd::AccumulateGrad", 8_000):
                    reduced.append(self.all_reduce(stage))

        self.reseed("wait for gradients")
        for event in reduced:
            with self.span("cpu_op", "record_param_comms", 4_000, {"Collective name": "wait"}):
                self.wait_event(self.compute_stream, event)

        self.reseed("optimizer")
        self.thread = self.pid

    def read_loss(self) -> Process:
        with self.span("cpu_op", "aten::item", 2_000), self.span("cpu_op", "aten::_local_scalar_dense", 6_000):
            self.copy("DtoH (Device -> Pinned)", ELEMENT_BYTES)
            yield from self.synchronize(self.compute_stream)

    def train(self) -> Process:
        for self.step in range(1, self.settings.steps + 1):
            self.reseed("start")

            with self.span("user_annotation", f"ProfilerStep#{self.step}", 40_000):
                batch = self.load_batch()
                with self.span("user_annotation", "forward", 20_000):
                    self.forward()
                with self.span("user_annotation", "backward", 80_000):
                    self.backward()
                with self.span("user_annotation", OPTIMIZER, 150_000):
                    self.run_operator(adamw(self.parameters))

                self.free([batch])
                if self.step % self.settings.read_loss_every == 0 or self.step == self.settings.steps:
                    yield from self.read_loss()
            self.step_ends.append(self.clock)

    def trace(self) -> bytes:
        names = [("process_name", self.pid, 0, "name", "python"), ("process_labels", self.pid, 0, "labels", "CPU"),
                 ("thread_name", self.pid, self.pid, "name", f"thread {self.pid} (python)"),
                 ("thread_name", self.pid, self.pid + 1, "name", f"thread {self.pid + 1} (pt_autograd_0)"),
                 ("process_name", self.device, 0, "name", "python"),
                 ("process_labels", self.device, 0, "labels", f"GPU {self.device}")]
        for stream in self.compute_stream, self.comm_stream:
            names.append(("thread_name", self.device, stream.number, "name", f"stream {stream.number} "))
        metadata = [{"ph": "M", "name": name, "pid": pid, "tid": tid, "args": {key: value}}
                    for name, pid, tid, key, value in names]

        host = self.settings.host_of(self.device)
        header = json.dumps({
            **({} if host is None else {"host_name": f"node{host}"}),
            "simulated": {"by": "tracetop's simulate_training.py", "settings": self.settings.stated()},
            "schemaVersion": 1,
            "deviceProperties": [{"id": device, **A100} for device in range(self.settings.ranks)],
            "distributedInfo": {"backend": "nccl", "rank": self.device, "world_size": self.settings.ranks}})

        # Kineto too writes like events together, and they compress better so.
        events = sorted(self.events, key=lambda event: (event["cat"], event["ph"]))
        lines = ",\n".join(json.dumps(event) for event in [*metadata, *events])
        return f'{header[:-1]}, "traceEvents": [\n{lines}\n]}}\n'.encode()

    def step_truths(self) -> list[StepTruth]:
        truths = []
        span_start = period_start = 0

        for step, span_end in enumerate(self.step_ends, 1):
            launched = [work for work in self.work if work.callers[0] == f"ProfilerStep#{step}"]
            period_end = max(span_end, *(work.end for work in launched))
            truths.append(StepTruth(span_end - span_start, period_end - period_start,
                                    sum(work.end - work.start for work in launched),
                                    self.usage(period_start, period_end)))
            span_start, period_start = span_end, period_end
        return truths

    def truth(self) -> RankTruth:
        device_under: Counter[str] = Counter()
        for work in self.work:
            device_under.update(dict.fromkeys(work.callers, work.end - work.start))

        gaps = self.gaps()
        return RankTruth(
            wall=self.clock, span=self.history[-1][0] - self.history[0][0], usage=self.usage(0, self.clock),
            gaps=[gap.end - gap.start for gap in gaps],
            host_wait=sum(gap.end - gap.start for gap in gaps if gap.waits_for_host),
            lateness=sum(work.start - work.collective.arrivals[0] for work in self.work if work.collective),
            device_under=dict(device_under), steps=self.step_truths())


def simulate(settings: Settings) -> list[Result]:
    simulation = Simulation()
    collectives: defaultdict[tuple[int, str], Collective] = defaultdict(lambda: Collective(settings.ranks))
    ranks = [Rank(simulation, rank, settings, collectives) for rank in range(settings.ranks)]

    for rank in ranks:
        simulation.advance(rank.train())
    simulation.run()

    assert all(len(rank.step_ends) == settings.steps for rank in ranks), "deadlock"
    return [Result(rank.trace(), rank.truth()) for rank in ranks]


def write_job(results: list[Result], folder: Path) -> list[Path]:
    return [result.write(folder / f"simulated-rank-{rank}.json.gz") for rank, result in enumerate(results)]


def write_samples(folder: Path) -> None:
    starved = Settings(ranks=4, steps=3, layers=3, loader=30, comm=14)
    simulate(starved)[0].write(folder / "simulated-training.json.gz")

    straggling = Settings(ranks=4, steps=2, layers=2, slow_rank=2)
    write_job(simulate(straggling), folder / "simulated-ranks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", action="store_true", help="write the samples, whose settings are fixed")
    for setting in fields(Settings):
        is_factor = isinstance(setting.default, float)
        parser.add_argument("--" + setting.name.replace("_", "-"), type=float if is_factor else int,
                            default=setting.default, metavar="FACTOR" if is_factor else "N",
                            help="default: %(default)s")
    options = parser.parse_args()

    if options.samples:
        write_samples(options.folder)
        return

    try:
        settings = Settings(**{setting.name: getattr(options, setting.name) for setting in fields(Settings)})
    except ValueError as error:
        parser.error(str(error))

    results = simulate(settings)
    write_job(results, options.folder)
    print(json.dumps([asdict(result.truth) for result in results]))


if __name__ == "__main__":
    main()

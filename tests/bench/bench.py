"""Measures tracetop on generated traces and prints each figure beside its target.

Usage: bench.py BUILD_FOLDER [main] [analyses] [awkward] [scale] [latency] [predict] [databases] [follow] [digests]
                [writing] [callers] [cores] [huge]

Traces are kept in $BENCH_DIR, by default BUILD_FOLDER/bench-data. A missed target is marked and does not change the
exit status, since times depend on the machine; a wrong answer or a failed command does.
"""
import gzip
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO, Callable, Dict, Iterator, List, NamedTuple, Optional, Sequence, Union

HERE = Path(__file__).resolve().parent
MB = 1e6
REPEATS = 3

Command = Sequence[Union[str, Path]]


class Trace(NamedTuple):
    shape: str
    spans: int


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: float


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    bytes_read: int


class Step(NamedTuple):
    title: str
    keys: str
    target_ms: Optional[int] = None


SHORT = Trace("short", 2_000_000)
LONG = Trace("short", 20_000_000)
HUGE = Trace("short", 100_000_000)
PYTORCH = Trace("pytorch", 1_000_000)
STACKS = Trace("stacks", 1_000_000)
MODEL = Trace("model", 1_000_000)
TENSILE = Trace("tensile", 2_850_000)
DEVICE = Trace("device", 394_000)
OVER_4_GB = Trace("bulky", 1_000_000)


def tour() -> Iterator[Step]:
    """Keys that visit every pane. Each step leaves the view as the next one needs it."""
    moves = "Down " * 12 + "PgDn PgDn Up Right Left End Home"
    typing = "/ f u n c t i o n _ 1 2 Backspace Backspace 3 Esc"
    for key, pane in zip("123456", ["Overview", "Tree", "Timeline", "Ops", "Device", "Slowest"]):
        yield Step(f"{pane}: open", key)
        yield Step(f"{pane}: move", moves, 16)
        if pane == "Timeline":
            yield Step("Timeline: zoom", "Down " * 2 + "w " * 24 + "s " * 12, 16)
            yield Step("Timeline: pan", "d " * 12 + "a " * 6 + ". . , 0", 16)
        yield Step(f"{pane}: filter keystroke", typing, 50)
    yield Step("Details", "6 i" + " Down" * 12 + " i", 100)
    yield Step("Compare: open", "A B 7")
    yield Step("Compare: move", moves, 16)


def measure_once(command: Command, output: Optional[IO[str]] = None) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=output or subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status:
        sys.exit(f"bench: failed: {' '.join(map(str, command))}")
    rss_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * rss_unit)


def measure(*commands: Command, repeats: int = REPEATS) -> List[Cost]:
    """The median cost of each command. They take turns, so that a busy moment slows all alike."""
    rounds = [[measure_once(command) for command in commands] for _ in range(repeats)]
    return [Cost(*(statistics.median(values) for values in zip(*costs))) for costs in zip(*rounds)]


def against(value: float, limit: float, digits: int = 2) -> str:
    return f"{value:.{digits}f} / {limit:.{digits}f}{'' if value <= limit else ' MISSED'}"


def memory(peak_bytes: float, trace: Trace, bytes_per_span: int = 64) -> str:
    return against(peak_bytes / MB, trace.spans * bytes_per_span / MB + 48, 0)


def print_table(title: str, rows: List[List[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}")
    for name, *cells in rows:
        aligned = (cell.rjust(width + 1) for cell, width in zip(cells, widths[1:]))
        print(" ", name.ljust(widths[0]), *aligned, flush=True)


class Bench:
    def __init__(self, build: Path) -> None:
        self.tracetop = build / "tracetop"
        self.tools = build / "tests" / "bench"
        self.cache = Path(os.environ.get("BENCH_DIR") or build / "bench-data")

    def file(self, trace: Trace) -> Path:
        """The gzipped trace, named after a sample of its shape so that a changed generator makes it afresh."""
        generate = [str(self.tools / "generate"), trace.shape]
        sample = hashlib.sha256(subprocess.check_output(generate + ["1000"])).hexdigest()[:8]
        path = self.cache / f"{trace.shape}-{trace.spans}-{sample}.gz"
        if not path.exists():
            print(f"generating {path}", file=sys.stderr)
            self.cache.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            with partial.open("wb") as out, subprocess.Popen(generate + [str(trace.spans)],
                                                             stdout=subprocess.PIPE) as writer:
                subprocess.run(["gzip", "-1" if trace in (OVER_4_GB, HUGE) else "-6"], stdin=writer.stdout, stdout=out,
                               check=True)
            if writer.returncode:
                sys.exit(f"bench: could not generate {path}")
            partial.rename(path)
        return path

    def report(self, name: str, trace: Trace, *options: str) -> Command:
        return [self.tracetop, "-r", name, *options, self.file(trace)]

    def gunzip(self, trace: Trace) -> Command:
        return ["gzip", "-dc", self.file(trace)]

    def expect_calls(self, trace: Trace, expected: int, *options: str) -> None:
        """A time means nothing unless every span was read."""
        command = self.report("slowest", trace, "-n", "1", "-F", "json", *options)
        calls = json.loads(subprocess.check_output(command))["totals"]["rows"]
        if calls != expected:
            sys.exit(f"bench: {self.file(trace)}: found {calls} spans, not {expected}")

    def main(self) -> None:
        rows = [["trace", "spans", "tracetop s", "CPU s", "gzip -dc s", "ratio / target", "MB / target", "Python s",
                 "Python MB"]]
        for trace, target in (SHORT, 0.5), (PYTORCH, 0.3), (STACKS, 0.3), (TENSILE, 1.0), (DEVICE, 1.0):
            self.expect_calls(trace, trace.spans)
            ours, gzip = measure(self.report("ops", trace), self.gunzip(trace))
            python = measure_once([sys.executable, HERE / "baseline.py", trace.shape, self.file(trace)])
            rows.append([trace.shape, f"{trace.spans:,}", f"{ours.seconds:.2f}", f"{ours.cpu_seconds:.2f}",
                         f"{gzip.seconds:.2f}", against(ours.seconds / gzip.seconds, target),
                         memory(ours.peak_bytes, trace), f"{python.seconds:.1f}", f"{python.peak_bytes / MB:.0f}"])
        print_table(f"tracetop -r ops on gzipped traces (median of {REPEATS}; Python once)", rows)

    def cores(self) -> None:
        rows = [["trace", "one core s", "two cores s", "ratio / least"]]
        for trace in SHORT, PYTORCH, STACKS:
            with tempfile.NamedTemporaryFile("w", dir=self.file(trace).parent) as plain:
                measure_once(self.gunzip(trace), plain.file)
                first, second = sorted(os.sched_getaffinity(0))[:2]
                one, two = measure(*(["taskset", "-c", cores, str(self.tracetop), "-r", "ops", plain.name]
                                     for cores in (f"{first}", f"{first},{second}")), repeats=11)

            ratio = one.seconds / two.seconds
            rows.append([trace.shape, f"{one.seconds:.2f}", f"{two.seconds:.2f}",
                         f"{ratio:.2f} / 1.70{'' if ratio >= 1.7 else ' MISSED'}"])
        print_table("tracetop -r ops on plain files (median of 11)", rows)

    def analyses(self) -> None:
        self.expect_calls(MODEL, MODEL.spans)
        reports = ["work", "operators", "calls", "rates", "memory", "alive", "steps", "layers"]
        plain, *costs = measure(*(self.report(name, MODEL, "-n", "100") for name in ["ops", *reports]))

        rows = [["report", "seconds", "ratio to ops / target", "more bytes a span"]]
        for name, cost in zip(reports, costs):
            rows.append([name, f"{cost.seconds:.2f}", against(cost.seconds / plain.seconds, 2.0),
                         f"{(cost.peak_bytes - plain.peak_bytes) / MODEL.spans:.0f}"])
        print_table(f"Reports on a model's {MODEL.spans:,} spans, where -r ops takes {plain.seconds:.2f} s", rows)

        rows = [["trace", "seconds", "ratio to ops / target", "more bytes a span / target"]]
        for trace in MODEL, PYTORCH, SHORT:
            plain, path = measure(*(self.report(name, trace, "-n", "100") for name in ("ops", "path")))
            rows.append([trace.shape, f"{path.seconds:.2f}", against(path.seconds / plain.seconds, 2.0),
                         against((path.peak_bytes - plain.peak_bytes) / trace.spans, 64, 0)])
        print_table("tracetop -r path", rows)

    def run_pipeline(self, name: str, *change: str) -> Path:
        path = self.cache / f"pipeline-{name}.json"
        self.cache.mkdir(parents=True, exist_ok=True)
        path.write_bytes(subprocess.check_output([str(self.tools / "pipeline"), *change]))
        return path

    def wall_ms(self, path: Path, *options: str) -> float:
        summary = subprocess.check_output([self.tracetop, "-r", "summary", "-F", "json", *options, path],
                                          stderr=subprocess.DEVNULL)
        return float(json.loads(summary)["totals"]["wall_ns"]) / 1e6

    def predict(self) -> None:
        recorded = [self.run_pipeline(f"recorded-{i}") for i in range(REPEATS)]
        before = statistics.median(map(self.wall_ms, recorded))

        rows = [["stage", "factor", "predicted ms", "measured ms", "error %"]]
        for stage, factor in ("decode", "0.8"), ("decode", "0.25"), ("store", "0.5"), ("fetch", "0.5"), ("fetch", "4"):
            predicted = statistics.median(self.wall_ms(path, "--what-if", f"{factor}:name={stage}")
                                          for path in recorded)
            measured = statistics.median(self.wall_ms(self.run_pipeline("changed", stage, factor))
                                         for _ in range(REPEATS))
            rows.append([stage, factor, f"{predicted:.0f}", f"{measured:.0f}",
                         f"{100 * (predicted / measured - 1):+.1f}"])
        print_table(f"--what-if on a real pipeline that takes {before:.0f} ms (median of {REPEATS})", rows)

    def awkward(self) -> None:
        reports = ["ops", "summary", "tree", "slowest", "events"]
        rows = [["trace", *reports, "diff", "ops MB / target"]]
        for shape in "short", "pairs", "names", "tracks", "deep", "overlapping", "reversed":
            sizes = Trace(shape, 250_000), Trace(shape, 1_000_000)
            costs = [[measure_once(self.report(name, trace, "-n", "100")) for trace in sizes] for name in reports]
            costs.append([measure_once(self.report("diff", trace, "-n", "100", "-d", str(self.file(trace))))
                          for trace in sizes])
            cells = [f"{large.cpu_seconds:.2f} x{large.cpu_seconds / small.cpu_seconds:.1f}" for small, large in costs]
            rows.append([shape, *cells, memory(costs[0][1].peak_bytes, sizes[1])])
        print_table("CPU seconds at 1,000,000 spans, and growth from 250,000 (x4 is linear, x16 quadratic)", rows)

    def scale(self) -> None:
        self.expect_calls(LONG, LONG.spans)
        small, large = measure(self.report("ops", SHORT), self.report("ops", LONG))
        self.expect_calls(OVER_4_GB, 1, "-f", "args.last=1")
        bulky = measure_once(self.report("ops", OVER_4_GB))
        print_table("tracetop -r ops at scale", [
            ["trace", "seconds", "MB / target", "time growth / target", "memory growth / target"],
            [f"{SHORT.spans:,} spans", f"{small.seconds:.2f}", memory(small.peak_bytes, SHORT), "", ""],
            [f"{LONG.spans:,} spans", f"{large.seconds:.2f}", memory(large.peak_bytes, LONG),
             against(large.seconds / small.seconds, 12, 1), against(large.peak_bytes / small.peak_bytes, 12, 1)],
            ["4.4 GB of text", f"{bulky.seconds:.2f}", memory(bulky.peak_bytes, OVER_4_GB), "", ""]])

    def latency(self) -> None:
        explore = self.tools / "latency"
        rows = [["trace", "seconds", "ratio to gzip -dc / target"]]
        for trace in SHORT, PYTORCH:
            ours, gzip = measure([explore, self.file(trace)], self.gunzip(trace))
            rows.append([trace.shape, f"{ours.seconds:.2f}", against(ours.seconds / gzip.seconds, 1.0)])
        print_table("From start to the first frame and exit", rows)
        for trace in SHORT, LONG:
            self.time_keys(trace, list(tour()))

    def huge(self) -> None:
        self.time_keys(HUGE, [step for step in tour() if step.title.startswith("Timeline")])

    def time_keys(self, trace: Trace, steps: List[Step]) -> None:
        with tempfile.TemporaryFile("w+") as output:
            cost = measure_once([self.tools / "latency", self.file(trace), *(step.keys for step in steps)], output)
            output.seek(0)
            times = [list(map(float, line.split())) for line in output]

        rows = [["slowest key of", "ms / target", "CPU ms", "ms without looking for a key"]]
        for step, (wall, cpu, deaf) in zip([Step("First frame", ""), *steps], times):
            rows.append([step.title, against(wall, step.target_ms, 1) if step.target_ms else f"{wall:.1f}",
                         f"{cpu:.1f}", against(deaf, 100, 1)])
        rows.append(["Peak MB", memory(cost.peak_bytes, trace, 80), "", ""])
        print_table(f"Key to frame at {trace.spans:,} spans, 200x50", rows)

    def follow(self) -> None:
        with tempfile.TemporaryDirectory(dir=self.file(SHORT).parent) as folder:
            path = Path(folder) / "growing.json"
            with path.open("w+b") as file:
                # Not by way of our own memory, whose peak every later command would inherit as its own.
                subprocess.run(self.gunzip(SHORT), stdout=file, check=True)
                tail_start = file.seek(-1000, os.SEEK_END)
                tail = file.read()
                file.seek(tail_start)
                file.write(tail[:tail.rindex(b"]")].rstrip() + b",\n")
                file.truncate()
            self.follow_reading(path)

            rows = [["pane", "after a quiet spell / target", "after an update / target", "key / target",
                     "taking an update / target"]]
            lines = subprocess.check_output([self.tools / "following", path], text=True).splitlines()
            for pane, line in zip(["Overview", "Tree", "Timeline", "Ops", "Slowest"], lines):
                quiet, busy, key, update = map(float, line.split())
                rows.append([pane, against(quiet, 1000, 0), against(busy, 1000, 0), against(key, 16, 0),
                             against(update, 50, 0)])
            print_table(f"From an append to its frame, and keys meanwhile, in ms at {SHORT.spans:,} spans", rows)

    def follow_reading(self, path: Path) -> None:
        """Linux tells what a process has read."""
        with subprocess.Popen([self.tracetop, "--follow", "-r", "summary", "-F", "json", path], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as process:
            def used_so_far(spans: int) -> Usage:
                assert process.stdout
                while spans and json.loads(process.stdout.readline())["rows"][0]["spans"] < spans:
                    pass
                ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
                read = Path(f"/proc/{process.pid}/io").read_text().split()[1]
                return Usage(time.perf_counter(), sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(read))

            loaded = used_so_far(SHORT.spans)
            time.sleep(10)
            idle = used_so_far(0)
            with path.open("a") as file:
                file.write('{"name":"late","ph":"X","ts":100000000,"dur":1,"pid":1,"tid":9},\n')
            updated = used_so_far(SHORT.spans + 1)
            peak = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
            process.kill()

        print_table(f"--follow -r summary on {path.stat().st_size / MB:.0f} MB of text", [
            ["MB read for one more event / target", against((updated.bytes_read - idle.bytes_read) / MB, 1)],
            ["% of a core while nothing comes / target",
             against(100 * (idle.cpu_seconds - loaded.cpu_seconds) / (idle.seconds - loaded.seconds), 1)],
            ["peak MB", f"{int(peak) * 1024 / MB:.0f}"]])

    def writing(self) -> None:
        daisy = Trace("daisy", 250_000)
        save: List[Union[str, Path]] = ["--save", "/dev/null"]
        cases = [(trace, "--save", save) for trace in (Trace("async", 50_000), Trace("short", 1_000_000),
                                                       Trace("pairs", 1_000_000), STACKS, DEVICE, daisy)]
        cases += [(daisy, "--validate", ["--validate"]), (daisy, "--combine", ["--combine", self.file(daisy)])]

        rows = [["trace", "spans", "option", "seconds", "load s", "ratio / target"]]
        for trace, name, options in cases:
            both = [str(self.file(trace)), "--merge"] if name == "--combine" else []
            load, cost = measure(self.report("ops", trace, *both), [self.tracetop, *options, self.file(trace)])
            rows.append([trace.shape, f"{trace.spans:,}", name, f"{cost.seconds:.2f}", f"{load.seconds:.2f}",
                         against(cost.seconds / load.seconds, 5, 1)])
        print_table(f"Reading a trace's events again (median of {REPEATS})", rows)

    def callers(self) -> None:
        explore: Command = [self.tools / "latency", self.file(STACKS), "2"]
        steps = [Step("open", "V"), Step("unfold", "Down Down Down" + " Right" * 12, 100),
                 Step("filter keystroke", "/ f o r w a r d _ 1 Enter", 100), Step("clear the filter", "/ Backspace" +
                                                                                  " Backspace" * 8 + " Enter", 100)]
        with tempfile.TemporaryFile("w+") as output:
            tree, cost = measure_once(explore), measure_once([*explore, *(step.keys for step in steps)], output)
            output.seek(0)
            times = [float(line.split()[0]) for line in output][2:]

        rows = [[step.title, against(wall, step.target_ms, 0) if step.target_ms else f"{wall:.0f}"]
                for step, wall in zip(steps, times)]
        rows.append(["bytes a span beyond Tree", against((cost.peak_bytes - tree.peak_bytes) / STACKS.spans, 100, 0)])
        print_table(f"Callers on {STACKS.spans:,} spans of deep stacks: the slowest key in ms / target", rows)

    def many_digests(self, folder: Path, ranks: int) -> Path:
        """Copies of those of a small simulated job, each with a rank and a host of its own."""
        traces, few, many = folder / "traces", folder / "few", folder / "many"
        subprocess.run([sys.executable, HERE.parent / "tools" / "simulate_training.py", traces, "--ranks", "16",
                        "--steps", "20", "--slow-rank", "0"], stdout=subprocess.DEVNULL, check=True)
        subprocess.run([self.tracetop, "--digest", few, traces], stdout=subprocess.DEVNULL, check=True)
        slow, *usual = sorted((json.loads(gzip.decompress(path.read_bytes())) for path in few.iterdir()),
                              key=lambda digest: "rank-0." not in digest["path"])

        many.mkdir()
        for rank in range(ranks):
            model = slow if rank == ranks // 3 else usual[rank % len(usual)]
            digest = {**model, "world_size": ranks, "host": f"node{rank // 8}", "path": f"/traces/rank{rank}.json"}
            digest["names"] = [*model["names"], str(rank)]
            digest["recordings"] = [[len(model["names"]) + 1, *model["recordings"][0][1:]]]
            text = json.dumps(digest, separators=(",", ":"))
            (many / f"{rank}.digest.gz").write_bytes(gzip.compress(text.encode(), 6))
        return many

    def digest_sizes(self, folder: Path) -> None:
        """Small traces are left out: the names of their ops are most of them."""
        rows = [["trace", "MB of text", "KB of digest", "% / target"]]
        for path in sorted((HERE.parents[2] / "shared" / "corpus" / "pytorch").glob("*.json.gz")):
            text = len(gzip.decompress(path.read_bytes()))
            if text < MB:
                continue

            subprocess.run([self.tracetop, "--digest", folder / path.name, path], capture_output=True, check=True)
            size = sum(digest.stat().st_size for digest in (folder / path.name).iterdir())
            rows.append([path.name, f"{text / MB:.1f}", f"{size / 1000:.1f}", against(100 * size / text, 2)])
        print_table("Digests of the corpus's traces", rows)

    def digests(self) -> None:
        ranks = 4096
        with tempfile.TemporaryDirectory() as folder:
            self.digest_sizes(Path(folder))
            many = self.many_digests(Path(folder), ranks)
            found = json.loads(subprocess.check_output([self.tracetop, "--merge", "-r", "ranks", "-F", "json", many]))
            if found["totals"]["straggler"] != ranks // 3:
                sys.exit(f"bench: {many}: the straggler is not rank {ranks // 3}")

            rows = [["report", "tracetop s", "gzip -dc s", "ratio / target", "MB / target"]]
            for name in "summary", "ops", "steps":
                ours, theirs = measure([self.tracetop, "--merge", "-r", name, many],
                                       ["gzip", "-dc", *sorted(many.iterdir())])
                rows.append([name, f"{ours.seconds:.2f}", f"{theirs.seconds:.2f}",
                             against(ours.seconds / theirs.seconds, 3), against(ours.peak_bytes / MB, 500, 0)])
            print_table(f"{ranks:,} digests of 20 steps (median of {REPEATS})", rows)

    def databases(self) -> None:
        trace, simulator = Trace("nsys", 2_000_000), HERE.parent / "tools" / "simulate_nsys.py"
        path = self.cache / f"nsys-{trace.spans}-{hashlib.sha256(simulator.read_bytes()).hexdigest()[:8]}.sqlite"
        if not path.exists():
            partial = path.with_suffix(".partial")
            subprocess.run([sys.executable, simulator, "--rows", str(trace.spans), partial], check=True)
            partial.rename(path)

        summary = json.loads(subprocess.check_output([self.tracetop, "-r", "summary", "-F", "json", path]))
        if summary["rows"][0]["spans"] != trace.spans:
            sys.exit(f"bench: {path}: found {summary['rows'][0]['spans']} spans, not {trace.spans}")

        tables = ["NVTX_EVENTS", "CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_KERNEL"]
        ours, theirs = measure([self.tracetop, "-r", "ops", path],
                               ["sqlite3", "-readonly", path, *(f"SELECT * FROM {table}" for table in tables)])
        print_table(f"tracetop -r ops on a database (median of {REPEATS})", [
            ["trace", "rows", "tracetop s", "sqlite3 s", "ratio / target", "MB / target"],
            [trace.shape, f"{trace.spans:,}", f"{ours.seconds:.2f}", f"{theirs.seconds:.2f}",
             against(ours.seconds / theirs.seconds, 1.5), memory(ours.peak_bytes, trace, 80)]])


def main(arguments: List[str]) -> None:
    parts: Dict[str, Callable[[Bench], None]] = {"main": Bench.main, "analyses": Bench.analyses,
                                                 "awkward": Bench.awkward, "scale": Bench.scale,
                                                 "latency": Bench.latency, "predict": Bench.predict,
                                                 "databases": Bench.databases, "follow": Bench.follow,
                                                 "digests": Bench.digests, "writing": Bench.writing,
                                                 "callers": Bench.callers, "cores": Bench.cores, "huge": Bench.huge}
    if not arguments or not set(arguments[1:]) <= set(parts):
        sys.exit(__doc__)
    bench = Bench(Path(arguments[0]).resolve())
    print(subprocess.check_output([bench.tracetop, "-V"], text=True).strip(), f"on {os.cpu_count()} processors")
    for name in arguments[1:] or parts:
        parts[name](bench)


if __name__ == "__main__":
    main(sys.argv[1:])

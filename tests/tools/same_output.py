"""Shows where two builds differ, for a change that should alter nothing.

    python3 tests/tools/same_output.py BEFORE AFTER [FOLDER]...

BEFORE and AFTER are build folders with tracetop and tests/screen/replay. Every report, a saved trace, comparisons and
seeded key replays are run on each trace below the FOLDERs, or on the samples and cases. BEFORE's answers are kept in
its folder, so that later runs take half as long.
"""
import difflib
import hashlib
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUFFIXES = {".json", ".gz", ".log", ".csv"}
COMMON_REPORTS = "summary events tree ops slowest timeline".split()
OWN_REPORTS = {"pytorch": "gpu gaps steps ranks", "tensorcast": "averages bounds", "tensile": "problems",
               "tenstorrent": "launches labels zones sequence cores"}
NARROWINGS = [["-f", "dur>2us or !e", "-g", "cat"], ["--range", "20us..3ms", "--skip-first", "1"]]
TOUR = " ".join(f"{pane} shot V shot V shot V shot V Down Enter shot i shot i Esc" for pane in range(1, 8))

Command = list[str]


def execute(build: Path, command: Command) -> bytes:
    done = subprocess.run([build / command[0], *command[1:]], capture_output=True, stdin=subprocess.DEVNULL,
                          check=False, env={**os.environ, "LC_ALL": "C.UTF-8"})
    return done.stdout + done.stderr + b"exit %d\n" % done.returncode


def remembered(build: Path, command: Command) -> bytes:
    path = build / "answers" / hashlib.sha256(repr(command).encode()).hexdigest()
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(execute(build, command))
    return path.read_bytes()


def commands(before: Path, trace: str, neighbour: str, seed: int) -> Iterator[Command]:
    summary = ["tracetop", "-r", "summary", "-F", "json", trace]
    yield summary
    answer = remembered(before, summary)
    if not answer.endswith(b"exit 0\n"):
        return

    own = next((names for family, names in OWN_REPORTS.items() if f'"family": "{family}"'.encode() in answer), "")
    for report in COMMON_REPORTS + own.split():
        yield ["tracetop", "-r", report, "-n", "300", trace]
        yield ["tracetop", "-r", report, "-n", "3000", "-F", "json", trace]
    for report, narrowing in zip(("tree", "ops"), NARROWINGS):
        yield ["tracetop", "-r", report, "-F", "csv", "-n", "3000", *narrowing, trace]

    yield ["tracetop", "--validate", trace]
    yield ["tracetop", "--save", "/dev/stdout", "-f", "dur>20us", trace]
    yield ["tracetop", "-d", "-F", "json", "--fail-over", "5", neighbour, trace]
    yield ["tracetop", "--merge", neighbour, trace]
    yield ["tests/screen/replay", "120x36", TOUR, trace, neighbour]
    keys = " ".join(f"random:{seed * 100 + turn},12 size:100x30 shot" for turn in range(16))
    yield ["tests/screen/replay", "100x30", keys, trace, neighbour]


def difference(before: Path, after: Path, command: Command) -> str:
    old, new = remembered(before, command), execute(after, command)
    if old == new:
        return ""

    old_lines, new_lines = (side.decode(errors="replace").splitlines()[:2000] for side in (old, new))
    lines = difflib.unified_diff(old_lines, new_lines, n=0)
    return "\n".join([shlex.join(command), *(line[:200] for line in list(lines)[2:10])])


def main(before: Path, after: Path, *folders: Path) -> int:
    folders = folders or (ROOT / "data" / "samples", ROOT / "tests" / "cli" / "cases")
    traces = [str(path) for folder in folders for path in sorted(folder.rglob("*")) if path.suffix in SUFFIXES]
    work = [command for at, trace in enumerate(traces) for command in commands(before, trace, traces[at - 1], at)]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = [text for text in pool.map(lambda command: difference(before, after, command), work) if text]
    print(*found[:10], f"{len(found)} of {len(work)} commands differ", sep="\n\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*(Path(argument).resolve() for argument in sys.argv[1:])))

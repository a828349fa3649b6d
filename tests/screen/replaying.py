"""Drives the explorer through tests/screen/replay, which needs no terminal."""
import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import CASES, ROOT, SAMPLES, TRACETOP, Case, rows, run, span, trace  # noqa: E402

REPLAY = str(Path(os.environ.get("builddir", ROOT)) / "tests" / "screen" / "replay")

__all__ = ["CASES", "ROOT", "SAMPLES", "TRACETOP", "Case", "rows", "run", "screen", "span", "trace"]


def screen(keys, *arguments, size="80x24", cwd=SAMPLES):
    done = subprocess.run([REPLAY, size, keys, *map(str, arguments)], cwd=cwd, capture_output=True, timeout=600,
                          check=False)
    assert done.returncode == 0 and not done.stderr, done.stderr.decode(errors="replace")
    return done.stdout.decode("utf-8")

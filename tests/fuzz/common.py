"""Small traces of each family and a scratch folder, for the tests of awkward input and output."""
import json
import sys
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
import harness  # type: ignore[import]  # noqa: E402
from harness import ROOT, SAMPLES, TRACETOP, report, rows, run  # noqa: E402,F401

SEEDS = ROOT / "tests" / "fuzz" / "seeds"
JSON_TRACES = [SEEDS / name for name in ("chrome/small.json", "pytorch/small.json", "tensorcast/small.json",
                                         "daisy/small.json", "daisy/aggregated.json")]
LOGS = [SEEDS / "tensile/small.log", SEEDS / "tenstorrent/small.csv"]
TRACES = JSON_TRACES + LOGS


def span(name: str, ts: float = 0, dur: float = 1, **members: object) -> Any:
    return harness.span(name, ts, dur, **members)


def warning_kinds(result: dict[str, Any]) -> set[str]:
    return {warning["kind"] for warning in result["warnings"]}


def strict_json(data: bytes) -> Any:
    """Refuses what Python alone accepts: NaN and Infinity."""
    def refuse(word: str) -> None:
        raise ValueError(word)
    return json.loads(data.decode("utf-8"), parse_constant=refuse)


class ScratchCase(harness.Case):
    def write(self, data: object, name: str = "input") -> Any:
        """Bytes go as they are, anything else as JSON."""
        return super().write(name, data if isinstance(data, bytes) else json.dumps(data))

    def assert_refused(self, done: CompletedProcess[bytes], *words: str) -> None:
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertRegex(done.stderr, rb"\Atracetop: ")
        for word in words:
            self.assertIn(word, done.stderr.decode())

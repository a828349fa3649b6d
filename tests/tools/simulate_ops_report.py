"""Writes Tenstorrent ops reports of a made-up model, for the tests and the sample.

    python3 tests/tools/simulate_ops_report.py data/samples/ops_perf_results.csv.gz
"""
import csv
import gzip
import io
import random
import sys
from typing import Any, Dict, Iterable, List, Optional, Sequence

Cells = Dict[str, Any]

KERNEL = "DEVICE KERNEL DURATION [ns]"
GAP = "OP TO OP LATENCY [ns]"
TENSORS = "INPUT_0", "INPUT_1", "OUTPUT_0"
TENSOR_COLUMNS = "W_PAD[LOGICAL]", "Z_PAD[LOGICAL]", "Y_PAD[LOGICAL]", "X_PAD[LOGICAL]", "DATATYPE", "MEMORY"
COLUMNS = ["OP CODE", "OP TYPE", "GLOBAL CALL COUNT", "DEVICE ID", "ATTRIBUTES", "MATH FIDELITY", "CORE COUNT",
           "HOST START TS", "HOST DURATION [ns]", "DEVICE FW START CYCLE", "DEVICE FW END CYCLE", GAP,
           "DEVICE FW DURATION [ns]", KERNEL, *(f"{name}_{part}" for name in TENSORS for part in TENSOR_COLUMNS),
           "METAL TRACE ID", "METAL TRACE REPLAY SESSION ID", "PM IDEAL [ns]"]
BLOCKS = "{'program_config': 'Config(in0_block_w=%d;out_subblock_h=%d;out_subblock_w=%d)'}"


def tensor(name: str, rows: int, columns: int, dtype: str = "BFLOAT16", memory: str = "DRAM") -> Cells:
    cells = [f"{size}[{size}]" for size in (1, 1, rows, columns)] + [dtype, f"DEV_1_{memory}_INTERLEAVED"]
    return {f"{name}_{part}": cell for part, cell in zip(TENSOR_COLUMNS, cells)}


def matmul(m: int, k: int, n: int, weights: str = "BFLOAT16", memory: str = "DRAM", fidelity: str = "HiFi4",
           attributes: str = "{}") -> Cells:
    return {"MATH FIDELITY": fidelity, "ATTRIBUTES": attributes, **tensor("INPUT_0", m, k, memory=memory),
            **tensor("INPUT_1", k, n, weights), **tensor("OUTPUT_0", m, n, memory=memory)}


class Report:
    def __init__(self, mhz: int = 1000) -> None:
        self.rows: List[Cells] = []
        self.mhz = mhz
        self.now = 5_000_000_000
        self.chip_times: Dict[int, int] = {}
        self.calls = 0

    def add(self, cells: Cells, duration: int = 0) -> None:
        self.rows.append({"HOST START TS": self.now, **cells})
        self.now += duration + 100

    def signpost(self, label: str) -> None:
        self.add({"OP CODE": label, "OP TYPE": "signpost"})

    def host(self, name: str, duration: int) -> None:
        self.add({"OP CODE": f"(torch) {name}", "OP TYPE": "python_fallback", "HOST DURATION [ns]": duration}, duration)

    def op(self, code: str, times: Sequence[Optional[int]], gap: int = 1000, cores: int = 64,
           cells: Optional[Cells] = None) -> None:
        """`times` has the kernel's time on each chip, or None on one that does not run it."""
        self.calls += 1
        self.now += gap
        for chip, time in enumerate(times):
            if time is None:
                continue
            own_gap = gap if chip in self.chip_times else 0
            start = self.chip_times.get(chip, 9_000_000_000_000) + own_gap
            self.chip_times[chip] = start + time
            self.add({"OP CODE": code, "OP TYPE": "tt_dnn_device", "GLOBAL CALL COUNT": self.calls * 1024 + chip,
                      "DEVICE ID": chip, "CORE COUNT": cores, "HOST DURATION [ns]": 50, GAP: own_gap, KERNEL: time,
                      "DEVICE FW START CYCLE": start * self.mhz // 1000, "DEVICE FW DURATION [ns]": time + 600,
                      "DEVICE FW END CYCLE": (start + time + 600) * self.mhz // 1000, **(cells or {})})
        self.now += max(time or 0 for time in times)


def as_csv(rows: Iterable[Cells], columns: Sequence[str] = COLUMNS, **dialect: Any) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def sample() -> List[Cells]:
    """A transformer of four layers on two Wormhole chips: a prefill, in which kernels compile, and three decodes."""
    dice = random.Random(1)
    report = Report()
    report.host("embedding", 180_000)

    for label, tokens in [("prefill", 512)] + [("decode", 32)] * 3:
        report.signpost(label)
        rows = tensor("INPUT_0", tokens, 2048, memory="L1")
        layer = [
            ("LayerNorm", 6_000 + 90 * tokens, 8, rows),
            ("Matmul", 52_000 + 130 * tokens, 64,
             matmul(tokens, 2048, 3072, "BFLOAT8_B", "L1", "HiFi2", BLOCKS % (4, 1, 4))),
            ("ScaledDotProductAttention", 21_000 + 240 * tokens, 64, rows),
            ("Matmul", 70_000 + 1_100 * tokens, 32, matmul(tokens, 2048, 4096, attributes=BLOCKS % (1, 1, 1))),
            ("AllGatherAsync", 14_000 + 110 * tokens, 12, rows),
            ("BinaryNg", 2_500 + 20 * tokens, 64, rows),
        ]
        for number in range(4):
            for code, time, cores, cells in layer:
                compiles = label == "prefill" and number == 0
                gap = dice.randint(11, 14) * 1_000_000 if compiles else dice.randint(600, 30_000)
                report.op(code, [round(time * dice.uniform(1, 1.04)) for _ in range(2)], gap, cores, cells)
    return report.rows


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as file:
        file.write(gzip.compress(as_csv(sample()).encode(), mtime=0))

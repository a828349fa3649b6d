"""The per-name table as a plain Python script would make it, for the benchmark to compare with."""
import csv
import gzip
import json
import sys
from collections import defaultdict
from typing import DefaultDict, Iterator, List, TextIO, Tuple

Calls = Iterator[Tuple[str, float]]


def json_calls(file: TextIO) -> Calls:
    for event in json.load(file)["traceEvents"]:
        if event["ph"] == "X":
            yield event["name"], event["dur"]


def tensile_calls(file: TextIO) -> Calls:
    for line in file:
        if line.startswith("TIMING:"):
            _, name, milliseconds = line.split(":")
            yield name, float(milliseconds)


def device_calls(file: TextIO) -> Calls:
    next(file)
    starts: List[int] = []
    for row in csv.DictReader(file, skipinitialspace=True):
        cycle = int(row["time[cycles since reset]"])
        if row["type"] == "ZONE_START":
            starts.append(cycle)
        else:
            yield row["zone name"], cycle - starts.pop()


def main(shape: str, path: str) -> None:
    totals: DefaultDict[str, float] = defaultdict(float)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for name, duration in {"tensile": tensile_calls, "device": device_calls}.get(shape, json_calls)(file):
            totals[name] += duration
    for name in sorted(totals, key=totals.__getitem__, reverse=True):
        print(name, totals[name])


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Nsight Systems exports against what SQL finds in them."""
import re
import unittest
from collections import Counter

from corpus import CORPUS
from harness import Case, events_of, pick, report, rows, sections, text

FOLDER = CORPUS / "nsys"
DIRECTIONS = {"Host-to-Device": "Memcpy HtoD", "Device-to-Host": "Memcpy DtoH", "Device-to-Device": "Memcpy DtoD",
              "Memset": "Memset"}


def unescaped(text):
    return re.sub(r"\\(.)", lambda found: {"t": "\t", "n": "\n"}.get(found[1], found[1]), text)


def add_up(table):
    """Rows of a key, calls and time, by key."""
    calls, times = Counter(), Counter()
    for key, count, time in table:
        calls[key] += int(count)
        times[key] += int(time)
    return {key: (calls[key], times[key]) for key in calls}


class Exports(Case):
    maxDiff = 2000

    def each(self, title, check):
        """Calls check(file, the rows of that section)."""
        paths = sorted(FOLDER.glob("*.sqlite.gz"))
        self.assertTrue(paths)

        for path in paths:
            expected = sections(path.with_name(path.name.replace(".sqlite.gz", ".expected.txt")))
            lines = next(body for name, body in expected.items() if name.startswith(title)).splitlines()[1:]
            with self.subTest(path.name):
                check(path, [[unescaped(cell) for cell in line.split("\t")] for line in lines if "\t" in line])

    def saved(self, path):
        text("--save", self.folder / f"{path.name}.json", path)
        return events_of(self.folder / f"{path.name}.json")

    def test_counts(self):
        def check(path, table):
            counts = {what: int(count) for what, count in table}
            events = rows("events", path)
            found = Counter(pick(events, "cat", "unfinished"))
            self.assertEqual(found["kernel", False], counts["kernels"] + counts["whole-graph rows"])
            self.assertEqual(found["gpu_memcpy", False] + found["gpu_memset", False], counts["copies and sets"])
            self.assertEqual(found["cuda_runtime", False] + found["cuda_driver", False], counts["API calls"])
            self.assertEqual(found["nvtx", False], counts["NVTX ranges, finished"])
            self.assertEqual(found["nvtx", True], counts["NVTX ranges, unfinished"])
            self.assertEqual(sum(pick(rows("gpu", path), "unattributed")),
                             counts["device events without a launch call"])

            saved = self.saved(path)
            self.assertEqual(sum(event["ph"] in "iI" for event in saved), counts["NVTX marks"])
            self.assertEqual(sum(event.get("cat") == "cuda_sync" for event in saved), counts["synchronisation rows"])
        self.each("counts", check)

    def durations(self, path, *categories):
        events = rows("events", path)
        return add_up((row["name"], 1, row["dur_ns"]) for row in events
                      if row["cat"] in categories and not row["unfinished"] and not row["name"].startswith("Graph "))

    def test_kernels(self):
        self.each("kernels by name",
                  lambda path, table: self.assertEqual(self.durations(path, "kernel"), add_up(table)))

    def test_kernels_by_short_name(self):
        def check(path, table):
            found = pick(rows("ops", path, "-g", "=args.shortName"), "args.shortName", "calls", "total_ns")
            self.assertEqual(add_up(row for row in found if row[0] not in (None, "(unattributed)")), add_up(table))
        self.each("kernels by shortName", lambda path, table: table and check(path, table))

    def test_calls(self):
        self.each("API calls", lambda path, table: self.assertEqual(
            self.durations(path, "cuda_runtime", "cuda_driver"), add_up(table)))

    def test_ranges(self):
        def check(path, table):
            self.assertEqual(self.durations(path, "nvtx"), add_up((row[0], *row[3:]) for row in table))
            if any(row[1] for row in table):
                found = pick(rows("ops", path, "-g", "args.domain"), "name", "args.domain")
                self.assertEqual({row for row in found if row[1]},
                                 {(row[0], row[1].removeprefix("domain ")) for row in table if row[1]})
        self.each("NVTX ranges", check)

    def test_copies(self):
        def check(path, table):
            found = pick(rows("ops", path, "-f", "kind=copy", "-g", "args.bytes"), "name", "calls", "total_ns",
                         "args.bytes")
            for kind, calls, time, size in table:
                own = [row for row in found if row[0].startswith(DIRECTIONS[kind])]
                self.assertEqual((sum(row[1] for row in own), sum(row[2] for row in own),
                                  sum(row[1] * int(row[3]) for row in own)), (int(calls), int(time), int(size)))
        self.each("memory copies", lambda path, table: table and check(path, table))

    def test_gpus(self):
        def check(path, table):
            found = pick(rows("gpu", path), "device", "events", "span_ns", "busy_ns", "sum_ns")
            self.assertEqual(sorted(tuple(map(int, row)) for row in found), [tuple(map(int, row[:5])) for row in table])

            for device, *_, kernels_busy in table:
                only_kernels = rows("gpu", path, "-f", f"device={device} cat=kernel !name~^Graph")
                self.assertEqual(sum(pick(only_kernels, "busy_ns")), int(kernels_busy))
        self.each("per GPU", check)

    def test_device_time_by_launch_call(self):
        def check(path, table):
            events = self.saved(path)
            calls = {event["args"]["correlation"]: event["name"] for event in events
                     if event.get("cat") in ("cuda_runtime", "cuda_driver")}
            work = [(calls.get(event["args"].get("correlation"), "(no launch call in the file)"), 1,
                     round(event["dur"] * 1000)) for event in events
                    if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
            self.assertEqual(add_up(work), add_up(table))
        self.each("device time by launch call", check)

    def test_waits_are_on_the_device_of_their_context(self):
        """The second process works on device 1, but its sync records say 0."""
        events = self.saved(FOLDER / "nccl_2gpu_2026_a.sqlite.gz")
        self.assertEqual(*({event["pid"] for event in events if event.get("cat") == cat}
                           for cat in ("kernel", "cuda_sync")))

    def test_windows_of_one_length_are_compared_with_a_caution(self):
        """B fits 60 attention kernels into its 300 ms, and A 68."""
        diff = report("diff", "-d", FOLDER / "nccl_2gpu_2026_a.sqlite.gz", FOLDER / "nccl_2gpu_2026_b.sqlite.gz")
        attention = next(row for row in diff["rows"] if "flash_fwd_kernel" in row["name"])
        self.assertEqual(pick([attention], "a_calls", "b_calls"), [(68, 60)])
        self.assertIn("A has 5,299 device events", str(diff["warnings"]))


if __name__ == "__main__":
    unittest.main()

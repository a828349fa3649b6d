"""Tenstorrent device logs: the sample against the reference script, and small logs in every layout."""
import gzip
import random
import re
import unittest

from harness import CASES, SAMPLES, Case, failure, fixture, overview, pick, report, rows, sections, text, warning_counts

ZONES = SAMPLES / "tenstorrent.csv.gz"


class Upstream(Case):
    def setUp(self):
        self.whole, self.left = sections(fixture("tenstorrent", "tenstorrent.expected.txt")).values()

    def test_zones(self):
        for answer, options in (self.whole, []), (self.left, ["-f", "x<5"]):
            ours = [(row["risc"], row["name"], str(row["n"]),
                     *(f"{row[f'{key}_ns'] / 1000:.2f}" for key in ("start_med", "start_max", "end_med", "end_max")),
                     f"{row['total_ns'] / 1000:.1f}")
                    for row in rows("zones", "-f", "risc=TRISC_1,BRISC,NCRISC", *options, ZONES)]
            theirs = re.findall(r"(\S+) +(\S+) +n= *(\d+) start med +(\S+) max +(\S+) end med +(\S+) max +(\S+) "
                                r"dur sum/core-med +(\S+)", answer)
            self.assertEqual(ours, sorted(theirs, key=lambda row: row[0]))

    def test_labels(self):
        self.assertEqual([f"[prof] {row['label']}: median {row['median_ns'] / 1000:.2f} us min "
                          f"{row['min_ns'] / 1000:.2f} (n={row['n']})"
                          for row in rows("labels", "--labels", "fast:6,slow:6", ZONES)], self.whole.splitlines()[:2])

    def test_sequence(self):
        ours = rows("sequence", "-f", "risc=NCRISC name=RD,WAIT", ZONES)
        self.assertCountEqual(
            [(row["name"], row["k"], row["n"], f"{row['start_med_ns'] / 1000:.1f}+{row['dur_med_ns'] / 1000:.2f}")
             for row in ours],
            [(name, k, int(cores), cell) for name, cores, cells in re.findall(r"(\w+) +\(n=(\d+)\):(.*)", self.whole)
             for k, cell in enumerate(cells.split())])

    def test_the_straggler_is_named(self):
        self.assertEqual([(row["x"], row["y"]) for row in rows("cores", ZONES) if row["straggler"]], [(5, 7)])
        self.assertIn("Core 5,7 straggles", text(ZONES))

    def test_op_names(self):
        self.assertEqual(pick(rows("launches", "--ops-csv", SAMPLES / "tenstorrent-ops.csv", ZONES), "op"),
                         ["Matmul"] * 6 + ["ScaledDotProductAttention"] * 6)
        self.assertIn("--ops-csv", failure(SAMPLES / "tenstorrent-ops.csv"))


FIRST_SIX = "PCIe slot, core_x, core_y, RISC processor type, timer_id, time[cycles since reset]"
SOURCE = "source line, source file"
LAYOUTS = {
    "A": "",
    "B": f", stat value, Run ID, zone name, zone phase, {SOURCE}",
    "C": f", stat value, run ID, run host ID,  zone name, zone phase, {SOURCE}",
    "D": f", data, run ID, run host ID,  zone name, type, {SOURCE}",
    "E": f", data, run ID, run host ID,  zone name, type, {SOURCE}, meta data",
    "F": f", data, run host ID,  zone name, type, {SOURCE}, meta data",
    "G": f", data, run host ID, trace id, trace id counter, zone name, type, {SOURCE}, meta data",
    "H": f", data, run host ID, trace id, trace id counter, zone name, type, {SOURCE}, meta data, logical_x, logical_y",
}
RESET = 15_300_000_000_000


def launch(start, length, number=0, chip=0, cores=(1, 2), trace="", replay=""):
    """The markers of a launch. Core x starts x cycles late; its firmware outlasts its kernel by 10 at each end."""
    zones = [("BRISC-FW", 0, length + 20, 1, 4), ("BRISC-KERNEL", 10, length + 10, 2, 3), ("COPY", 20, 30, 5, 6),
             ("COPY", 30, 50, 5, 6)]
    return [{"chip": chip, "x": x, "timer": timer, "time": RESET + start + x + offset, "id": number, "name": name,
             "type": kind, "trace": trace, "replay": replay}
            for x in cores for name, begin, end, first, last in zones
            for offset, timer, kind in ((begin, first, "ZONE_START"), (end, last, "ZONE_END"))]


def device_log(markers, layout="G", mhz=500):
    titles = FIRST_SIX + LAYOUTS[layout]
    lines = [f"ARCH: wormhole_b0, CHIP_FREQ[MHz]: {mhz}", titles]
    for marker in markers:
        cells = {"pcie slot": marker["chip"], "core_x": marker["x"], "core_y": 1,
                 "risc processor type": marker.get("risc", "BRISC"),
                 "timer_id": marker["timer"], "time[cycles since reset]": marker["time"], "run id": marker["id"],
                 "run host id": marker["id"], "trace id": marker["trace"], "trace id counter": marker["replay"],
                 "zone name": marker["name"], "type": marker["type"], "data": marker.get("data", 0),
                 "zone phase": "begin" if marker["type"] == "ZONE_START" else "end", "source file": "k.cpp",
                 "meta data": marker.get("meta", "")}
        if layout == "H":
            cells.update({"run host id": 4242, "trace id": marker["id"], "trace id counter": 0})
        lines.append((", " if layout in "AH" else ",").join(str(cells.get(title.strip().lower(), 0))
                                                            for title in titles.split(",")))
    return "".join(line + "\n" for line in lines).encode()


TWO = launch(0, 100, 1024) + launch(1000, 200, 2048)
FIGURES = "launch", "cores", "fw_ns", "kernel_ns", "gap_ns"
TWO_FIGURES = [(1, 2, 242, 202, 0), (2, 2, 442, 402, 1798)]  # a cycle is 2 ns


class OwnLogs(Case):
    def launches(self, log, *options, columns=FIGURES):
        launches = report("launches", *options, stdin=log)
        self.assertEqual(launches["warnings"], [])
        return pick(launches["rows"], *columns)

    def test_every_layout_in_any_row_order(self):
        for layout in LAYOUTS:
            for seed in range(4):
                log = device_log(random.Random(seed).sample(TWO, len(TWO)) if seed else TWO, layout)
                self.assertEqual(self.launches(log), TWO_FIGURES, (layout, seed))
                copies = rows("sequence", "-f", "COPY", stdin=log)
                self.assertEqual(pick(copies, "k", "n", "start_med_ns", "dur_med_ns"),
                                 [] if layout == "A" else [(0, 2, 22, 20), (1, 2, 42, 40)])

    def test_launches_without_ids_on_different_cores(self):
        log = device_log(launch(0, 100, cores=(1, 2)) + launch(5000, 100, cores=(3,)) + launch(9000, 100, cores=(1, 3)))
        self.assertEqual(self.launches(log, columns=("cores", "kernel_ns")), [(2, 202), (1, 200), (2, 204)])

    def test_replays_are_launches_with_or_without_a_counter(self):
        markers = [marker for replay in (1, 2, 3) for op in (1, 2) for marker
                   in launch(replay * 10000 + op * 1000, 100 * op + replay, 1024 * op, trace=0, replay=replay)]
        for layout in "FG":
            self.assertEqual(self.launches(device_log(markers, layout), columns=["kernel_ns"]),
                             [204, 404, 206, 406, 208, 408])
        pooled = rows("zones", "-f", "replay=2 name=BRISC-KERNEL", stdin=device_log(markers))
        self.assertEqual(pick(pooled, "n", "start_max_ns", "total_ns"), [(4, 2, 2 * 2 * (102 + 202))])

    def test_each_chip_has_its_own_origin_and_gaps(self):
        late = 3 * 10**9
        log = device_log(TWO + launch(late, 100, 1025, chip=1) + launch(late + 1000, 200, 2049, chip=1))
        self.assertEqual(self.launches(log, columns=("chip", *FIGURES)),
                         [(chip, *figures) for chip in (0, 1) for figures in TWO_FIGURES])
        self.assertEqual(rows("summary", stdin=log)[0]["wall_ns"], 2 * 1221)
        self.assertEqual(pick(rows("cores", stdin=log), "chip", "x", "end_ns"),
                         [(0, 1, 420), (0, 2, 422), (1, 1, 420), (1, 2, 422)])

    def test_concatenated_logs_reread_the_columns_and_the_clock(self):
        first, second = device_log(TWO, "C"), device_log(TWO, "G", mhz=1000)
        for log in first + second, gzip.compress(first) + gzip.compress(second):
            self.assertEqual(pick(rows("launches", stdin=log), "launch", "kernel_ns"),
                             [(1, 202), (2, 402), (3, 101), (4, 201)])

    def test_a_trip_through_a_spreadsheet(self):
        lines = device_log(TWO).decode().splitlines()
        forms = {"BOM and CRLF": "\ufeff" + "\r\n".join(lines) + "\r\n",
                 "semicolons": "\n".join(lines).replace(",", ";") + "\n",
                 "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in lines),
                 "padded": "".join(line + "," * (20 - line.count(",")) + "\n,,,,\n\n" for line in lines)}
        for name, form in forms.items():
            self.assertEqual(self.launches(form.encode()), TWO_FIGURES, name)
        rounded = re.sub(rb"153\d{11}", b"1.53E+13", device_log(TWO))
        self.assertRegex(failure(stdin=rounded), r":3: .*1\.53E\+13.*spreadsheet")

    def test_no_clock_gives_cycles(self):
        log = device_log(TWO, mhz=0)
        launches = report("launches", stdin=log)
        self.assertEqual(pick(launches["rows"], "kernel_ns", "kernel_cycles"), [(None, 101), (None, 201)])
        self.assertIn("--mhz", launches["warnings"][0]["message"])
        for overridden in log, device_log(TWO, mhz=1350):
            self.assertEqual(self.launches(overridden, "--mhz", 500), TWO_FIGURES)

    def test_totals_data_and_events_are_not_zones(self):
        extra = [{**TWO[4], "type": kind, "name": "", "data": 2**64 - 1, "meta": '{"type":"X";"value":24}'}
                 for kind in ("ZONE_TOTAL", "TS_DATA", "TS_EVENT", "TS_DATA_16B")]
        self.assertEqual(self.launches(device_log(TWO + extra)), TWO_FIGURES)
        self.assertEqual(rows("summary", stdin=device_log(TWO + extra))[0]["spans"], len(TWO) // 2)

    def test_lone_markers_are_counted_and_never_pair_across_launches(self):
        markers = [marker for i, marker in enumerate(TWO) if i not in (7, 20)]
        ops = report("ops", "-f", "COPY", stdin=device_log(markers))
        self.assertEqual((pick(ops["rows"], "calls", "max_ns"), warning_counts(ops)), ([(6, 40)], {"unpaired": 2}))

    def test_choosing_a_launch_and_filtering_leave_time_zero_alone(self):
        def kernel(*options):
            return pick(rows("zones", "-f", "name=BRISC-KERNEL", *options, stdin=device_log(TWO)),
                        "n", "start_med_ns", "end_med_ns")

        self.assertEqual(kernel(), [(2, 2, 402)])
        self.assertEqual(kernel("--launch", 1), [(2, 2, 202)])
        self.assertEqual(kernel("-f", "x=2"), [(1, 2, 402)])
        self.assertEqual(kernel("--launch", 1, "-f", "launch=1,2"), [(4, 2, 400)])
        self.assertIn("2", failure("-r", "zones", "--launch", 3, stdin=device_log(TWO)))

    def test_labels_align_at_the_end_and_drop_the_warm_up(self):
        log = device_log([marker for i, length in enumerate([900, 800, 100, 300, 200])
                          for marker in launch(i * 5000, length, 1024 * (i + 1), cores=[1])])
        self.assertEqual(pick(rows("labels", "--labels", "a:3,b:1", stdin=log), "label", "n", "median_ns", "min_ns"),
                         [("a", 3, 640, 240), ("b", 1, 440, 440)])

    def test_dispatch_zones_stay_out_of_launches(self):
        dispatch = [{**TWO[0], "x": 9, "name": "CQ-DISPATCH", "time": RESET - 500},
                    {**TWO[1], "x": 9, "name": "CQ-DISPATCH", "time": RESET + 5000, "id": 0}]
        self.assertEqual(self.launches(device_log(TWO + dispatch)), TWO_FIGURES)

    def test_zone_totals_are_summed(self):
        totals = [{**marker, "type": "ZONE_TOTAL", "name": "CB-WAIT", "data": 70} for marker in (TWO[16], TWO[24])]
        self.assertEqual([row["total_ns"] for row in rows("zones", stdin=device_log(TWO + totals))
                          if row["name"] == "CB-WAIT"], [280])

    def test_one_op_against_another(self):
        ops = self.write("ops.csv", "OP CODE,DEVICE ID,GLOBAL CALL COUNT\nMatmul,0,1024\nAdd,0,2048\n")
        for a, b in ("op=Matmul", "op=Add"), ("launch=1", "launch=2"):
            diff = rows("diff", "--ops-csv", ops, "--filter-a", a, "--filter-b", b, stdin=device_log(TWO))
            self.assertEqual(pick(diff, "name", "status", "delta_self_ns")[0], ("BRISC-KERNEL", "slower", 400))

    def test_a_cut_log_says_so(self):
        for cut in 4, 30, 50:
            self.assertIn("truncated", warning_counts(report("launches", stdin=device_log(TWO)[:-cut])), cut)

    def test_op_names_join_on_id_and_chip(self):
        ops = self.write("ops.csv", 'OP CODE,ATTRIBUTES,DEVICE ID,GLOBAL CALL COUNT\r\nstart,,,\r\n'
                         'Add,"two\nlines ""x""",0,2048\r\nElsewhere,,1,1024\r\nMatmul,,0,1024\r\n')
        self.assertEqual(pick(rows("launches", "--ops-csv", ops, stdin=device_log(TWO)), "op"), ["Matmul", "Add"])

    def test_the_last_risc_is_the_last_on_any_core(self):
        lines = ["ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000", (CASES / "gate-a.csv").read_text().splitlines()[1]]
        for risc, ends in ("BRISC", (2000, 3000, 9000)), ("NCRISC", (5000, 5000, 5000)):
            for x, end in enumerate(ends):
                lines += [f"0,{x},1,{risc},1,{time},0,1024,,,{risc}-KERNEL,{edge},1,k.cc,"
                          for time, edge in ((0, "ZONE_START"), (end, "ZONE_END"))]
        source = "\n".join(lines + [""]).encode()

        self.assertIn("In the last launch BRISC finishes last, at 9.00 us (3.00 us on the median core).",
                      overview(stdin=source))
        self.assertIn("Heaviest, by self time summed over cores", overview(stdin=source))
        self.assertIn("summed over 3 cores", text("-r", "tree", stdin=source))
        self.assertAlmostEqual(rows("tree", stdin=source)[0]["pct_wall"], 100 * 15000 / (3 * 9000))

    def test_the_common_reports(self):
        def table(name, *columns):
            return pick(rows(name, "-f", "launch=1 x=1", stdin=device_log(TWO)), *columns)

        self.assertEqual(table("events", "name", "dur_ns", "self_ns", "depth"),
                         [("BRISC-FW", 240, 40, 0), ("BRISC-KERNEL", 200, 140, 1), ("COPY", 20, 20, 2),
                          ("COPY", 40, 40, 2)])
        self.assertEqual(table("ops", "name", "calls", "total_ns", "total_cycles"),
                         [("BRISC-FW", 1, 240, 120), ("BRISC-KERNEL", 1, 200, 100), ("COPY", 2, 60, 30)])
        self.assertEqual(table("tree", "name", "total_ns", "self_ns")[-3:],
                         [("BRISC-FW", 240, 40), ("BRISC-KERNEL", 200, 140), ("COPY", 60, 60)])
        self.assertEqual(table("slowest", "dur_ns", "caller"),
                         [(240, None), (200, "BRISC-FW"), (40, "BRISC-KERNEL"), (20, "BRISC-KERNEL")])
        self.assertEqual(table("timeline", "spans", "busy_ns"), [(4, 240)])

    def test_many_launches_without_ids_on_two_riscs(self):
        # NCRISC runs 5 cycles behind BRISC, and the second core one behind the first.
        first = [marker for number in range(20) for marker in launch(1000 * number, 100 + number)]
        second = [{**marker, "risc": "NCRISC", "name": marker["name"].replace("BRISC", "NCRISC"),
                   "time": marker["time"] + 5} for marker in first]
        log = device_log(sorted(first + second, key=lambda marker: marker["x"]))
        self.assertEqual(self.launches(log), [(n + 1, 2, 2 * (126 + n), 2 * (106 + n), 2 * (895 - n) if n else 0)
                                              for n in range(20)])

    def test_the_first_header_gives_its_clock_in_gigahertz(self):
        log = b"Chip clock is at 0.5 GHz\n" + device_log(TWO, "A").partition(b"\n")[2]
        self.assertEqual(self.launches(log), TWO_FIGURES)

    def test_a_header_alone_is_an_empty_log(self):
        self.assertEqual(pick(rows("summary", stdin=device_log([])), "family", "spans"), [("tenstorrent", 0)])
        for name in "events", "tree", "ops", "slowest", "timeline", "launches", "zones", "sequence", "cores":
            self.assertEqual(rows(name, stdin=device_log([])), [], name)

    def test_one_log_against_another(self):
        a = self.write("a.csv", device_log(launch(0, 100, 1024)))
        diff = rows("diff", a, self.write("b.csv", device_log(launch(0, 300, 1024))))
        self.assertEqual(pick(diff, "name", "status", "cause", "delta_self_ns")[0],
                         ("BRISC-KERNEL", "slower", "slower per call", 2 * 2 * 200))

        longer = report("diff", a, self.write("b.csv", device_log(TWO)))
        self.assertIn("A has 1 launch and B has 2", longer["warnings"][0]["message"])


if __name__ == "__main__":
    unittest.main()

"""Plain Chrome traces: real producers, the forms of events that they use, and damaged files."""
import collections
import json
import re
import unittest
from decimal import Decimal
from urllib.parse import unquote

from answers import ChromeChecks
from harness import (FIXTURES, SAMPLES, Case, contents, events_of, overview, pick, report, rows, run, span, text, trace,
                     warning_counts)

CHROME, DAMAGED = FIXTURES / "chrome", FIXTURES / "damaged"


class Producers(ChromeChecks, Case):
    traces = CHROME
    only_complete_events = "jax-0.10.json.gz", "ninjatracing.json", "onnxruntime-1.26.json.gz"

    def test_uftrace(self):
        path, answer = CHROME / "uftrace-0.13.json", contents(CHROME / "uftrace-0.13.expected.txt")
        self.assertCountEqual(pick(rows("ops", path), "outer_ns", "self_ns", "calls", "name"),
                              [(Decimal(total) * 1000, Decimal(own) * 1000, int(calls), name)
                               for total, own, calls, name
                               in re.findall(r"([\d.]+) us +([\d.]+) us +(\d+) +(\w+)", answer)])

    def test_clang_by_detail_leaves_out_the_summaries(self):
        totals = collections.Counter()
        for event in events_of(SAMPLES / "clang.json.gz"):
            if event["ph"] == "X" and not event["name"].startswith("Total "):
                totals[event["name"], event.get("args", {}).get("detail")] += event["dur"] * 1000
        ops = rows("ops", "-g", "args.detail", SAMPLES / "clang.json.gz")
        self.assertEqual({(row["name"], row["args.detail"]): row["total_ns"] for row in ops}, dict(totals))
        self.assertEqual(pick(ops, "total_ns"), sorted(totals.values(), reverse=True))
        header = max((key for key in totals if key[0] == "Source"), key=totals.get)[1]
        self.assertIn(header.rpartition("/")[2], text("-r", "ops", "-g", "args.detail", SAMPLES / "clang.json.gz"))

    def test_go_has_pairs_whose_times_no_double_can_hold(self):
        path, begins, wanted = CHROME / "go-1.26-build.json", collections.defaultdict(list), []
        for event in events_of(path, parse_float=Decimal):
            stack = begins[event["tid"], event["name"]]
            if event["ph"] == "B":
                stack.append(event["ts"])
            elif event["ph"] == "E":
                wanted.append((event["name"], (event["ts"] - stack.pop()) * 1000))
        self.assertCountEqual(pick(rows("events", path), "name", "dur_ns"), wanted)


class Damaged(Case):
    @staticmethod
    def sample(number):
        return next(DAMAGED.glob(f"{number:02}-*.json"))

    def test_every_expected_row(self):
        table = [line.split("\t") for line in (DAMAGED / "EXPECTED.tsv").read_text().splitlines()[1:]]
        self.assertEqual(len(table), len(list(DAMAGED.glob("*.json"))))
        for name, _, spans, groups, _ in table:
            self.assertEqual(len(rows("events", DAMAGED / name)), int(spans), name)
            self.assertCountEqual(pick(rows("ops", DAMAGED / name), "name", "calls", "total_ns"),
                                  [(unquote(label), int(calls), int(total)) for label, calls, total
                                   in (group.rsplit(":", 2) for group in groups.split(";"))])

    def test_nesting_and_threads(self):
        self.assertEqual(pick(rows("events", self.sample(1)), "depth"), [0, 0, 0])
        self.assertEqual(rows("tree", self.sample(2))[-1]["path"], ["compile", "parse", "lex"])
        self.assertEqual(rows("tree", self.sample(13))[-1]["path"], ["play", "decode"])
        self.assertEqual(len(set(pick(rows("events", self.sample(4)), "tid"))), 2)

    def test_control_bytes_never_reach_the_terminal(self):
        for name in "summary", "events", "tree", "ops", "slowest":
            output = text("-r", name, self.sample(7))
            self.assertRegex(output, r"<cell.*\(1\) run")
            self.assertNotRegex(output, "[\x00-\x09\x0b-\x1f]")

    def test_warnings(self):
        self.assertEqual(warning_counts(report("ops", self.sample(12))), {"truncated": 1})
        self.assertEqual(warning_counts(report("ops", self.sample(14))), {})
        self.assertEqual(warning_counts(report("ops", self.sample(16))), {"unmatched_end": 2})

    def test_strict_fails_on_repairs_but_not_on_overlap(self):
        for number, status in (1, 0), (2, 0), (9, 1), (10, 1), (12, 1), (14, 0), (16, 1):
            self.assertEqual(run("--strict", self.sample(number)).returncode, status, number)


def edge(phase, name, time, **more):
    return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 1, **more}


class Reports(Case):
    """Of 200 us, thread 1 works in 0-100 and 150-200, and thread 2 in 20-60."""
    SOURCE = trace([span("read", 10, 30), span("read", 50, 20), span("inflate", 55, 5), span("load", 0, 100),
                    span("draw", 150, 50), span("read", 20, 40, tid=2)])

    def table(self, name, *columns):
        return pick(rows(name, stdin=self.SOURCE), *columns)

    def test_summary(self):
        self.assertEqual(self.table("summary", "family", "spans", "tracks", "wall_ns"), [("chrome", 6, 2, 200000)])

    def test_events(self):
        self.assertEqual(self.table("events", "name", "start_ns", "self_ns", "depth"),
                         [("load", 0, 50000, 0), ("read", 10000, 30000, 1), ("read", 20000, 40000, 0),
                          ("read", 50000, 15000, 1), ("inflate", 55000, 5000, 2), ("draw", 150000, 50000, 0)])

    def test_tree(self):
        below = [row for row in rows("tree", "-f", "tid=1", stdin=self.SOURCE) if "load" in row["path"][:-1]]
        self.assertEqual(pick(below, "name", "calls", "total_ns", "self_ns", "pct_parent", "pct_wall"),
                         [("read", 2, 50000, 45000, 50, 25), ("inflate", 1, 5000, 5000, 10, 2.5)])

    def test_ops(self):
        self.assertEqual(self.table("ops", "name", "calls", "total_ns", "self_ns"),
                         [("load", 1, 100000, 50000), ("read", 3, 90000, 85000), ("draw", 1, 50000, 50000),
                          ("inflate", 1, 5000, 5000)])

    def test_slowest(self):
        self.assertEqual(self.table("slowest", "name", "dur_ns", "caller"),
                         [("load", 100000, None), ("draw", 50000, None), ("read", 40000, None), ("read", 30000, "load"),
                          ("read", 20000, "load"), ("inflate", 5000, "read")])

    def test_timeline(self):
        self.assertEqual(self.table("timeline", "spans", "busy_ns", "pct_busy"), [(5, 150000, 75), (1, 40000, 20)])


class Events(Case):
    def test_times_written_as_strings(self):
        source = trace([edge("B", "pair", "7"), edge("E", "pair", "9.25"), span("whole", "20", "0.125")])
        self.assertEqual(pick(rows("events", stdin=source), "name", "start_ns", "dur_ns"),
                         [("pair", 0, 2250), ("whole", 13000, 125)])

    def test_a_local_id_pairs_within_its_process(self):
        source = trace([edge(phase, "send", time, pid=pid, cat="net", id2={"local": 3})
                        for phase, time, pid in (("b", 0, 1), ("b", 10, 2), ("e", 30, 1), ("e", 70, 2))])
        self.assertEqual(pick(rows("events", stdin=source), "start_ns", "dur_ns"), [(0, 30000), (10000, 60000)])

    def test_an_array_that_was_never_closed(self):
        events = [edge("B", "job", 0), edge("B", "task", 3), edge("E", "task", 8), edge("E", "job", 20)]
        source = "[" + "".join(json.dumps(event) + ",\n" for event in events)
        self.assertEqual(pick(rows("tree", stdin=source.encode()), "path", "self_ns"),
                         [(["job"], 15000), (["job", "task"], 5000)])

    def test_an_end_too_many_closes_nothing_else(self):
        ops = report("ops", stdin=trace([edge("B", "job", 0), edge("B", "task", 3), edge("E", "task", 8),
                                         edge("E", "task", 9), edge("E", "job", 20)]))
        self.assertEqual(pick(ops["rows"], "name", "total_ns"), [("job", 20000), ("task", 5000)])
        self.assertEqual(warning_counts(ops), {"unmatched_end": 1})

    def test_a_span_that_never_ends_is_drawn_but_not_summed(self):
        source = trace([edge("B", "loop", 0), span("tick", 10, 30)])
        self.assertEqual(pick(rows("events", stdin=source), "name", "dur_ns", "unfinished"),
                         [("loop", 40000, True), ("tick", 30000, False)])
        self.assertEqual(pick(rows("ops", stdin=source), "name"), ["tick"])

    def test_tracks_that_bazel_and_tensorflow_fill_with_copies(self):
        for kind, label in ("thread_name", "Critical Path"), ("process_name", "/device:GPU:0/stream:all Compute"):
            ops = report("ops", stdin=trace([edge("M", kind, 0, args={"name": label}), span("f"), span("f", pid=2)]))
            self.assertEqual((pick(ops["rows"], "calls"), warning_counts(ops)), ([2], {"duplicate": 1}))

    def test_each_cause_of_a_kind_is_told(self):
        source = trace([span("f", 0, 1), span("g", "soon", 1), span("h", 0, "long"), span("i", 0, "longer")])
        self.assertEqual(warning_counts(report("ops", stdin=source)), {"bad_time": 3})
        self.assertRegex(" ".join(overview(stdin=source)), r"ts is missing.*dur is no number.*\(2 in all\)")

    def test_steps_of_an_async_operation_are_spans_inside_it(self):
        def event(phase, time, **arguments):
            return edge(phase, "load", time, cat="net", id=1, args=arguments)

        source = trace([event("S", 0), event("T", 10, step="connect"), event("T", 30, step="read"), event("F", 100)])
        self.assertEqual(pick(rows("events", stdin=source), "name", "dur_ns", "depth"),
                         [("load", 100000, 0), ("connect", 20000, 1), ("read", 70000, 1)])


if __name__ == "__main__":
    unittest.main()

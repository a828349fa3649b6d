"""Plain Chrome traces: real producers, other viewers' answers, and damaged files."""
import collections
import csv
import gzip
import json
import re
import unittest
from decimal import Decimal
from urllib.parse import unquote

from harness import CORPUS, Case, needs_corpus, overview, pick, report, rows, run, span, text, trace, warning_counts

CHROME, DAMAGED = CORPUS / "chrome", CORPUS / "damaged"


def with_answers(pattern):
    found = [(path.with_name(path.name.replace("expected.txt", "json")), path.read_text())
             for path in sorted(CHROME.glob(f"{pattern}.expected.txt"))]
    assert found, pattern
    return found


def events_of(path):
    content = path.read_bytes()
    document = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content, parse_float=Decimal)
    return document["traceEvents"] if isinstance(document, dict) else document


@needs_corpus
class Producers(Case):
    def test_every_trace_opens_in_every_report_and_format(self):
        paths = sorted(CHROME.glob("*.json*"))
        summary = rows("summary", *paths)
        self.assertEqual(pick(summary, "file", "family"), [(str(path), "chrome") for path in paths])
        self.assertGreater(min(pick(summary, "spans")), 0)
        for name in "events", "tree", "ops", "slowest", "timeline":
            table = rows(name, *paths)
            self.assertEqual(len(set(pick(table, "run"))), len(paths))
            lines = list(csv.DictReader(text("-r", name, "-F", "csv", *paths).splitlines(keepends=True)))
            self.assertEqual(pick(lines, "run"), pick(table, "run"))
            self.assertTrue(text("-r", name, "-n", 20, *paths))

    def test_complete_events_sum_as_a_json_parser_has_them(self):
        for name in ("bazel.json.gz", "jax-0.10.json.gz", "ninjatracing.json", "onnxruntime-1.26.json",
                     "tensorflow1-gpu.json"):
            totals = collections.Counter()
            for event in events_of(CHROME / name):
                if event.get("ph") == "X":
                    totals[event["name"]] += round(event["dur"] * 1000)
            self.assertEqual(dict(pick(rows("ops", CHROME / name), "name", "total_ns")), dict(totals), name)

    def test_perfetto(self):
        for path, answer in with_answers("perfetto-*"):
            theirs = list(csv.DictReader(answer.partition("result:\n")[2].splitlines()))
            ours, zero = rows("events", path), int(theirs[0]["ts"])
            self.assertEqual(pick(ours, "name", "start_ns", "dur_ns", "depth"),
                             [(row["name"], int(row["ts"]) - zero, int(row["dur"]), int(row.get("depth", 0)))
                              for row in theirs])

    def test_speedscope(self):
        for path, answer in with_answers("speedscope-*"):
            answer = re.sub(r" \{.*\}", "", answer)
            self.assertCountEqual(pick(rows("ops", path), "name", "self_ns", "total_ns"),
                                  [(name, int(own) * 1000, int(total) * 1000)
                                   for name, own, total in re.findall(r"(\w+)\t(\d+)\t(\d+)", answer)])
            stacks = collections.Counter()
            for stack, microseconds in re.findall(r"^(\S+) ([\d.]+)µs", answer, re.M):
                stacks[stack] += float(microseconds) * 1000
            self.assertEqual({";".join(row["path"]): row["self_ns"] for row in rows("tree", path)}, dict(stacks))

    def test_uftrace(self):
        (path, answer), = with_answers("uftrace-*")
        self.assertCountEqual(pick(rows("ops", path), "outer_ns", "self_ns", "calls", "name"),
                              [(Decimal(total) * 1000, Decimal(own) * 1000, int(calls), name)
                               for total, own, calls, name
                               in re.findall(r"([\d.]+) us +([\d.]+) us +(\d+) +(\w+)", answer)])

    def test_clang_by_detail_leaves_out_the_summaries(self):
        totals = collections.Counter()
        for event in events_of(CHROME / "clang14-O2.json"):
            if event["ph"] == "X" and not event["name"].startswith("Total "):
                totals[event["name"], event.get("args", {}).get("detail")] += event["dur"] * 1000
        ops = rows("ops", "-g", "args.detail", CHROME / "clang14-O2.json")
        self.assertEqual({(row["name"], row["args.detail"]): row["total_ns"] for row in ops}, dict(totals))
        self.assertEqual(pick(ops, "total_ns"), sorted(totals.values(), reverse=True))
        header = max((key for key in totals if key[0] == "Source"), key=totals.get)[1]
        self.assertIn(header.rpartition("/")[2], text("-r", "ops", "-g", "args.detail", CHROME / "clang14-O2.json"))


@needs_corpus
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


class OwnTraces(Case):
    def test_each_cause_of_a_kind_is_told(self):
        source = trace([span("f", 0, 1), span("g", "soon", 1), span("h", 0, "long"), span("i", 0, "longer")])
        self.assertEqual(warning_counts(report("ops", stdin=source)), {"bad_time": 3})
        self.assertRegex(" ".join(overview(stdin=source)), r"ts is missing.*dur is no number.*\(2 in all\)")

    def test_steps_of_an_async_operation_are_spans_inside_it(self):
        def event(phase, time, **arguments):
            return {"ph": phase, "name": "load", "cat": "net", "id": 1, "pid": 1, "tid": 1, "ts": time,
                    "args": arguments}

        source = trace([event("S", 0), event("T", 10, step="connect"), event("T", 30, step="read"), event("F", 100)])
        self.assertEqual(pick(rows("events", stdin=source), "name", "dur_ns", "depth"),
                         [("load", 100000, 0), ("connect", 20000, 1), ("read", 70000, 1)])


if __name__ == "__main__":
    unittest.main()

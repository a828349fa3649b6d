"""daisy traces, against the upstream library's answers and its corrected faults."""
import copy
import json
import math
import re
import unittest

from harness import (FIXTURES, SAMPLES, Case, contents, events_of, failure, fixture, pick, report, rows, run, text,
                     trace, warning_counts)

FOLDER = FIXTURES / "daisy"
COLUMNS = {"target_type": "target", "element_type": "type", "sdfg_name": "sdfg", "element_id": "element"}


def sample(name):
    return fixture("daisy", f"{name}.json")


def answers(start):
    """Each sample whose expected file begins with `start`, and that file's text."""
    found = [(sample(path.name.removesuffix(".expected.txt")), path.read_text())
             for path in sorted(FOLDER.glob("*.expected.txt")) if path.read_text().startswith(start)]
    assert found, start
    return found


class Upstream(Case):
    def test_counts_and_sums(self):
        for path, answer in answers("validation: ok"):
            summary = report("summary", path)
            self.assertEqual(summary["rows"][0]["spans"], int(re.search(r"regions: (\d+)", answer)[1]), path)
            if not summary["rows"][0]["spans"]:
                continue
            self.assertEqual(summary["totals"]["aggregated"], "aggregated: True" in answer)
            self.assertAlmostEqual(summary["totals"]["sum_of_means_ns"], delta=0.501, msg=path,
                                   second=float(re.search(r"total_runtime_us: (.*)", answer)[1]) * 1000)

    def test_hottest(self):
        for path, answer in answers("validation: ok"):
            # A region that never finished has no mean; upstream ranks it as 0.
            theirs = [(round(float(mean) * 1000), name, sdfg, element) for mean, name, sdfg, element
                      in re.findall(r"^  \d+\t(.*)\t(.*)\t(.*)\t(.*)", answer, re.M) if float(mean)]
            ours = [(round(row["dur_ns"]), row["name"], row["sdfg"], str(row["element"]))
                    for row in rows("slowest", "-n", 5, path) if row["dur_ns"]]
            self.assertEqual(ours, theirs, path)

    def test_filters(self):
        for path, answer in answers("validation: ok"):
            terms = re.findall(r"filter (\w+)='(.*)': (\d+)", answer)
            terms += [("element_id", *found) for found in re.findall(r"by_element_id (\d+): (\d+)", answer)]
            events = rows("events", path)
            for key, value, count in terms:
                self.assertEqual([str(row[COLUMNS.get(key, key)]) for row in events].count(value), int(count))
                if path.name.split(".")[0] in ("invocation_base", "edge_no_sdfg_aggregated"):
                    self.assertEqual(len(rows("events", "-f", f'{key}="{value}"', path)), int(count), (key, value))

    def test_every_metric_is_a_column(self):
        for path, answer in answers("validation: ok"):
            metrics = set(re.search("metric keys: (.*)", answer)[1].split(", ")) - {"", "runtime"}
            self.assertLessEqual(metrics, {column for row in rows("ops", path) for column in row})

    def test_validation_verdicts(self):
        for path, _ in answers("validation: ok"):
            self.assertEqual(text("--validate", path), "")
        for path, answer in answers("validation: FAILED"):
            ours = re.findall(r"json: (traceEvents\S*):", text("--validate", path, status=1))
            theirs = re.findall(r"^   (traceEvents\S*):", answer, re.M)
            self.assertEqual([mine[:len(place)] for mine, place in zip(ours, theirs)], theirs)
            self.assertEqual(len(ours), len(theirs))
            self.assertNotRegex(" ".join(ours) + " ", r"traceEvents/\d+ ")
        for path, _ in answers("load: FAILED"):
            self.assertEqual(run("--validate", path).returncode, 1 if path.stat().st_size else 2, path)

    def test_invalid_json_from_the_writer_loses_no_whole_event(self):
        for name in "no_sdfg", "unentered", "unescaped", "truncated":
            path = sample(f"edge_{name}_invocation")
            durations = re.findall(r'"dur":([\d.]+).*\}\}\},?$', path.read_text(), re.M)
            self.assertCountEqual(pick(rows("events", path), "dur_ns"), [round(float(us) * 1000) for us in durations])

    def test_aggregated_statistics_with_the_corrected_deviation(self):
        path = sample("aggregated_base")
        ops = {(row["sdfg"], row["element"]): row for row in rows("ops", path)}
        for event in events_of(path):
            docc, metrics = event["args"]["docc"], event["args"]["metrics"]
            row, runtime = ops[docc["sdfg_name"], docc["element_id"]], metrics.pop("runtime")
            self.assertEqual(row["calls"], runtime["count"])
            for column, us in [("total_ns", event["dur"]), ("avg_ns", runtime["mean"]), ("min_ns", runtime["min"]),
                               ("max_ns", runtime["max"]), ("stddev_ns", math.sqrt(runtime["variance"] / 1000))]:
                self.assertAlmostEqual(row[column], us * 1000, delta=0.5)
            self.assertEqual({name: row[name] for name in metrics}, {name: metrics[name]["mean"] for name in metrics})
        for stat, column in ("total", "total_ns"), ("min", "min_ns"):
            self.assertEqual(pick(rows("slowest", "--stat", stat, path), column),
                             sorted(pick(ops.values(), column), reverse=True))

    def test_the_garbage_of_an_unfinished_region_is_not_shown(self):
        for name in "unentered", "unexited":
            idle = [row for row in rows("ops", sample(f"edge_{name}_aggregated")) if not row["calls"]]
            self.assertEqual(pick(idle, "min_ns", "max_ns", "avg_ns"), [(None, None, None)])

    def test_concurrent_regions_never_nest(self):
        for name in "base", "slow", "counters_b":
            paths = pick(rows("tree", sample(f"invocation_{name}")), "path")
            packs = [path for path in paths if path[-1].startswith("pack_")]
            self.assertEqual([path[:-1] for path in packs], [["main [L58-74]"]] * 2)

    def combined(self, mode):
        saved = self.folder / "combined.json"
        text("--combine", "--save", saved, sample(f"{mode}_base"), sample(f"{mode}_counters_b"))
        self.assertEqual(text("--validate", saved), "")
        return saved

    def test_combine_aggregated(self):
        self.assertEqual(json.loads(self.combined("aggregated").read_text()),
                         json.loads(contents(sample("aggregated_combined"))))

    def test_combine_pairs_the_kth_call_with_the_kth(self):
        def region(event):
            return event["name"], event["args"]["docc"]["sdfg_name"], event["args"]["docc"]["element_id"]

        wanted, others = events_of(sample("invocation_base")), events_of(sample("invocation_counters_b"))
        for event in wanted:
            partner = others.pop([region(other) for other in others].index(region(event)))
            event["args"]["metrics"] = {**partner["args"]["metrics"], **event["args"]["metrics"]}
        self.assertEqual(events_of(self.combined("invocation")), wanted)


class OwnTraces(Case):
    calls, aggregated = SAMPLES / "daisy.json.gz", SAMPLES / "daisy-aggregated.json.gz"

    def call(self, metrics, **fields):
        event = {**events_of(self.calls)[0], **fields}
        event["args"]["metrics"] = metrics
        return event

    def test_save_keeps_unknown_keys_and_exact_integers(self):
        document = {"before": [1], "traceEvents": [self.call({"cycles": 2**63 - 1}, extra={"n": 2**53 + 1})], "z": "é"}
        source = self.write("in.json", json.dumps(document))
        for inputs in [source], ["--combine", source, source]:
            text("--save", self.folder / "out.json", *inputs)
            self.assertEqual(json.loads((self.folder / "out.json").read_text()), document)

    def test_a_filtered_save_is_valid(self):
        for path in self.calls, self.aggregated:
            saved = self.folder / "cuda.json.gz"
            text("-f", "target=CUDA", "--save", saved, path)
            self.assertEqual(events_of(saved), [e for e in events_of(path) if e["args"]["target_type"] == "CUDA"])
            self.assertEqual(text("--validate", saved), "")

    def test_combine_keeps_the_first_value_and_reports_what_does_not_pair(self):
        first = self.write("a.json", trace([self.call({"x": 1}, ts=0, dur=1)]))
        second = self.write("b.json", trace([self.call({"x": 2, "y": 3}, ts=0, dur=1), self.call({"y": 4}, ts=5, dur=1),
                                             self.call({"y": 5}, name="other", ts=9, dur=1)]))
        ops = report("ops", "--combine", first, second)
        self.assertEqual(pick(ops["rows"], "calls", "x", "y"), [(1, 1, 3)])
        self.assertEqual(sorted(warning_counts(ops).values()), [1, 1])
        self.assertRegex(run("--combine", self.calls, self.aggregated).stderr.decode(), "aggregated")

    def test_metrics_filter_and_sort(self):
        source = trace([self.call({"misses": count}, name=f"f{count}", ts=count * 10, dur=1) for count in (5, 9, 7)])
        self.assertEqual(pick(rows("ops", "-f", "misses>5", "-s", "+misses", stdin=source), "name"), ["f7", "f9"])

    def test_validate_names_each_missing_or_mistyped_field(self):
        def places(value, path=()):
            for key, inner in (value.items() if isinstance(value, dict) else enumerate(value)):
                yield (*path, key)
                if isinstance(inner, (dict, list)):
                    yield from places(inner, (*path, key))

        good = events_of(self.aggregated)[0]
        events, wanted = [], []
        for *parents, key in places(good):
            optional = isinstance(key, int) or (parents == ["args", "metrics"] and key != "runtime")
            for missing in [False] + [True] * (not optional):
                events.append(copy.deepcopy(good))
                holder = events[-1]
                for parent in parents:
                    holder = holder[parent]
                holder[key] = None
                if missing:
                    del holder[key]
                wanted.append("/".join(map(str, ["traceEvents", len(wanted), *parents, key])))
        faults = text("--validate", stdin=trace(events + [good]), status=1)
        self.assertEqual(re.findall(r"(traceEvents\S*): ", faults), wanted)

    def test_an_empty_file_is_an_error(self):
        self.assertIn("empty", failure(self.write("daisy_trace.json", "")))

    def test_nesting_and_busy_time_come_from_containment(self):
        source = trace([self.call({}, name=name, ts=start, dur=duration)
                        for name, start, duration in (("inner", 10, 30), ("outer", 0, 100), ("later", 150, 50))])
        self.assertEqual(pick(rows("tree", stdin=source), "path", "self_ns"),
                         [(["outer"], 70000), (["outer", "inner"], 30000), (["later"], 50000)])
        self.assertEqual(pick(rows("timeline", stdin=source), "spans", "busy_ns"), [(3, 150000)])
        self.assertEqual(report("summary", stdin=source)["totals"]["covered_ns"], 150000)


if __name__ == "__main__":
    unittest.main()

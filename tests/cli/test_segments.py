"""A plain file that is read in segments gives what one thread gives. Run it under ThreadSanitizer too."""
import json
import random
import unittest

from harness import SAMPLES, Case, events_of, report, run, span, warning_counts

EVENTS = 16_000
ALONE = {"TRACETOP_THREADS": "1"}
COMMANDS = [["-r", name, "-F", "json"] for name in ("summary", "ops", "tree", "path")] + [
    ["-r", "events", "-F", "csv", "-n", "0"], ["--save", "/dev/stdout"]]


def mixed_event(chance, time):
    """Of any phase. Ids, names and threads are met both before and after any place in the file."""
    phase = chance.choice("XXXXXBEBEbenSTpFstfCiMP")
    number = chance.randrange(8 + time // 2000)
    event = {"ph": phase, "name": f"n{number}", "cat": chance.choice(["a", "b", "Source"]), "ts": time,
             "pid": chance.randrange(2), "tid": chance.randrange(2 + time // 40_000)}

    if phase == "X":
        event["dur"] = chance.choice([0, 3, 7, 40, 7, 3, -1])
        if chance.random() < 0.1:
            event.update({"bind_id": number, chance.choice(["flow_in", "flow_out"]): True})
    elif phase == "M":
        event["name"] = chance.choice(["thread_name", "process_name", "process_labels", "thread_sort_index",
                                       "process_sort_index"])
        event["args"] = {"name": chance.choice([f"t{number}", " "]), "labels": f"l{number}", "sort_index": number}
    elif phase in "CTpE":
        event["args"] = {"step": number}
    if phase in "benSTpFstf":
        event.update(chance.choice([{"id": number}, {"id2": {"local": number}}]))
    if chance.random() < 0.02:
        event["args"] = {"decoys": [span("decoy")] * 30}
    return event


def damaged(chance, line):
    return chance.choice([line[:-1] + ', "x": inf}', line[:-1] + ', "x": "say "this" twice"}', line[:len(line) // 2],
                          line + ",", "7", line.replace('"n', '"\udcff', 2)])


def repeated(path, size):
    """A sample's events again and again, later each time."""
    events = events_of(path)
    period = max(event.get("ts", 0) + event.get("dur", 0) for event in events) - min(
        event["ts"] for event in events if event["ph"] == "X") + 10
    turns = size // len(json.dumps(events)) + 1
    return [{**event, "ts": event.get("ts", 0) + turn * period} for turn in range(turns) for event in events]


class Segments(Case):
    def assert_same(self, text, threads=(2, 5)):
        path = self.write("trace.json", text.encode(errors="surrogateescape"))
        self.assertGreater(path.stat().st_size, 1 << 20)

        for command in COMMANDS:
            alone = run(*command, path, env=ALONE)
            self.assertTrue(alone.stdout or "path" in command, alone.stderr)
            for count in threads:
                divided = run(*command, path, env={"TRACETOP_THREADS": str(count)})
                self.assertTrue((divided.stdout, divided.stderr) == (alone.stdout, alone.stderr), (command, count))
        return path

    def test_every_phase_whole_or_damaged(self):
        for seed, (separator, damage) in enumerate([(",\n", 0), (",", 0.0003), ("\n", 0.0003), (",\n", 0.01)]):
            chance = random.Random(seed)
            lines = [json.dumps(mixed_event(chance, i * 10)) for i in range(EVENTS)]
            lines[EVENTS // 2:] = [damaged(chance, line) if chance.random() < damage else line
                                   for line in lines[EVENTS // 2:]]
            with self.subTest(seed):
                self.assert_same('{"traceEvents":[' + separator.join(lines) + "]}")

    def test_dialects(self):
        for name in "simulated-training.json.gz", "daisy.json.gz", "tensorcast.json.gz":
            with self.subTest(name):
                self.assert_same(json.dumps({"traceEvents": repeated(SAMPLES / name, 2 << 20)}, indent=1), [4])

    def test_a_saved_merge(self):
        chance = random.Random(7)
        paths = [self.write(f"{i}.json", [mixed_event(chance, i * 10) for i in range(EVENTS // 2)]) for i in range(2)]
        self.assert_same(run("--merge", "--save", "/dev/stdout", *paths).stdout.decode(), [4])

    def test_an_include_is_closed_by_the_event_after_it(self):
        """By time alone, its end would close the unfinished one."""
        events = [{"ph": phase, "cat": "Source", "name": "Source", "id": 0, "pid": 1, "tid": 1, "ts": i * 10 + time}
                  for i in range(EVENTS // 3) for phase, time in (("b", 1), ("b", 0), ("e", 3))]
        self.assert_same(json.dumps(events, indent=1), range(2, 6))

    def test_what_follows_the_events_is_not_taken_for_them(self):
        events = [span("real", i) for i in range(EVENTS)]
        path = self.assert_same(json.dumps({"traceEvents": events, "other": [span("decoy")] * EVENTS * 2}))
        self.assertEqual([(row["name"], row["calls"]) for row in report("ops", path)["rows"]], [("real", EVENTS)])

    def test_nothing_depends_on_where_a_block_ends(self):
        """One thread reads 256 KiB at a time."""
        events = ",".join(json.dumps(span("a", i)) for i in range(EVENTS))
        quoted = json.dumps(span("b", args={"n": [1] * 50_000})).replace('"b"', '"say "b" now"')
        for before, after, short_by, spans, kinds in [
                ('[' + events + ",", quoted + "]", 80_000, EVENTS + 1, {"quote"}),
                ('[' + events + "]", json.dumps({"name": "b", **span("b")}), 5, EVENTS + 1, set()),
                ('[' + events + "]", "[INFO] done", 1, EVENTS, {"extra_text"}),
                *(('{"traceEvents":[' + events + '],"a":', '"\t' + "x" * 1_500_000 + '"}', short_by, EVENTS, set())
                  for short_by in (1000, 100_000, 200_000))]:
            path = self.write("trace.json", before + " " * (-(len(before) + short_by) % (256 << 10)) + after)
            for threads in "1", "3":
                found = report("summary", path, env={"TRACETOP_THREADS": threads})
                self.assertEqual((found["totals"]["spans"], set(warning_counts(found))), (spans, kinds), after[:20])

    def test_a_warning_names_its_line(self):
        lines = [json.dumps(span("a", i)) for i in range(EVENTS * 2)]
        for at in 20_000, 30_000:
            lines[at] = json.dumps(span("a", "never"))
        path = self.write("trace.json", "[" + ",\n".join(lines) + ",\n{")

        found = report("ops", path, env={"TRACETOP_THREADS": "4"})
        self.assertEqual(warning_counts(found), {"bad_time": 2, "truncated": 1})
        self.assertEqual([warning["message"].split(":")[1] for warning in found["warnings"]], ["20001", "32001"])


if __name__ == "__main__":
    unittest.main()

"""Loads traces that are large enough for every threaded and vector path. Run it under ThreadSanitizer too."""
import gzip
import json
import random
import unittest
from collections import Counter

from harness import Case, pick, report, span, trace, warning_counts

SPANS = 60_000
PLAINEST = {"TRACETOP_THREADS": "1", "TRACETOP_SIMD": "off", "TRACETOP_INFLATE": "zlib"}
THREADED = {"TRACETOP_THREADS": "4"}


def make_events(seed, count=SPANS):
    """Spans that do not touch. Some hold text or arguments that look like events, to mislead a parser that guesses."""
    chance = random.Random(seed)
    decoy = span("decoy", 1, 1)
    arguments = [{}, {"n": 1}, {"inner": [decoy] * 8}, {"text": "},\n" + json.dumps(decoy)},
                 {"a key that is much too long to be remembered": [1, [2, 3], []]}]
    return [span(f"f{chance.randrange(40)}", i * 100, chance.randrange(1, 90_000) / 1000, tid=i % 5,
                 args=chance.choices(arguments, [20, 20, 1, 1, 1])[0]) for i in range(count)]


def totals(events):
    calls, time = Counter(), Counter()
    for event in events:
        calls[event["name"]] += 1
        time[event["name"]] += round(event["dur"] * 1000)
    return sorted((name, calls[name], time[name]) for name in calls)


class Threads(Case):
    def expect(self, events, *arguments, **options):
        """Returns the report, which is the same with threads and without."""
        found = report("ops", *arguments, env=THREADED, **options)
        self.assertEqual(sorted(pick(found["rows"], "name", "calls", "total_ns")), totals(events))
        self.assertEqual(found, report("ops", *arguments, env=PLAINEST, **options))
        return found

    def test_one_gzipped_file(self):
        events = make_events(1)
        found = self.expect(events, self.write("a.gz", gzip.compress(trace(events), 1)))
        self.assertEqual(found["warnings"], [])

    def test_a_pipe(self):
        events = make_events(2)
        self.expect(events, "-", stdin=trace(events))

    def test_merged_files(self):
        parts = [make_events(seed, SPANS // 2) for seed in range(4)]
        paths = [self.write(f"{i}.json", trace(part)) for i, part in enumerate(parts)]
        self.expect(sum(parts, []), "--merge", *paths)

    def test_repairs_are_counted_wherever_they_fall(self):
        events = make_events(3)
        lines = [json.dumps(event) for event in events]
        for i in range(500, SPANS, 1000):
            lines[i] = lines[i][:-1] + ', "x": inf}'
        found = self.expect(events, self.write("a.json", "[" + ",\n".join(lines) + "]"))
        self.assertEqual(list(warning_counts(found).values()), [SPANS // 1000])

    def test_more_layouts_than_are_remembered(self):
        chance = random.Random(4)
        events = make_events(4, SPANS // 4)
        lines = [json.dumps(dict(chance.sample(list(event.items()), len(event))), indent=chance.choice([None, 1, 30]))
                 for event in events]
        self.expect(events, self.write("a.json", "[" + ",".join(lines) + "]"))

    def test_pairs_in_and_out_of_order(self):
        events = make_events(5)
        edges = [{"ph": phase, "name": event["name"], "ts": round(time, 3), "pid": 1, "tid": event["tid"]}
                 for event in events for phase, time in (("B", event["ts"]), ("E", event["ts"] + event["dur"]))]
        self.expect(events, self.write("forward.json", trace(edges)))
        self.expect(events, self.write("backward.json", trace(edges[::-1])))


if __name__ == "__main__":
    unittest.main()

"""Collectives over ranks, and why a rank is late to them. Times in the traces are in us."""
import random
import sys
import unittest
from dataclasses import replace

from harness import ROOT, Case, host, launched, overview, pick, report, rows, text, trace

sys.path.insert(0, str(ROOT / "tests" / "tools"))
from simulate_training import LOADER, Settings, simulate, write_job  # noqa: E402

NCCL = "ncclDevKernel_AllReduce"
TIMES = "transfer_ns", "wait_ns", "last_rank"


def part(start, end, group="0", name="allreduce", stream=20, **more):
    """A rank's part in a collective of a million floats. With no group, nothing is recorded about it."""
    call, kernel = launched(NCCL, start - 2, start, end - start, stream=stream)
    if group:
        kernel["args"].update({"Collective name": name, "Process Group Name": group, "In msg nelems": 10**6,
                               "Out msg nelems": 10**6, "dtype": "Float", "Group size": 2, **more})
    return [call, kernel]


def uneven_job(chance, ranks, count):
    """Each collective's end, and its duration on each rank."""
    end, job = 10**7, []
    for _ in range(count):
        end += chance.randrange(1500, 6000)
        job.append((end, chance.sample(range(200, 1400), ranks)))
    return job


def expected(durations):
    """Of one collective, from its duration by rank."""
    least = min(durations.values())
    return least * 1000, (max(durations.values()) - least) * 1000, min(durations, key=durations.get)


class Job(Case):
    def write_rank(self, rank, *groups, file=None):
        events = [event for group in groups for event in group]
        return self.write(f"{rank if file is None else file}.json",
                          trace(events, deviceProperties=[], distributedInfo={"rank": rank}))

    def table(self, *arguments):
        return report("collectives", "--merge", *arguments, self.folder)

    def words(self, *arguments):
        return text("-r", "collectives", "--merge", *arguments, self.folder)


class Table(Job):
    def setUp(self):
        super().setUp()
        self.first = self.write_rank(0, [host("main", 0, 9000)], part(100, 1100), part(3000, 3500), part(7000, 7100))
        self.write_rank(1, [host("main", 0, 9000)], part(700, 1100), part(2900, 3500))

    def test_transfer_and_waiting(self):
        found = self.table()
        self.assertEqual(pick(found["rows"], "name", "k", "bytes", "ranks", "start_ns", *TIMES, "bus_bytes_per_s"),
                         [("allreduce", 0, 4000000, 2, 100000, 400000, 600000, 1, 10**10),
                          ("allreduce", 1, 4000000, 2, 2900000, 500000, 100000, 0, 8 * 10**9)])
        self.assertEqual(found["totals"], {"unmatched": 1})
        self.assertNotIn("clocks", self.words())

    def test_a_selection_chooses_rows_and_changes_none(self):
        whole = self.table()["rows"]
        self.assertEqual(self.table("--range", "3200us..3300us")["rows"], whole[1:])
        self.assertEqual(self.table("-f", "rank=1")["rows"], whole)
        self.assertEqual(self.table("-f", "rank=1")["totals"], {"unmatched": 0})

    def test_one_rank(self):
        self.assertEqual(pick(rows("collectives", self.first), "dur_ns", *TIMES),
                         [(duration, None, None, None) for duration in (1000000, 500000, 100000)])
        self.assertIn("transfer and waiting cannot be told apart", text("-r", "collectives", self.first))


class Matching(Job):
    def test_skews_first_collectives_and_gaps_change_nothing(self):
        for seed in range(40):
            chance = random.Random(seed)
            ranks, group = chance.randrange(2, 6), chance.choice(["0", None])
            job = uneven_job(chance, ranks, chance.choice([24, 150]))
            kept = [set(range(chance.randrange(6), len(job) - chance.randrange(6))) - {chance.randrange(len(job))}
                    for _ in range(ranks)]

            for rank in range(ranks):
                skew = chance.choice([0, chance.randrange(-9000, 9000), chance.randrange(-5 * 10**6, 5 * 10**6)])
                ends = {k: job[k][0] + skew + chance.randrange(8) for k in sorted(kept[rank])}
                self.write_rank(rank, *(part(end - job[k][1][rank], end, group) for k, end in ends.items()))

            present = [{rank: durations[rank] for rank in range(ranks) if k in kept[rank]}
                       for k, (_, durations) in enumerate(job)]
            found = report("collectives", "--merge", *(self.folder / f"{rank}.json" for rank in range(ranks)))
            self.assertEqual(pick(found["rows"], *TIMES), [expected(one) for one in present if len(one) > 1], seed)
            self.assertEqual(found["totals"]["unmatched"], sum(len(one) == 1 for one in present), seed)

    def test_a_shift_is_said(self):
        job = uneven_job(random.Random(1), 2, 5)
        for rank in range(2):
            self.write_rank(rank, *(part(end - own[rank] + 3000 * rank, end + 3000 * rank) for end, own in job))
        self.assertIn("clocks differ by up to 3.00 ms", self.words())

    def test_clockwork_on_different_clocks_is_left_in_doubt(self):
        self.write_rank(0, *(part(1000 * k + 10, 1000 * k + 300) for k in range(20)))
        self.write_rank(1, *(part(10**6 + 1000 * k, 10**6 + 1000 * k + 200) for k in range(17)))
        found = self.table()
        self.assertEqual((found["rows"], found["totals"]), ([], {"unmatched": 37}))

    def test_recorded_numbers_settle_it(self):
        for key in "Seq", "Comms Id":
            self.write_rank(0, *(part(1000 * k, 1000 * k + 300 + k, **{key: k}) for k in range(1, 9)))
            self.write_rank(1, *(part(10**6 + 1000 * k, 10**6 + 1000 * k + 200, **{key: k}) for k in (7, 8, 9)))
            self.assertEqual(pick(self.table()["rows"], *TIMES), [(200000, 107000, 1), (200000, 108000, 1)])

    def test_disjoint_groups_with_equal_kernels(self):
        jobs = [uneven_job(random.Random(seed), 2, 30) for seed in (1, 2)]
        for named in True, False:
            for rank in range(4):
                group = f"g{rank % 2}" if named else None
                self.write_rank(rank, *(part(end - own[rank // 2], end, group) for end, own in jobs[rank % 2]))
            self.assertCountEqual(pick(self.table()["rows"], *TIMES),
                                  [expected({g: own[0], g + 2: own[1]}) for g in (0, 1) for _, own in jobs[g]])

    def test_clocks_are_compared_across_groups(self):
        jobs = {pair: uneven_job(random.Random(sum(pair)), 2, 6) for pair in ((0, 2), (1, 3), (2, 3))}
        for rank in range(4):
            skew = 10**6 * rank
            self.write_rank(rank, *(part(end + skew - own[pair.index(rank)], end + skew, str(pair), stream=sum(pair))
                                    for pair, job in jobs.items() if rank in pair for end, own in job))
        starts = sorted(end - max(own) for job in jobs.values() for end, own in job)
        found = pick(self.table()["rows"], "start_ns")
        self.assertEqual([start - found[0] for start in found], [(start - starts[0]) * 1000 for start in starts])

    def test_several_files_for_one_rank(self):
        job = uneven_job(random.Random(3), 2, 12)
        for file, rank, some in ("a", 0, job[:5]), ("b", 0, job[7:]), ("c", 1, job):
            self.write_rank(rank, *(part(end - own[rank] + 10**6 * rank, end + 10**6 * rank) for end, own in some),
                            file=file)
        self.assertEqual(pick(self.table()["rows"], *TIMES),
                         [expected(dict(enumerate(own))) for _, own in job[:5] + job[7:]])

    def test_sends_are_no_collectives(self):
        for rank in range(2):
            self.write_rank(rank, part(100, 500, name="send"))
        self.assertEqual(self.table()["rows"], [])
        self.assertIn("Sends and receives are left out: 2.", self.words())


class Causes(Job):
    def write_steps(self, delay):
        """Three steps, in which rank 1 loses 6 ms in the spans that `delay` makes. Its clock is a second ahead."""
        for rank in range(2):
            events = []
            for step, start in enumerate(10**6 * rank + at for at in (0, 10000, 20500)):
                ready = start + 1000 + 6000 * rank
                events += [host(f"ProfilerStep#{step}", start, 9900, "user_annotation"),
                           *delay(start + 10, ready - start - 20), *launched("gemm", ready, ready + 5, 500),
                           *part(ready + 510, start + 8000), *part(start + 8100, start + 9000)]
            self.write_rank(rank, events)

    def assert_cause(self, cause):
        sentence = f"Rank 1 arrives 6.00 ms late at each step's first allreduce; {cause}."
        for name in "summary", "ranks", "collectives":
            shown = " ".join(text("-r", name, "--merge", self.folder).split())
            self.assertIn(sentence, shown)
            self.assertIn("2 ranks are loaded", shown)

    def test_the_loader_and_not_its_leaves(self):
        self.write_steps(lambda start, length: [host(LOADER, start, length, "user_annotation"),
                                                host("queue.py(1): get", start + 1, length - 2, "python_function")])
        self.assert_cause("it spends that time in the DataLoader")

    def test_an_annotation_with_its_operator(self):
        self.write_steps(lambda start, length: [host("augment", start, length, "user_annotation"),
                                                host("aten::sort", start + 1, length - 2)])
        self.assert_cause("it spends that time in augment, mostly in aten::sort")

    def test_one_operators_kernels(self):
        self.write_steps(lambda start, length: [host("aten::mm", start, 4),
                                                *launched("mm", start + 1, start + 5, length)])
        self.assert_cause(f"until then its kernels for aten::mm take {6980 / 980:.3g} times as long as rank 0's")

    def test_a_thread_that_looks_on_is_no_cause(self):
        self.write_steps(lambda start, length: [host("poll", start, length, tid=5)])
        self.assert_cause("no cause stands out")

    def test_simulated_slow_kernels(self):
        settings = Settings(ranks=3, steps=3, layers=2, slow_rank=1)
        for slowdown in 1.3, 2:
            results = simulate(replace(settings, slowdown=slowdown))
            write_job(results, self.folder)
            line = next(line for line in overview("--merge", self.folder) if line.startswith("Rank 1 arrives"))
            self.assertAlmostEqual(float(line.split("its kernels take ")[1].split()[0]), slowdown, delta=0.08)

            found = self.table()
            self.assertEqual(found["totals"], {"unmatched": 0})
            self.assertEqual(sum(row["dur_ns"] for row in found["rows"]),
                             results[1].truth.usage.comm + results[1].truth.lateness)


if __name__ == "__main__":
    unittest.main()

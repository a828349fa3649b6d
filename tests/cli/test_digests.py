"""--digest and --shard, and runs made of digests."""
import gzip
import json
import os
import random
import shutil
import unittest

from digesting import DigestCase, without
from exports import Settings, simulate, write_job
from harness import ROOT, SAMPLES, failure, host, launched, pick, report, rows, run, text, trace

FROZEN = ROOT / "tests" / "promises" / "digest-1"
NO_SCHEDULER = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "OMPI", "PMI"))}


def small(rank, duration=10, world_size=4, **more):
    return trace([host("work", 0, duration), *launched("gemm", 1, 5, duration)],
                 distributedInfo={"rank": rank, "world_size": world_size}, **more)


class Jobs(DigestCase):
    def job(self, name="traces", **settings):
        return write_job(simulate(Settings(**{"layers": 1, **settings})), self.folder / name)


class SameAnswers(Jobs):
    def test_random_jobs(self):
        for seed in range(8):
            chance = random.Random(seed)
            ranks = chance.randint(2, 5)
            with self.subTest(seed=seed):
                traces = self.job(f"traces{seed}", seed=seed, ranks=ranks, steps=chance.randint(1, 4),
                                  read_loss_every=chance.randint(1, 3), loader=chance.choice([1, 60]),
                                  comm=chance.choice([0.3, 1, 4]), slow_rank=chance.choice([None, *range(ranks)]))
                traces = traces[chance.randrange(2):]
                digests = self.digest(*traces, into=f"digests{seed}")
                self.assert_same_answers(traces, digests)
                self.assert_same_ops(traces, [digests], "-g", "rank")
                self.assert_same_ops(traces, [digests], "-f", "rank=1")
                self.assert_same_ops(traces, [digests], "-f", "kind=compute|name=aten::mm")

    def test_every_gpu_format(self):
        for name in "simulated-nsys.sqlite.gz", "simulated-rocprof.db.gz", "train.json.gz":
            with self.subTest(name):
                traces = [self.write(f"{name}.in/{node}/{name}", (SAMPLES / name).read_bytes()) for node in "ab"]
                self.assert_same_answers(traces, self.digest(*traces, into=name))

    def test_several_recordings_of_a_rank(self):
        traces = [self.write(f"{rank}-{cycle}.json", small(rank, 10 + cycle, baseTimeNanoseconds=cycle * 10**9))
                  for rank in range(2) for cycle in range(2)]
        self.assert_same_answers(traces, self.digest(*traces))

    def test_a_saved_merge(self):
        saved = self.folder / "saved.json"
        self.assertEqual(run("--merge", "--save", saved, *self.job(ranks=3, slow_rank=1)).returncode, 0)
        self.assert_same_answers([saved], self.digest(saved))

    def test_a_rank_alone_has_its_verdicts(self):
        path = self.job(loader=60)[0]
        self.assertEqual(pick(rows("steps", self.digest(path)), "verdict"), pick(rows("steps", path), "verdict"))

    def test_two_jobs_are_compared_and_judged_alike(self):
        self.job("a"), self.job("b", gemm=1.5)
        traces = [self.folder / name for name in "ab"]
        digests = [self.digest(folder, into=folder.name + ".digests") for folder in traces]

        for options in [], ["--per-step"], ["--stat", "min"]:
            exact, pooled = (report("diff", "--merge", *options, *paths) for paths in (traces, digests))
            self.assertEqual(pooled["totals"], exact["totals"])
            self.assertCountEqual(pick(pooled["rows"], "name", "a_calls", "a_total_ns", "b_total_ns"),
                                  pick(exact["rows"], "name", "a_calls", "a_total_ns", "b_total_ns"))

        for options in [], ["--per-step"], ["-f", "gemm"], ["-f", "aten::mm"], ["-f", "ProfilerStep"]:
            self.assertIn("slower", failure("-d", "--merge", "--fail-over", "5", *options, *digests, status=1))
            self.assertEqual(run("-d", "--merge", "--fail-over", "5", *options, *digests[::-1]).returncode, 0)

        for words in "name=aten::mm", "name=backward", "ProfilerStep":
            exact, pooled = (report("diff", "--merge", "-f", words, *paths)["totals"] for paths in (traces, digests))
            self.assertEqual(*pick([pooled, exact], "judged", "a_ns", "b_ns"))
        self.assertIn("up to 2% may be none", text("-d", "--merge", "--stat", "p50", "-F", "json", *digests))

        next(digests[1].iterdir()).unlink()
        self.assertIn("has 1 rank where A has 2", failure("-d", "--merge", "--fail-over", "99", *digests, status=1))
        self.assertIn("only with digests", failure("-d", "--merge", traces[0], digests[1]))


class Findings(Jobs):
    def test_each_op_has_its_spread_over_ranks(self):
        digests = self.digest(*(self.write(f"{rank}.json", small(rank, time))
                                for rank, time in enumerate([20, 70, 10])))
        self.assertEqual(pick(rows("ops", "--merge", "-f", "gemm", digests), "ranks", "rank_min_ns", "rank_p50_ns",
                              "rank_max_ns", "max_rank"), [(3, 10_000, 20_000, 70_000, 1)])

    def test_missing_ranks_are_listed(self):
        digests = self.digest(*(self.write(f"{rank}.json", small(rank, world_size=12)) for rank in (1, 2, 6, 10)))
        self.assertIn("Missing ranks: 0, 3-5, 7-9, 11.", text("--merge", digests))
        self.assertEqual(report("ranks", "--merge", digests)["totals"]["missing_ranks"], "0, 3-5, 7-9, 11")

    def test_a_slow_host_is_told_from_a_slow_rank(self):
        said = text("--merge", self.digest(*self.job("host", ranks=6, per_host=2, slow_host=1), into="of host"))
        self.assertIn("Slow host, on which every rank is late: node1 (2 ranks).", said)

        said = text("--merge", self.digest(*self.job("rank", ranks=6, per_host=2, slow_rank=4), into="of rank"))
        self.assertRegex(said, r"Rank 4 is the straggler.*\n.*on rank 4, its GPU computes .* 1\.3\d? times as long")
        self.assertIn("Rank 4 ran on host node2, where 1 of 2 ranks is late.", said)
        self.assertRegex(said, "Compute-bound: .* on rank 4")

    def test_a_host_that_holds_its_rank_up_is_named(self):
        paths = []
        for rank, wait in enumerate([10, 900]):
            events = [host("load batch", 0, wait, "user_annotation"), host("read", 1, wait - 2)]
            events += launched("ncclKernel_AllReduce", wait + 1, wait + 5, 1000 - wait)
            paths.append(self.write(f"{rank}.json", trace(events, distributedInfo={"rank": rank, "world_size": 2})))
        self.assertIn("on rank 1, its host spends 890 us longer in load batch.", text("--merge", self.digest(*paths)))

    def test_no_rank_is_blamed_for_another_s_cut_file_or_beyond_the_selection(self):
        paths = [self.write(f"{rank}.json", small(rank, 100, world_size=3)) for rank in range(3)]
        self.assertIn("Only 2 of the 3 ranks", text("--merge", "-r", "ranks", "-f", "rank<2", *paths))
        self.write("1.json", small(1, 10, world_size=3)[:-1])
        for inputs in paths, [self.digest(*paths)]:
            self.assertIn("No straggler can be told: a file is cut off", text("--merge", *inputs))

    def test_what_a_digest_cannot_answer_says_so(self):
        digests = self.digest(*self.job())
        for options in (["-r", "tree"], ["-r", "path"], ["-r", "slowest"], ["-r", "gaps"], ["--range", "1ms..2ms"],
                        ["-r", "ops", "-f", "step=1"], ["-r", "ops", "-g", "=rank"], ["-r", "ops", "--skip-first", "1"],
                        ["-r", "gpu", "-f", "gemm"], ["-r", "ranks", "-f", "step=1"], ["-f", "under=forward"],
                        ["--what-if", "0.5:gemm"], ["--save", self.folder / "saved.json"], ["--step", "forward"]):
            with self.subTest(options):
                self.assertRegex(failure("--merge", *options, digests).replace(str(digests), ""), "digest")
        self.assertIn("there is no key 'dur'", failure("--merge", "-f", "dur>1us", digests))
        self.assertEqual(pick(rows("steps", "--merge", "-f", "step=2", digests), "step", "rank"), [(2, 0), (2, 1)])


class Writing(DigestCase):
    def setUp(self):
        super().setUp()
        self.traces = self.folder / "traces"
        for rank in range(7):
            self.write(f"traces/{rank}/trace.json", small(rank, world_size=7))

    def said(self, *options, into="digests", status=0, **environment):
        done = run("--digest", self.folder / into, *options, self.traces, env={**NO_SCHEDULER, **environment})
        self.assertEqual(done.returncode, status, done.stderr)
        return (done.stdout + done.stderr).decode()

    def ranks(self, *columns, folder="digests"):
        return pick(rows("ranks", "--merge", self.folder / folder), "rank", *columns)

    def test_each_file_goes_to_exactly_one_task(self):
        for tasks in 1, 3, 9:
            shares = [self.said("--shard", f"{task}/{tasks}", into=f"traces/3/of{tasks}") for task in range(tasks)]
            self.assertEqual(sum(int(share.split()[0]) for share in shares), 7)
            self.assertTrue(all(" 0 up to date" in share for share in shares))
            self.assertEqual(self.ranks(folder=f"traces/3/of{tasks}"), list(range(7)))

    def test_each_scheduler_is_understood(self):
        for task, tasks in ("SLURM_PROCID", "SLURM_NTASKS"), ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"), \
                ("PMI_RANK", "PMI_SIZE"):
            self.said("--shard", "auto", into=task, **{"SLURM_PROCID": "0", "SLURM_NTASKS": "2", task: "1", tasks: "3"})
            self.assertEqual(self.ranks(folder=task), [1, 4])
        self.assertIn("srun or mpirun", self.said("--shard", "auto", status=2))
        self.assertIn("put srun before", self.said("--shard", "auto", SLURM_JOB_ID="1", SLURM_PROCID="0",
                                                   SLURM_NTASKS="2"))

    def test_what_is_up_to_date_is_skipped_and_what_is_not_replaced(self):
        self.said("--shard", "0/2")
        self.assertIn("3 written, 4 up to date, 0 failed", self.said())
        self.write("traces/2/trace.json", small(2, 99, world_size=7))
        self.assertIn("1 written, 6 up to date", self.said())
        self.assertEqual(self.ranks("compute_ns"), [(rank, 99_000 if rank == 2 else 10_000) for rank in range(7)])
        self.assertIn("7 written", self.said("--step", "work"))
        self.assertEqual(len(list((self.folder / "digests").iterdir())), 7)

    def test_the_same_path_on_two_nodes(self):
        self.traces = self.folder / "local"
        for rank in range(2):
            self.write("local/trace.json", small(rank))
            self.said(SLURMD_NODENAME=f"n{rank}", SLURM_PROCID=str(rank), SLURM_NTASKS="2")
        self.assertEqual(self.ranks("host"), [(0, "n0"), (1, "n1")])

    def test_a_bad_trace_is_named_and_the_others_go_on(self):
        self.said()
        self.write("traces/1/trace.json", "")
        self.write("traces/2/trace.json", gzip.decompress((SAMPLES / "tensile-base.log.gz").read_bytes()))
        self.write("traces/3/trace.json", json.dumps(json.loads(self.traces.joinpath("3/trace.json").read_text()))[:-2])
        self.write("traces/notes.txt", "no trace")

        said = self.said(status=2)
        for words in "1 written, 4 up to date, 2 failed, 1 passed over", "1/trace.json: the file is empty", \
                "2/trace.json: only traces of PyTorch":
            self.assertIn(words, said)
        self.assertEqual(self.ranks(), [0, 3, 4, 5, 6])
        self.assertIn("3/trace.json", failure("--merge", "--strict", self.folder / "digests", status=1))

    def test_a_second_run_says_the_same_and_mends_a_damaged_digest(self):
        self.write("traces/3/trace.json", small(3, world_size=7)[:-2])
        for counts in "7 written", "7 up to date":
            self.assertIn(counts, self.said("--strict", status=1))
        self.assertIn("3/trace.json", text("--merge", "--validate", self.folder / "digests", status=1))

        digest = next((self.folder / "digests").iterdir())
        digest.write_bytes(digest.read_bytes()[:-4])
        self.assertIn("1 written, 6 up to date", self.said())

    def test_digests_of_different_steps_are_not_mixed_in_silence(self):
        self.said()
        self.said("--step", "work", "--shard", "0/2")
        self.assertIn("another --step", run("--merge", self.folder / "digests").stderr.decode())

    def test_a_rank_that_is_there_twice_is_said(self):
        shutil.copytree(self.traces / "0", self.traces / "again")
        self.said()
        self.assertIn("another digest has rank 0", run("--merge", self.folder / "digests").stderr.decode())

    def test_refusals(self):
        for options, words in ((["--shard", "3/3"], "below N"), (["--shard", "x"], "I/N"), (["-f", "a"], "whole"),
                               (["--merge"], "whole"), (["-"], "takes files")):
            self.assertIn(words, self.said(*options, status=2))
        self.assertIn("goes with --digest", failure("--shard", "0/2", self.traces))
        self.assertIn("cannot make", self.said(into="traces/0/trace.json", status=2))


class Stored(DigestCase):
    def test_version_1_opens_whole(self):
        """The expected tables are those of the traces that the digests were made of."""
        for name in "gpu", "steps", "ranks", "collectives", "ops":
            expected = json.loads((FROZEN / f"{name}.expected").read_text())
            found = rows(name, "--merge", *sorted(FROZEN.glob("*.digest.gz")))
            self.assertCountEqual([{column: row[column] for column in expected[0]} for row in found], expected)

    def test_a_damaged_digest_is_named_and_leaves_the_others_whole(self):
        first, second = sorted(FROZEN.glob("*.digest.gz"))
        whole = gzip.decompress(second.read_bytes())
        for damaged, words in ((whole[:len(whole) // 2], "cut off"), (whole.replace(b'":1,', b'":2,', 1), "version 2"),
                               (whole.replace(b'"ops":[\n[', b'"ops":[\n[9999', 1), "ops[0]"),
                               (whole.replace(b'"pytorch"', b'"nsys"'), "family nsys"), (whole + b"x", "follows")):
            done = run("--merge", "-r", "gpu", "-F", "json", first, self.write("z.digest", damaged))
            self.assert_refused(done, "z.digest", words)
            self.assertEqual(json.loads(done.stdout)["rows"], rows("gpu", first))

    def test_reformatting_changes_nothing(self):
        first = sorted(FROZEN.glob("*.digest.gz"))[0]
        spaced = self.write("spaced", json.dumps(json.loads(gzip.decompress(first.read_bytes())), indent=1))
        self.assertEqual(without(rows("summary", spaced), "file"), without(rows("summary", first), "file"))
        self.assertEqual(rows("ops", spaced), rows("ops", first))


if __name__ == "__main__":
    unittest.main()

"""Which spans are steps, and the layers in them. Each figure follows from the trace's own numbers."""
import random
import unittest

from harness import Case, failure, host, launched, overview, pick, report, rows, run, span, trace

DECODE, PREFILL = "execute_context_0(0)_generation_8(8)", "execute_context_2(512)_generation_0(0)"


def profile(*events):
    return trace(list(events), deviceProperties=[])


def note(name, start, duration):
    return host(name, start, duration, "user_annotation")


def replay(start, names, each=10):
    """A launch of 2 us, and 5 us after its start the kernels, back to back."""
    kernels = [launched(name, start, start + 5 + each * n, each)[1] for n, name in enumerate(names)]
    return [host("cudaGraphLaunch", start, 2, "cuda_runtime", correlation=start), *kernels]


def layers_of(names):
    return rows("layers", stdin=profile(*replay(1, names)))


class Choice(Case):
    def test_the_outermost_annotation_is_the_step(self):
        source = profile(note(DECODE, 0, 100), note("step[DECODE bs=8]", 1, 90), *replay(10, "ab"),
                         note("step[EXTEND bs=1 toks=9]", 200, 50), note("execute_model", 300, 5))
        self.assertEqual(pick(rows("steps", stdin=source), "step", "name", "dur_ns", "device_ns"),
                         [(1, DECODE, 100000, 20000), (2, "step[EXTEND bs=1 toks=9]", 50000, 0)])

    def test_the_option_precedes_the_profiler_and_that_the_server(self):
        source = profile(note("ProfilerStep#7", 0, 100), note(DECODE, 1, 90), note("Optimizer.step#SGD", 92, 5))
        self.assertEqual(pick(rows("steps", stdin=source), "step", "dur_ns"), [(7, 100000)])
        self.assertEqual(pick(rows("steps", "--step", "^Opt", stdin=source), "step", "dur_ns"), [(1, 5000)])

    def test_prefill_is_not_averaged_with_decode(self):
        lines = overview(stdin=profile(note(PREFILL, 0, 900), note(DECODE, 1000, 10), note(DECODE, 1100, 20),
                                       note(DECODE, 1200, 90)))
        self.assertIn("A decode step takes 20.0 us (the median of 3).", lines)
        self.assertIn("A prefill step takes 900 us (the only one).", lines)

    def test_a_replay_lasts_until_the_next(self):
        source = profile(*replay(100, "ab"), *launched("sample", 130, 140, 7), *replay(200, "ab"), *replay(300, "ab"),
                         *launched("sample", 330, 340, 7), *launched("later", 900, 910, 7))
        self.assertEqual(pick(rows("steps", stdin=source), "period_ns", "dur_ns", "device_ns"),
                         [(100000, 2000, 27000), (100000, 2000, 20000), (47000, 2000, 27000)])
        done = run("-r", "steps", stdin=source)
        self.assertIn(b"inferred from graph replays", done.stdout + done.stderr)

    def test_a_cycle_of_replays_is_one_step(self):
        graphs = ["ab", "cd", "cd", "e"] * 3
        source = profile(*[event for n, names in enumerate(graphs) for event in replay(100 * n + 1, names)])
        self.assertEqual(pick(rows("steps", stdin=source), "start_ns", "device_ns"),
                         [(0, 70000), (400000, 70000), (800000, 70000)])


class AnyFamily(Case):
    def frames(self, count, duration):
        return trace([event for n in range(count) for event in (
            span("frame", 100 * n, duration), span("frame part", 100 * n + 1, 5), span("io", 100 * n + 2, 3, tid=2))])

    def test_steps_have_no_device_columns(self):
        found = rows("steps", "--step", "frame", stdin=self.frames(2, 40))
        self.assertEqual(pick(found, "step", "name", "period_ns"), [(1, "frame", 40000), (2, "frame", 40000)])
        self.assertNotIn("device_ns", found[0])

    def test_the_key_reaches_other_threads(self):
        found = rows("events", "--step", "frame", "-f", "step=2 name=io", stdin=self.frames(3, 40))
        self.assertEqual(pick(found, "start_ns"), [102000])

    def test_the_gate_judges_one_step(self):
        files = self.write("a.json", self.frames(2, 40)), self.write("b.json", self.frames(5, 44))
        for limit, status in ("15%", 0), ("5%", 1):
            report("diff", "-d", "--per-step", "--step", "frame", "--fail-over", limit, *files, status=status)

    def test_errors(self):
        for pattern, words in ("(", "bad regular expression"), ("nothing", "matches the name of no span"):
            self.assertIn(words, failure("--step", pattern, stdin=self.frames(1, 40)))


class Layers(Case):
    def test_rows_add_up_to_the_step(self):
        self.assertEqual(pick(layers_of("xy" + "abcde" * 3 + "z"), "part", "start_ns", "device_ns"),
                         [("before", 5000, 20000), ("layer 1", 25000, 50000), ("layer 2", 75000, 50000),
                          ("layer 3", 125000, 50000), ("after", 175000, 10000)])

    def test_halves_that_look_alike_are_one_layer(self):
        self.assertEqual(pick(layers_of("nqAorx" "nqGorx" * 5), "events"), [12] * 5)

    def test_a_layer_need_have_no_kernel_of_its_own(self):
        self.assertEqual(pick(layers_of("aabbabb" * 6), "events"), [7] * 6)

    def test_forward_and_backward_are_two_stacks_in_each_pass(self):
        found = layers_of(("x" + "abcde" * 4 + "y" + "fghijkl" * 4) * 3)
        self.assertEqual([(row["stack"], row["events"]) for row in found if row["layer"]],
                         [(stack + 1, 7 if stack % 2 else 5) for stack in range(6) for _ in range(4)])

    def test_no_layers_are_found_in_noise(self):
        self.assertEqual(pick(layers_of(random.Random(1).choices("abcdefgh", k=500)), "part", "events"),
                         [("no layers", 500)])

    def test_a_filter_chooses_the_step(self):
        source = profile(note(PREFILL, 0, 10), *replay(1, "abcd" * 3), note(DECODE, 500, 10), *replay(501, "efgh" * 4))
        self.assertEqual(pick(rows("layers", "-f", "step=2", stdin=source), "step", "layer"),
                         [(2, layer) for layer in (1, 2, 3, 4)])

    def test_planted_layers_are_found(self):
        for seed in range(100):
            chance = random.Random(seed)
            layer = chance.choices("abcdefgh", k=chance.randint(9, 40)) + ["attention"]
            chance.shuffle(layer)
            planted = [list(layer) for _ in range(chance.randint(6, 30))]
            odd = chance.choice([planted[0], planted[-1], chance.choice(planted)])
            place = chance.choice([at for at in range(2, len(layer) - 2) if layer[at] != "attention"])
            odd[place:place + 1] = chance.choice([[], ["odd"], ["odd", odd[place]]])

            names = [f"in{n}" for n in range(chance.randint(0, 9))] + sum(planted, []) + ["head"]
            with self.subTest(seed=seed):
                found = layers_of(names)
                self.assertEqual(sum(pick(found, "events")), len(names))
                sizes = [row["events"] for row in found if row["layer"]]
                self.assertEqual(len(sizes), len(planted))
                self.assertLessEqual(max(abs(size - len(layer)) for size in sizes), 1)


if __name__ == "__main__":
    unittest.main()

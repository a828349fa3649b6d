"""How tables fit the terminal, and the views that follow their selected row on a large one."""
import unittest

from replaying import Case, screen, span, trace
from harness import host, launched

FUNCTORS = ["BinaryFunctor<float, DivFunctor>", "BinaryFunctor<float, MulFunctor>", "CUDAFunctor_add<float>",
            "CUDAFunctor_add<double>", "silu_kernel", "neg_kernel"]
KERNELS = [f"void at::native::vectorized_elementwise_kernel<4, at::native::{name}>(int, char*)" for name in FUNCTORS]


class Tables(Case):
    def show(self, events, keys="4", size="80x24"):
        return screen(keys, self.write("t.json", trace(events)), size=size).splitlines()

    def names(self, lines, count):
        heading = next(number for number, line in enumerate(lines) if line.startswith(" Name"))
        return [line[1:lines[heading].index("Calls")].strip() for line in lines[heading + 1:][:count]]

    def test_names_that_differ_read_differently(self):
        names = KERNELS + [f"{space}::a_kernel_with_quite_a_long_name_indeed<int>(int*)" for space in ("one", "two")]
        events = [span(name, 100 * number, 90 - number) for number, name in enumerate(names)]

        for size in ("60x24", "80x24", "120x36"):
            for pane in "24":
                with self.subTest(size=size, pane=pane):
                    self.assertEqual(len(set(self.names(self.show(events, pane, size), len(names)))), len(names))

        shown = self.names(self.show(events), len(KERNELS))
        for name, word in zip(shown, ["Div", "Mul", "float", "double", "silu", "neg"]):
            self.assertIn(word, name)

    def test_a_return_type_is_not_taken_for_the_name(self):
        name = ("std::enable_if<(((8)>(0)))&&_convert<c10::Half>::exists, void>::type "
                "vllm::fused_norm<c10::Half, 8>(c10::Half*, c10::Half const*, float, int)")
        self.assertEqual(self.names(self.show([span(name)]), 1), ["fused_norm<Half, 8>"])

    def test_columns_that_add_nothing_go_first_and_scrolling_finds_them(self):
        events = [span(name, 1000 * number + 100 * call, 90 - number - call)
                  for number, name in enumerate(KERNELS) for call in range(number + 1)]

        heading = next(line for line in self.show(events) if "Calls" in line)
        self.assertIn("Avg", heading)
        self.assertNotIn("Self", heading)
        self.assertIn("Self", "".join(self.show(events, "4 Right Right")))

    def test_a_column_that_differs_in_one_row_is_not_taken_for_a_repeat(self):
        events = [span(name, 100 * number, 90 - number) for number, name in enumerate(KERNELS)]
        self.assertNotRegex("".join(self.show(events, size="120x24")), r"Total\S* +Self")
        self.assertRegex("".join(self.show(events + [span("inner", 1, 1)], size="120x24")), r"Total\S* +Self")

    def test_two_tones_are_explained_where_there_are_two(self):
        self.assertIn("█Self ▒rest", "".join(self.show([span("outer", 0, 10), span("inner", 1, 5)], "2")))
        self.assertNotIn("rest", "".join(self.show([span("one", 0, 10), span("two", 10, 5)], "2")))

    def test_a_count_that_repeats_another_goes_even_with_room(self):
        events = [event for n in range(3) for call in range(n + 1) for at in [1000 * n + 100 * call]
                  for event in (host(f"aten::op{n}", at, 30), *launched(f"k{n}", at + 2, at + 40, 10 + n))]
        shown = screen("4", self.input(trace(events, deviceProperties=[])), size="150x24")
        self.assertRegex(shown, r"Calls +Device")

    def test_the_top_level_stays_in_view(self):
        events = [span("run", 0, 1000), span("warm", 0, 600), span("init", 600, 300)]
        events += [span(f"call{n}", 10 * n, 10) for n in range(50)]
        self.assertRegex("\n".join(self.show(events, "2")), r"▸ warm .*\n +init ")

    def test_a_heavy_row_opens_and_a_light_one_does_not(self):
        events = [span("idle", 0, 1001), span("run", 2000, 1000), span("light", 2000, 5), span("speck", 2001, 1),
                  span("step", 2100, 900), span("forward", 2100, 900)]
        self.assertNotIn("speck", "".join(self.show(events, "2")))
        events += [span(f"layer{n}", 2100 + 10 * n, 10) for n in range(50)]
        self.assertIn("layer0", "".join(self.show(events, "2")))

    def test_levels_that_cannot_all_be_indented_are_numbered(self):
        lines = self.show([span(f"a_call_with_a_long_name_at_level_{n}", n, 100 - 2 * n) for n in range(18)], "2")
        self.assertEqual([line[1:3].strip() for line in lines[4:22]], [str(n + 1) for n in range(18)])


class SpareLines(Case):
    EVENTS = [span("early", 10 * call, 10) for call in range(300)] + [span("late", 3000 + 10 * call, 10)
                                                                      for call in range(100)]

    def lanes(self, keys, events=EVENTS):
        shown = screen(keys, self.write("t.json", trace(events)))
        return shown.partition("heaviest innermost calls in view\n")[2].splitlines()[:2]

    def test_each_name_has_a_lane_by_weight(self):
        early, late = self.lanes("3")
        self.assertRegex(early, r"^  early +█{45}$")
        self.assertRegex(late, r"^  late +▁?█{15}$")  # a column's edge is rounded to a tick
        self.assertEqual(late.index("█"), len(early))

    def test_calls_that_can_be_read_need_none(self):
        self.assertEqual(self.lanes("3", self.EVENTS[290:310]), [])


class LinkedViews(Case):
    EVENTS = [span("long", 0, 30), span("short", 30, 10), span("long", 50, 25), span("short", 90, 10)]

    def show(self, keys, size, *options):
        return screen(keys, *options, self.write("t.json", trace(self.EVENTS)), size=size)

    def lit(self, keys, *options):
        """The strip's title, and which of its hundred columns are full."""
        title, strip = self.show(keys, "104x50", *options).splitlines()[-5:-3]
        return title, [column for column, glyph in enumerate(strip[2:102]) if glyph == "█"]

    def test_the_strip_follows_the_row(self):
        title, columns = self.lit("4")
        self.assertIn("2 spans of long", title)
        self.assertEqual(columns, [*range(30), *range(50, 75)])

        title, columns = self.lit("4 Down")
        self.assertIn("2 spans of short", title)
        self.assertEqual(columns, [*range(30, 40), *range(90, 100)])

    def test_a_ranking_lights_one_call(self):
        self.assertEqual(self.lit("6 Down")[1], [*range(50, 75)])

    def test_a_filter_and_a_range_hold_in_it(self):
        self.assertEqual(self.lit("4", "-f", "dur>26us")[1], [*range(30)])
        self.assertEqual(self.lit("4", "--range", "50us..100us")[1], [*range(50)])

    def test_only_large_terminals_have_them_unasked(self):
        self.assertNotRegex(self.show("4", "120x36"), "spans of|Details")
        self.assertRegex(self.show("4", "200x36"), r"Details(.*\n)+.*duration +30.0 us")
        self.assertRegex(self.show("4 Down", "200x36"), r"duration +10.0 us")


if __name__ == "__main__":
    unittest.main()

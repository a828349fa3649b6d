"""A GPU engineer's questions about operators and kernels, each in under six keys."""
import unittest

from replaying import Case, screen, trace
from operators import MANGLED, model, two_vendors


class Journeys(Case):
    def setUp(self):
        super().setUp()
        self.path = self.write("model.json", trace(model()))

    def test_ops_opens_on_device_time_by_operator(self):
        self.assertRegex(screen("4", self.path), r">aten::mm +2 +(3 +)?45\.0 us +78\.9%")

    def test_shapes_and_types_are_views(self):
        self.assertRegex(screen("4 V V", self.path), r">gemm +2 ")
        self.assertRegex(screen("4 V V V", self.path), r">aten::mm +8x4 4x2 +1 ")

    def test_focus_takes_the_row_and_not_its_longest_kernel(self):
        self.assertRegex(screen("4 V V V *", self.path), r"(?s)op=aten::mm +2 spans.*>aten::mm .* 35\.0 us +100\.0%")

    def test_details_lead_with_where_a_kernel_came_from(self):
        shown = screen("4 Enter i", self.path, size="100x40")
        self.assertRegex(shown, r"(?s)sgemm_a +│\n│ operator +aten::mm .*shapes +\[\[8, 4\], \[4, 2\]\].*"
                                r"module +Linear_0.*python +model\.py\(12\): forward.*launch delay +1\.09 ms.*"
                                r"grid +4x1x1 blocks of 128x1x1 threads.*occupancy +25%.*duration")

    def test_slowest_opens_on_kernels_and_operators(self):
        shown = screen("6", self.path)
        self.assertIn(">sgemm_a", shown)
        self.assertNotIn(" model.py(12)", shown.split("Caller")[0])
        self.assertIn(">model.py(12): forward", screen("6 V", self.path))

    def test_mangled_names_are_shown_demangled(self):
        shown = screen("4 V", self.path, size="120x24")
        self.assertIn(" void aiter::kernel<std::bfloat16_t, 256>(std::bfloat16_t*, int) ", shown)
        self.assertNotIn(MANGLED, shown)
        self.assertIn(" kernel<bfloat16_t, 256> ", screen("4 V", self.path))

    def test_a_name_that_expands_without_end_is_cut(self):
        name = "_Z1f1AIiiE" + "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
        events = [{**event, "name": name} if event["name"] == MANGLED else event for event in model()]
        self.assertIn(" f(A<int, int>, A<A<int, int>", screen("4 V", self.write("long.json", trace(events))))

    def test_two_vendors_compare_a_step_at_a_time(self):
        paths = [self.write(f"{side}.json", content) for side, content in enumerate(two_vendors())]
        shown = screen("7 V V V", *paths, size="120x24")
        self.assertIn("5.00 us slower on the device per step", shown)
        self.assertRegex(shown, r">aten::convolution +\[\[1, 3\]\] .*10\.0 us +15\.0 us")


if __name__ == "__main__":
    unittest.main()

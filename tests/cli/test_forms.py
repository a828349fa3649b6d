"""Markdown and folded stacks."""
import unittest

from harness import Case, failure, host, launched, run, span, text, trace

PROGRAM = [span("main", 0, 100), span("load", 0, 30), span("read", 0, 30), span("work", 40, 50)]
GPU = trace([host("aten::mm", 0, 10), *launched("gemm", 2, 10, 500)], deviceProperties=[])


class Markdown(Case):
    def lines(self, *arguments):
        return text("-F", "markdown", *arguments).splitlines()

    def test_a_tree(self):
        lines = self.lines("-r", "tree", self.input(PROGRAM))
        self.assertTrue(lines[1].startswith("| :-- | --: |"))
        self.assertEqual([line.split(" | ")[0] for line in lines[2:]],
                         ["| `main`", "| &emsp;`work`", "| &emsp;`load`", "| &emsp;&emsp;`read`"])
        self.assertIn("| 1 | 100 us | 20.0 us |", lines[2])

    def test_names_stay_text(self):
        for name, cell in {"a|b": r"`a\|b`", "`a``": "``` `a`` ```", r"a\|b": r"`a\`\|`b`", "<b>@me": "`<b>@me`",
                           "[a](www.b.c)": "`[a](www.b.c)`"}.items():
            self.assertTrue(self.lines("-r", "ops", self.input([span(name)]))[2].startswith(f"| {cell} |"), name)
        self.assertEqual(len(self.lines("-r", "ops", self.input([span("a\nb\rc")]))), 3)

    def test_a_comparison_leads_with_its_headline(self):
        lines = self.lines("-d", self.write("a", [span("@me", 0, 100)]), self.write("b", [span("@me", 0, 150)]))
        self.assertEqual(lines[:2], [
            "B is 50.0 us slower (+50.0% wall time); 100% of the increase is in `@me` (+50.0 us).", ""])

    def test_several_runs_and_a_prediction(self):
        path = self.input(PROGRAM)
        self.assertTrue(self.lines("-r", "ops", path, path)[0].endswith("| Run |"))
        self.assertEqual(self.lines("-r", "ops", "--what-if", "0.5:work", path)[0],
                         "**Predicted, not measured:** what if `0.5:work`")


class Folded(Case):
    def lines(self, *arguments):
        return text("-F", "folded", *arguments).splitlines()

    def test_self_times(self):
        self.assertEqual(self.lines(self.input(PROGRAM)), ["main 20000", "main;work 50000", "main;load;read 30000"])

    def test_names_stay_text(self):
        self.assertEqual(self.lines(self.input([span("a;b 1.5 ")])), ["a:b_1.5 1000"])
        self.assertEqual(len(self.lines(self.input([span("a\nb")]))), 1)

    def test_host_and_device_stand_apart(self):
        done = run("-F", "folded", self.input(GPU))
        self.assertEqual(done.stdout, b"aten::mm 9000\naten::mm;cudaLaunchKernel 1000\n")
        self.assertIn(b"-f target=gpu", done.stderr)
        self.assertEqual(self.lines("-f", "target=gpu", self.input(GPU)), ["aten::mm;gemm 500000"])

    def test_runs_and_predictions_are_roots(self):
        paths = self.write("a", [span("f")]), self.write("b", [span("f", 0, 2)])
        self.assertEqual(self.lines(*paths), [f"{paths[0]};f 1000", f"{paths[1]};f 2000"])
        self.assertEqual(self.lines("--what-if", "3:f", paths[0]), ["(predicted: what if 3:f);f 3000"])

    def test_other_reports_are_refused(self):
        self.assertIn("only the report tree", failure("-r", "ops", "-F", "folded", self.input(PROGRAM)))


if __name__ == "__main__":
    unittest.main()

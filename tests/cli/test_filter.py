"""The filter language, ranges and grouping."""
import random
import unittest

from harness import Case, failure, pick, report, rows, span, trace

SOURCE = trace([
    span("main", 0, 100, cat="app"),
    span("GEMM big", 10, 40, cat="math,hot", args={"size": 1024, "shape": [8, 4096], "io": {"mode": "read"}}),
    span("gemm", 20, 10, cat="math", args={"size": 64, "io": {"mode": "Read"}}),
    span("vector<int>", 60, 5, args={"size": 7}),
    span("a,b", 70, 2),
    span("or", 80, 20, tid=2),
])
EVERY = ["main", "GEMM big", "gemm", "vector<int>", "a,b", "or"]


def names(*filters):
    return pick(rows("events", *(word for term in filters for word in ("-f", term)), stdin=SOURCE), "name")


class Terms(Case):
    def test_each_kind_of_term(self):
        for term, wanted in {
            "": EVERY, "gemm": ["GEMM big", "gemm"], "GEMM": ["GEMM big"], '"M b"': ["GEMM big"],
            "'or'": ["vector<int>", "or"],
            "name=gemm": ["gemm"], "name=MAIN": ["main"], "name=main,gemm": ["main", "gemm"], 'name="a,b"': ["a,b"],
            "name!=main,gemm,or": ["GEMM big", "vector<int>", "a,b"], "name~^(ma|ge).*[nm]$": ["main", "gemm"],
            "vector<int>": ["vector<int>"], "dur>20us": ["main", "GEMM big"], "dur>=0.02ms": ["main", "GEMM big", "or"],
            "dur<5000ns": ["a,b"], "self=30us": ["GEMM big"], "start>=70us": ["a,b", "or"], "tid=2": ["or"],
            "cat=app": ["main"], "args.size>=64": ["GEMM big", "gemm"], "args.size<64": ["vector<int>"],
            "args.io.mode=read": ["GEMM big"], "args.io.mode=READ": ["GEMM big", "gemm"],
            "args.shape=[8,4096]": ["GEMM big"], "args.size!=64": [name for name in EVERY if name != "gemm"],
            "under=main": EVERY[1:5], 'under="GEMM big"': ["gemm"], "!under=main": ["main", "or"],
            "!gemm !tid=2 !a": ["vector<int>"], "gemm dur<20us or tid=2": ["gemm", "or"],
        }.items():
            self.assertEqual(names(term), wanted, term)

    def test_terms_as_people_type_them(self):
        for typed, plain in {
            "dur > 20us": "dur>20us", "dur >20us": "dur>20us", "dur> 20 us": "dur>20us", "name = gemm": "name=gemm",
            "name == gemm": "name=gemm", "name != gemm": "name!=gemm", "name ~ ^ma": "name~^ma",
            "name=~^ma": "name~^ma",
            'name = "a,b"': 'name="a,b"', "main OR gemm": "main or gemm", "main || gemm": "main or gemm",
            "gemm and tid=1": "gemm", "gemm AND dur<20us": "name=gemm", "gemm && big": "big", "(dur>20us)": "dur>20us",
            "( main or gemm ) dur<50us": "gemm", "!(main or gemm)": "!main !gemm", r"args.size~^\d\d$": "name=gemm",
            r"name~^[\w]+\s": "big", r"name~^\w+\W\w$": "name='a,b'",
            "(name~^(?:ma|or) or big)": "main or tid=2 or big",
            "main||gemm": "main or gemm", "gemm&&dur<20us": "name=gemm", "(tid=2)or(name=main)": "tid=2 or main",
            "(gemm) and (dur<20us)": "name=gemm", "!(gemm)": "!gemm", "not gemm": "!gemm",
            "gemm and not big": "name=gemm", "not (main or gemm) tid=1": "!main !gemm tid=1",
            "name = main, gemm": "name=main,gemm", "5us<dur<40us": "dur>5us dur<40us",
            "40us >= dur > 10us": "dur<=40us dur>10us", "!(5us<dur<40us)": "dur<=5us or dur>=40us",
        }.items():
            self.assertTrue(names(plain), plain)
            self.assertEqual(names(typed), names(plain), typed)

    def test_words_and_brackets_of_a_name_stay_text(self):
        labels = ["(untracked)", "untracked", "f(int, float)", "(anonymous namespace)::g", "logical and", "OR", "a<3u>"]
        source = trace([span(label, 10 * at, 5) for at, label in enumerate(labels)])
        for term, wanted in {"(untracked)": [0], "f(int, float)": [2], "(anonymous namespace)::g": [3], "and": [4],
                             "logical and": [4], "OR": [5], "or": [5], "a<3u>": [6], '((untracked) or float)': [0, 2],
                             }.items():
            found = pick(rows("events", "-f", term, stdin=source), "name")
            self.assertEqual(found, [labels[at] for at in wanted], term)

    def test_names_that_look_like_terms_are_still_found(self):
        labels = ["a = b", "operator == (int)", "operator||(bool)", "f(T&&)", "file not found"]
        source = trace([span(label, 10 * at, 5) for at, label in enumerate(labels)])
        for label in labels:
            self.assertEqual(pick(rows("events", "-f", label, stdin=source), "name"), [label])
        self.assertIn("no key 'tagret'", failure("-f", "tagret = gpu", stdin=source))

    def test_random_expressions_agree_with_sets(self):
        terms = {term: set(names(term)) for term in ("gemm", "dur > 9us", "tid=2", "!main", "name~^(ma|ve)")}
        chance = random.Random(7)

        def expression(depth):
            if not depth:
                return chance.choice(sorted(terms.items()))
            (left, in_left), (right, in_right) = expression(depth - 1), expression(chance.randrange(depth))
            joint = chance.choice([" ", " and ", " or ", " OR "])
            matches = in_left | in_right if "or" in joint.lower() else in_left & in_right
            return chance.choice([(f"({left}{joint}{right})", matches),
                                  (f"!({left}{joint}{right})", set(EVERY) - matches)])

        for _ in range(60):
            typed, wanted = expression(3)
            self.assertEqual(set(names(typed)), wanted, typed)

    def test_repeats_are_anded_around_their_alternatives(self):
        self.assertEqual(names("main or gemm", "dur<50us or tid=2"), ["GEMM big", "gemm"])

    def test_a_filter_never_changes_self_time(self):
        self.assertEqual(pick(rows("ops", "-f", "main", stdin=SOURCE), "self_ns"), [53000])

    def test_mistakes_are_explained(self):
        for term, message in {"colour=red": "no key 'colour'.*name.*dur", "dur>10": "ns, us, ms or s",
                              "name~(": "regular expression", '"open': "quote", "gemm or": "must follow",
                              "or gemm": "must come before", "(gemm or )": "must follow",
                              "dur > 5parsecs": "ns, us, ms or s", "(" * 65 + "a b" + ")" * 65: "limit of 64",
                              "!": "must follow"}.items():
            self.assertRegex(failure("-r", "ops", "-f", term, stdin=SOURCE), message)
        self.assertIn("no key 'colour'", failure("-r", "ops", "-g", "colour", stdin=SOURCE))

    def test_grouping_splits_or_replaces_the_name(self):
        self.assertEqual(pick(rows("ops", "-g", "=tid", stdin=SOURCE), "tid", "calls", "self_ns", "outer_ns"),
                         [("1", 5, 100000, 100000), ("2", 1, 20000, 20000)])
        both = rows("ops", "-g", "cat,args.size", stdin=SOURCE)
        self.assertIn(("gemm", "math", "64"), pick(both, "name", "cat", "args.size"))
        self.assertEqual(rows("ops", "-g", "cat", "-g", "args.size", stdin=SOURCE), both)
        self.assertEqual(pick(rows("ops", "-g", "args.size", "-s", "args.size", "-n", 3, stdin=SOURCE), "args.size"),
                         ["1024", "64", "7"])


class Ranges(Case):
    def test_spans_count_for_their_part_inside(self):
        ops = report("ops", "--range", "25us..62us", stdin=SOURCE)
        self.assertEqual(pick(ops["rows"], "name", "total_ns", "self_ns"), [
            ("main", 37000, 10000), ("GEMM big", 25000, 20000), ("gemm", 5000, 5000), ("vector<int>", 2000, 2000)])

    def test_the_two_sides_of_any_cut_add_up(self):
        whole = {row["name"]: [row["total_ns"], row["self_ns"]] for row in rows("ops", stdin=SOURCE)}
        for cut in [10, 50, *random.Random(1).sample(range(1, 100), 8)]:
            sums = {name: [0, 0] for name in whole}
            for side in f"..{cut}us", f"{cut}us..":
                for row in rows("ops", "--range", side, stdin=SOURCE):
                    sums[row["name"]][0] += row["total_ns"]
                    sums[row["name"]][1] += row["self_ns"]
            self.assertEqual(sums, whole, cut)


if __name__ == "__main__":
    unittest.main()

"""Holds digests against the traces that they were made of."""
from harness import Case, report, run

EXACT = ["calls", "total_ns", "self_ns", "outer_ns", "self_device_ns", "device_ns", "avg_ns", "min_ns", "max_ns"]


def without(table, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in table]


class DigestCase(Case):
    def digest(self, *arguments, into="digests", **options):
        done = run("--digest", self.folder / into, *arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.folder / into

    def assert_same_ops(self, traces, digests, *options):
        exact, pooled = ({(row["name"], row["target"], row.get("rank")): row
                          for row in report("ops", "--merge", *options, *paths)["rows"]} for paths in (traces, digests))
        self.assertEqual(set(pooled), set(exact))

        for key, row in exact.items():
            other = pooled[key]
            self.assertEqual([other[name] for name in EXACT], [row[name] for name in EXACT], key)
            if row["max_ns"] is None:
                continue

            self.assertAlmostEqual(other["stddev_ns"], row["stddev_ns"], delta=1 + row["stddev_ns"] * 1e-9, msg=key)
            for name in "p50_ns", "p99_ns":
                self.assertAlmostEqual(other[name], row[name], delta=row[name] / 100 * other["approximate"], msg=key)

    def assert_same_answers(self, traces, digests):
        self.assert_same_ops(traces, [digests])

        for name, others in ("summary", ["file"]), ("gpu", []), ("steps", ["verdict"]), ("ranks", ["host"]), \
                ("collectives", []):
            exact, pooled = report(name, "--merge", *traces), report(name, "--merge", digests)
            self.assertEqual(without(pooled["rows"], *others), without(exact["rows"], *others), name)
            self.assertEqual(without([pooled["totals"]], "missing_ranks"), [exact["totals"]], name)
            self.assertEqual([(each["kind"], each["count"]) for each in pooled["warnings"]],
                             [(each["kind"], each["count"]) for each in exact["warnings"]], name)

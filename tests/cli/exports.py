"""What the tests of databases share."""
import sys

from harness import ROOT, Case

sys.path.insert(0, str(ROOT / "tests" / "tools"))
import simulate_nsys as nsys  # noqa: E402
from simulate_training import Settings, simulate, write_job  # noqa: E402

__all__ = ["ExportCase", "Settings", "launching", "nsys", "simulate", "write_job"]


def launching(export=None, name="gemm", at=0, correlation=1, pid=nsys.PID, **more):
    """Adds a range of 10 us, a call within it and its kernel of 20 us."""
    export = export or nsys.Export()
    export.nvtx(f"run {name}", at + 1000, at + 11000, pid=pid)
    export.call("cudaLaunchKernel_v7000", at + 2000, at + 4000, correlation, pid)
    export.kernel(name, at + 5000, at + 25000, correlation, pid=pid, **more)
    return export


class ExportCase(Case):
    def file(self, export, script="", name="export.sqlite"):
        return export.write(self.folder / name, script=script)

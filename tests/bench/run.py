"""Runs the benchmarks: beside PyTorch, if HUSK_PYTORCH names a Python that has it.

The exit status is 1 if a program fails or its checksum is not PyTorch's. A missed target is only
reported, since timings depend on the machine.
"""
import argparse
import math
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
CHECKSUM_TOLERANCE = 1e-4  # relative; the workloads are float32, and sum in different orders
PRINTED_FIGURE = re.compile(r"^(checksum|seconds|gflops) (\S+)$", re.MULTILINE)
LOOP_STEPS = 5_000
LENGTHS = 10_000, 100_000  # of graphs and loops
FLAT_MEMORY = 1.1  # the most that peak memory may grow by in a loop ten times longer
LONG_ATTENTION_MB = 200
STARTUP_SECONDS = 0.15
ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Workload(NamedTuple):
    """A script here that prints `checksum X` and `seconds T`, the time of its timed loop.

    Its targets say how many times faster than PyTorch's loop husk has to be: in that loop, and as
    a whole recording process. It is not recorded if it has no target for that.
    """

    name: str
    unrecorded: float
    recorded: float | None = None
    operations: float | None = None  # in the products of its timed loop
    compiled: bool = False  # PyTorch runs it with --compile


def attention_operations(repeats, cells, products=2):
    """For 4 heads of width 64. Only the cells that are not masked count."""
    return repeats * 4 * cells * products * 2 * 64


CAUSAL_CELLS = 2048 * 2049 // 2
WINDOW_CELLS = 2048 * 256 - 255 * 256 // 2

WORKLOADS = [
    Workload("nested_small", unrecorded=12, recorded=1.2),
    Workload("hessian_pinn", unrecorded=4, recorded=1),
    Workload("per_sample_mlp", unrecorded=4, recorded=0.5),
    Workload("per_sample_cnn", unrecorded=1.5),
    Workload("transformer_grad", unrecorded=1.15),
    Workload("flex_causal", 1.7, operations=attention_operations(2, CAUSAL_CELLS), compiled=True),
    Workload("flex_window_alibi", 2.5, operations=attention_operations(2, WINDOW_CELLS),
             compiled=True),
    Workload("flex_softcap", 2.5, operations=attention_operations(2, 2048 ** 2), compiled=True),
    Workload("sdpa_causal", 1.2, operations=attention_operations(12, CAUSAL_CELLS)),
    Workload("sdpa_causal_grad", 1.2, operations=attention_operations(4, CAUSAL_CELLS, 7)),
]


class Run(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    printed: dict[str, float]


def run(command, environment=ONE_THREAD):
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          env=os.environ | environment) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - start
    if status != 0:
        print(output, file=sys.stderr)
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    printed = {name: float(value) for name, value in PRINTED_FIGURE.findall(output)}
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, printed)


def row(label, *cells):
    print(f"  {label:<44}" + "   ".join(cell for cell in cells if cell), flush=True)


def spread(seconds):
    ms = [1000 * value for value in seconds]
    return f"{statistics.median(ms):7.1f} ms ({min(ms):.1f} to {max(ms):.1f})"


def verdict(met, target):
    return f"target {target}: {'met' if met else 'MISSED'}"


def speedup(ours, theirs, target=None):
    if not theirs:
        return ""
    ratio = statistics.median(theirs) / statistics.median(ours)
    judged = f"; {verdict(ratio >= target, f'{target:g}x')}" if target else ""
    return f"{ratio:.2f}x PyTorch's speed{judged}"


def loop_seconds(runs):
    return [each.printed["seconds"] for each in runs]


def wall_seconds(runs):
    return [each.wall for each in runs]


class Bench:
    def __init__(self, husk, repeats, folder):
        self.husk = husk
        self.repeats = repeats
        self.pytorch = os.environ.get("HUSK_PYTORCH")
        self.trace = folder / "workload.husk"
        self.long_trace = folder / "long.husk"
        self.checksums_agree = True

    def built(self, path):
        """A program of the build that holds recorder/cli/husk."""
        return self.husk.parents[2] / path

    def record(self, *program, environment=ONE_THREAD):
        self.trace.unlink(missing_ok=True)
        return run([self.husk, "record", "--python", sys.executable, "-o", self.trace, *program],
                   environment)

    def run_pytorch(self, script, environment, compiled):
        if not compiled:
            return run([self.pytorch, script], environment)
        # conda-forge's PyTorch compiles kernels that call SLEEF, but does not link them to it.
        sleef = Path(self.pytorch).parents[1] / "lib/libsleef.so.3"
        preload = {"LD_PRELOAD": str(sleef)} if sleef.exists() else {}
        return run([self.pytorch, script, "--compile"], environment | preload)

    def take_turns(self, script, record=True, environment=ONE_THREAD, compiled=False):
        """The runs of PyTorch, `husk run` and `husk record`. Turns spread any disturbance evenly.

        The first turn fills the caches and does not count.
        """
        theirs, unrecorded, recorded = [], [], []
        for _ in range(self.repeats + 1):
            if self.pytorch:
                theirs.append(self.run_pytorch(script, environment, compiled))
            unrecorded.append(run([self.husk, "run", "--python", sys.executable, script],
                                  environment))
            if record:
                recorded.append(self.record(script, environment=environment))
        return theirs[1:], unrecorded[1:], recorded[1:]

    def compare_checksums(self, theirs, ours):
        expected = (theirs or ours)[0].printed["checksum"]
        furthest = max((each.printed["checksum"] for each in ours),
                       key=lambda value: math.inf if math.isnan(value) else abs(value - expected))
        agree = math.isclose(furthest, expected, rel_tol=CHECKSUM_TOLERANCE)
        self.checksums_agree &= agree
        row("checksum", f"husk {furthest:.9g}", f"PyTorch {expected:.9g}" if theirs else "",
            "" if agree else "DIFFERENT")

    def trace_size(self):
        return f"{self.trace.stat().st_size / 1e6:.0f} MB"

    def long_attention(self):
        ours = run([self.husk, "run", "--python", sys.executable, HERE / "long_attention.py"], {})
        row("peak, forward and backward", f"{ours.peak_mb:7.1f} MB",
            verdict(ours.peak_mb < LONG_ATTENTION_MB, f"under {LONG_ATTENTION_MB} MB"))
        row("time", spread(loop_seconds([ours])))

    def workload(self, workload):
        for threads in sorted({1, len(os.sched_getaffinity(0))}):
            print(f"  on {threads} thread{'s' * (threads > 1)}")
            self.on_threads(workload, threads)

    def on_threads(self, workload, threads):
        theirs, unrecorded, recorded = self.take_turns(
            HERE / f"{workload.name}.py", workload.recorded is not None,
            dict.fromkeys(ONE_THREAD, str(threads)), workload.compiled)
        yardstick = loop_seconds(theirs)
        if theirs:
            row(f"PyTorch{', compiled' * workload.compiled}, timed loop", spread(yardstick))
        row("husk run, timed loop", spread(loop_seconds(unrecorded)),
            speedup(loop_seconds(unrecorded), yardstick, workload.unrecorded))
        if workload.operations:
            peak = threads * run([self.built("tests/bench/bench-peak")]).printed["gflops"]
            rate = workload.operations / statistics.median(loop_seconds(unrecorded)) / 1e9
            row("", f"{rate:7.0f} GFLOP/s, {rate / peak:.0%} of a peak of {peak:.0f}")
        if recorded:
            row("husk record, whole process", spread(wall_seconds(recorded)),
                speedup(wall_seconds(recorded), yardstick, workload.recorded))
            row("husk record, CPU time of all threads", spread([each.cpu for each in recorded]))
            row("the trace", self.trace_size())
        self.compare_checksums(theirs, unrecorded + recorded)

    def on_pytorch(self):
        if not self.pytorch:
            print("  This needs --pytorch.")
        for name in ("nested_small", "per_sample_mlp") if self.pytorch else ():
            script = HERE / f"{name}.py"
            commands = ([self.pytorch, script],
                        [self.pytorch, HERE / "under_debug_mode.py", script],
                        [self.husk, "record", "--pytorch", "--python", self.pytorch, "-o",
                         self.trace, script])
            plain, debugged, recorded = zip(*([run(command) for command in commands]
                                              for _ in range(self.repeats)))
            unit = statistics.median(loop_seconds(plain))
            theirs, ours = (statistics.median(loop_seconds(runs)) / unit
                            for runs in (debugged, recorded))
            row(f"{name}, timed loop", spread(loop_seconds(plain)))
            row("under DebugMode, with outputs", spread(loop_seconds(debugged)),
                f"{theirs:.1f} times as long")
            row("under husk record --pytorch", spread(loop_seconds(recorded)),
                f"{ours:.1f} times as long; {verdict(ours < theirs, 'below DebugMode')}")
            row("the trace", self.trace_size())
            self.compare_checksums(plain, recorded)

    def peak_memory(self, steps, runs):
        peaks = [self.record(HERE / "long_loop.py", str(steps)).peak_mb for _ in range(runs)]
        row(f"peak while recording {steps} steps", f"{max(peaks):7.1f} MB",
            f"the trace: {self.trace_size()}",
            f"lowest of {runs} runs: {min(peaks):.1f} MB" if runs > 1 else "")
        return max(peaks)

    def memory(self):
        # A peak depends on how far the writer ever falls behind, so both sides get as many steps.
        short = self.peak_memory(LOOP_STEPS, runs=10)
        growth = self.peak_memory(10 * LOOP_STEPS, runs=1) / short
        row("growth", f"{growth:7.2f}x", verdict(growth <= FLAT_MEMORY, f"at most {FLAT_MEMORY}x"))

    def scaling(self):
        """PyTorch takes only the shorter length, once, since that is many seconds already."""
        for kind in ("graph", "while_loop", "scan"):
            program = [HERE / "long_programs.py", kind]
            theirs = [run([self.pytorch, *program, str(LENGTHS[0])])] if self.pytorch else []
            ours = [self.husk, "run", "--python", sys.executable, *program]
            short, long = ([run([*ours, str(length)]) for _ in range(self.repeats)]
                           for length in LENGTHS)
            growth = statistics.median(loop_seconds(long)) / statistics.median(loop_seconds(short))
            if theirs:
                row(f"PyTorch, {kind} of {LENGTHS[0]}", spread(loop_seconds(theirs)))
            row(f"husk run, {kind} of {LENGTHS[0]}", spread(loop_seconds(short)),
                speedup(loop_seconds(short), loop_seconds(theirs)))
            row(f"husk run, {kind} of {LENGTHS[1]}", spread(loop_seconds(long)),
                f"{growth:.1f} times as long")
            self.compare_checksums(theirs, short)

    def startup(self):
        theirs, unrecorded, recorded = self.take_turns(HERE / "ten_lines.py")
        if theirs:
            row("PyTorch, whole process", spread(wall_seconds(theirs)))
        for command, runs in (("run", unrecorded), ("record", recorded)):
            row(f"husk {command}, whole process", spread(wall_seconds(runs)),
                speedup(wall_seconds(runs), wall_seconds(theirs)))
        row("", verdict(statistics.median(wall_seconds(recorded)) < STARTUP_SECONDS,
                        f"recorded in under {STARTUP_SECONDS} s"))
        self.compare_checksums(theirs, unrecorded + recorded)

    def ten_million_events(self):
        if not self.long_trace.exists():
            self.trace.unlink(missing_ok=True)
            subprocess.run([self.built("tests/support/write-sample"), "long", self.long_trace],
                           check=True)
        return self.long_trace

    def reader(self):
        subprocess.run([self.built("tests/bench/bench-long-trace"), self.husk,
                        self.ten_million_events()], check=True)

    def viewer(self):
        program = self.built("tests/bench/bench-viewer")
        if not program.exists():
            print("  This build has no viewer.")
            return
        subprocess.run([HERE.parents[1] / "gui/headless.sh", program, self.ten_million_events()],
                       check=True)


SECTIONS = {
    **{each.name: lambda bench, each=each: bench.workload(each) for each in WORKLOADS},
    "long_attention": Bench.long_attention,
    "on_pytorch": Bench.on_pytorch,
    "memory": Bench.memory,
    "scaling": Bench.scaling,
    "startup": Bench.startup,
    "reader": Bench.reader,
    "viewer": Bench.viewer,
}


def describe_machine(bench):
    models = [line.partition(":")[2].strip()
              for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
    print(f"{models[0] if models else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
          f"load {os.getloadavg()[0]:.1f}; Python {platform.python_version()}")
    if bench.pytorch:
        ask = "import sys, torch; print('PyTorch', torch.__version__, 'on Python', sys.version[:4])"
        sys.stdout.flush()
        subprocess.run([bench.pytorch, "-c", ask], check=True)
    else:
        print("No PyTorch to compare with; ./dev bench --pytorch PY names one.")
    print(f"Times are the median of {bench.repeats} runs, and their range.")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("husk", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=5, metavar="N",
                        help="runs of each timed program (default: 5)")
    arguments = parser.parse_intermixed_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"there is no section '{name}'; there are {', '.join(SECTIONS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def main():
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="husk-bench-") as folder:
        bench = Bench(arguments.husk.resolve(), arguments.repeats, Path(folder))
        try:
            describe_machine(bench)
            for name in arguments.sections or SECTIONS:
                print(f"\n{name}", flush=True)
                SECTIONS[name](bench)
        except subprocess.CalledProcessError as failure:
            sys.exit(f"{' '.join(map(str, failure.cmd))} failed with status {failure.returncode}")
    if not bench.checksums_agree:
        sys.exit("A checksum differs.")


if __name__ == "__main__":
    main()

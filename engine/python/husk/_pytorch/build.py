"""`python -m husk._pytorch.build FILE` compiles the observer, tries it, and only then names it FILE.

If it fails, it says why on stderr.
"""
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

import _husk_pytorch as native

from husk._pytorch import attach

_TESTED = "husk is tested with PyTorch 2.10 and 2.14"

_DESCENT = [("call", None, None), ("dispatch", 2, "grad"), ("dispatch", 1, "vmap"),
            ("kernel", None, None)]


def _compile(folder: Path) -> Path:
    import torch
    from torch.utils import cpp_extension

    compiler = shlex.split(os.environ.get("CXX", "c++"))
    if not compiler or not shutil.which(compiler[0]):
        sys.exit(f"there is no C++ compiler named {shlex.join(compiler)}; install g++, or name "
                 "another in $CXX")
    (folder / "observed.h").write_text(native.OBSERVED)
    (folder / "observer.cpp").write_text(native.OBSERVER)
    done = subprocess.run(
        [*compiler, "-std=c++20", "-O1", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden", "-w",
         f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
         *(f"-I{path}" for path in cpp_extension.include_paths()),
         "-idirafter", Path(__file__).with_name("include"), "observer.cpp", "-o", "observer.so",
         *(f"-L{path}" for path in cpp_extension.library_paths()), "-ltorch_cpu", "-lc10"],
        cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        errors = [line for line in done.stderr.splitlines() if "error" in line][:3]
        sys.exit("\n  ".join([f"{compiler[0]} cannot compile the observer for PyTorch "
                              f"{torch.__version__}, which takes C++20; {_TESTED}", *errors]))
    return folder / "observer.so"


def _hooks_hold(observer: Path, trace: Path) -> bool:
    import torch

    attach(str(observer))
    recording = native.start_recording(bytes(trace), 0, 1 << 20, 0, {})
    torch.vmap(torch.func.grad(lambda x: x.sin().sum()))(torch.full((2, 3), 0.5))
    native.stop_recording(recording)
    with closing(sqlite3.connect(trace)) as database:
        descent = database.execute("""SELECT kind, level, transform FROM events
                                      WHERE name = 'sin' AND kind != 'backward'""").fetchall()
        wrapped = database.execute("""SELECT shape, max FROM events
                                      JOIN operands ON event = events.id AND role = 'in'
                                      JOIN tensors ON tensors.id = tensor
                                      WHERE kind = 'wrap' AND events.level = 1""").fetchall()
    return descent == _DESCENT and wrapped == [("[2,3]", 0.5)]


def main(destination: Path) -> None:
    warnings.simplefilter("ignore")
    try:
        import torch
    except Exception as error:
        sys.exit(f"importing it raises {error!r}")

    with tempfile.TemporaryDirectory(dir=destination.parent) as folder:
        try:
            observer = _compile(Path(folder))
            reason = "" if _hooks_hold(observer, Path(folder, "trial.husk")) else "a wrong trace"
        except Exception as error:
            reason = repr(error)
        if reason:
            sys.exit(f"husk's hooks do not hold in PyTorch {torch.__version__}, where a trial gives "
                     f"{reason}; {_TESTED}")
        observer.rename(destination)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

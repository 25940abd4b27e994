"""`record_many.py FOLDER PROGRAM...` records each on this Python's PyTorch, imported only once.

Beside NAME.husk, it leaves in NAME.json what the program printed and raised.
"""
import contextlib
import io
import json
import os
import runpy
import sys
import warnings
from pathlib import Path

import husk
import torch
import torch._dynamo


def run(program, watching):
    printed, raised = io.StringIO(), None
    torch.manual_seed(0)
    sys.path.insert(0, str(program.parent))
    try:
        with warnings.catch_warnings(record=True) as warned, contextlib.redirect_stdout(printed):
            with watching:
                runpy.run_path(str(program), run_name="__main__")
    except Exception as error:
        raised = type(error).__name__
    return {"printed": printed.getvalue(), "raised": raised, "next": torch.rand(()).item(),
            "warned": [str(warning.message) for warning in warned]}


def main(folder, programs):
    checks = {"check": True} if "CHECK" in os.environ else {}
    if "UNWATCHED" not in os.environ:
        with husk.record(folder / "first.husk"):
            pass  # this attaches the hooks, which each child then has
    for program in programs:
        if os.fork() == 0:
            watching = (contextlib.nullcontext() if "UNWATCHED" in os.environ
                        else husk.record(folder / f"{program.stem}.husk", **checks))
            (folder / f"{program.stem}.json").write_text(json.dumps(run(program, watching)))
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))

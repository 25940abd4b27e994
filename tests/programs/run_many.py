"""`run_many.py RESULTS PROGRAM...` runs each on this Python's PyTorch, imported only once.

RESULTS becomes a JSON object with what each program printed and raised. There is no husk in this.
"""
import contextlib
import io
import json
import os
import runpy
import sys
import warnings
from pathlib import Path

import torch
import torch._dynamo
import torch.nn.attention.flex_attention


def run(program: str) -> dict[str, str | None]:
    printed, raised, message = io.StringIO(), None, ""
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    try:
        with contextlib.redirect_stdout(printed):
            runpy.run_path(program, run_name="__main__")
    except Exception as error:
        raised, message = type(error).__name__, str(error)
    return {"printed": printed.getvalue(), "raised": raised, "message": message}


def main(results: Path, programs: list[str]) -> None:
    outcomes = {}
    # What the first backward pass and the first dual tensor import, each child then has.
    torch.func.hessian(torch.sum)(torch.ones(1))
    for program in programs:
        results.write_text("null")
        if os.fork() == 0:
            results.write_text(json.dumps(run(program)))
            os._exit(0)
        os.wait()
        outcomes[program] = json.loads(results.read_text())
    results.write_text(json.dumps(outcomes))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

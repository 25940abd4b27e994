"""Runs a workload under PyTorch's own recorder of ops, keeping a copy of each output."""
import runpy
import sys

from torch.utils._debug_mode import DebugMode

with DebugMode(), DebugMode.record_outputs():
    runpy.run_path(sys.argv.pop(), run_name="__main__")

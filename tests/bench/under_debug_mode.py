"""Runs a workload under PyTorch's own recorder of ops, keeping their outputs."""
import runpy
import sys

from torch.utils._debug_mode import DebugMode

with DebugMode(record_output=True):
    runpy.run_path(sys.argv.pop(), run_name="__main__")

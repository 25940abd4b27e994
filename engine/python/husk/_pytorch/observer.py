"""Finds the observer that was compiled for this very PyTorch, or has it compiled."""
import fcntl
import hashlib
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import _husk_pytorch as native


def _torch_folder() -> Path:
    spec = find_spec("torch")
    if not spec or not spec.origin:
        raise OSError(f"the Python {sys.executable} has no PyTorch; install it there, or name "
                      "another Python with --python")
    return Path(spec.origin).parent


def _fingerprint(torch: Path) -> str:
    """An observer loads into another build without complaint, and then misreads its memory."""
    builds = sorted([*torch.glob("version.py"), *torch.glob("lib/libtorch*"), *torch.glob("_C.*")])
    facts = [sys.version, native.VERSION, native.OBSERVER, native.OBSERVED,
             *(f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in builds)]
    return hashlib.sha256(os.fsencode("\0".join(facts))).hexdigest()[:24]


def _build(observer: Path) -> None:
    """In a process of its own, which a hook that does not hold may crash."""
    print("husk: compiling the observer for this PyTorch, which is needed once", file=sys.stderr)
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    done = subprocess.run([sys.executable, "-m", "husk._pytorch.build", observer],
                          env=os.environ | {"PYTHONPATH": paths, "HUSK_CHILDREN": ""},
                          stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace")
    if done.returncode != 0:
        reason = done.stderr.strip() if done.returncode > 0 else "its hooks crashed a trial run"
        raise OSError(f"cannot record the PyTorch of {sys.executable}: {reason}")


def find_observer() -> str:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "husk")
    observer = cache / f"observer-{_fingerprint(_torch_folder())}.so"
    if not observer.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with open(observer.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # the ranks of one job start together
            if not observer.exists():
                _build(observer)
    return str(observer)

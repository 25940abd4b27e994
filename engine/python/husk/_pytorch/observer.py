"""Finds the observer that was compiled for this very PyTorch, or has it compiled."""
import atexit
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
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


def _passing_folder() -> Path:
    folder, owner = tempfile.mkdtemp(prefix="husk-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    return Path(folder)


def find_observer() -> str:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "husk")
    observer = cache / f"observer-{_fingerprint(_torch_folder())}.so"
    if observer.exists():
        return str(observer)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        lock = open(observer.with_suffix(".lock"), "w")
    except OSError as error:
        print(f"husk: cannot keep the observer in {cache} ({error.strerror}), so each run compiles "
              "it; name another folder in $XDG_CACHE_HOME", file=sys.stderr)
        observer = _passing_folder() / observer.name
        lock = open(observer.with_suffix(".lock"), "w")
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the ranks of one job start together
        if not observer.exists():
            _build(observer)
    return str(observer)

"""What the husk command starts: `EXTENSIONS NAME=VALUE... -- ARGUMENT...`."""
import os
import sys

if len(sys.argv) < 2 or not os.path.isdir(sys.argv[1]) or "--" not in sys.argv:
    sys.exit("husk: run the command `husk`, not `python -m husk`")

end = sys.argv.index("--")
settings = dict(word.split("=", 1) for word in sys.argv[2:end])

package = os.path.dirname(__file__)
if not sys.flags.safe_path:
    del sys.path[0]
sys.path[:0] = os.path.dirname(package), sys.argv[1]
if settings["recorder"] == "engine":
    sys.path.insert(0, os.path.join(package, "front"))

    import _husk  # noqa: F401

from husk._launch import launch  # noqa: E402

launch(settings, sys.argv[end + 1:])

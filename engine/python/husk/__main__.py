"""What the husk command starts. The first argument is the extension's folder; see `launch`."""
import os
import sys

package = os.path.dirname(__file__)
if not sys.flags.safe_path:
    del sys.path[0]
sys.path[:0] = os.path.join(package, "front"), os.path.dirname(package), sys.argv[1]

from husk._launch import launch  # noqa: E402

launch(*sys.argv[2:])

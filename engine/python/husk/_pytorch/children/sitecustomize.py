"""Python imports this at its start in the children of a program whose trace has `%p` or `%r`."""
import json
import os
import sys
from importlib.util import find_spec, module_from_spec

sys.path.remove(os.path.dirname(__file__))

if inherited := os.environ.get("HUSK_CHILDREN"):
    settings = json.loads(inherited)
    if settings["python"] == sys.version:
        sys.path += settings["paths"]

        from husk._children import record_once_torch_is_imported

        record_once_torch_is_imported(settings)

# This file has hidden any other of its name.
own = sys.modules.pop(__name__)
hidden = find_spec(__name__)
sys.modules[__name__] = module_from_spec(hidden) if hidden else own
if hidden and hidden.loader:
    hidden.loader.exec_module(sys.modules[__name__])

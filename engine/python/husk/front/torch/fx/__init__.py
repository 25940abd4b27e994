"""Captured graphs, which can be run, read and walked. They cannot be built or edited by hand."""
from torch._missing import no_attribute
from torch.fx.graph import Graph
from torch.fx.graph_module import GraphModule
from torch.fx.interpreter import Interpreter
from torch.fx.node import Node, map_arg

__all__ = ["Graph", "GraphModule", "Interpreter", "Node", "map_arg"]
__getattr__ = no_attribute(__name__, on_demand=("experimental",))

"""Serves any tool contract over MCP, with a typed handler for each tool."""

from stipula.adapters.serve.call import Call
from stipula.adapters.serve.failures import Recovery, ToolError
from stipula.adapters.serve.server import ToolServer
from stipula.adapters.serve.toolset import Toolset

__all__ = ["Call", "Recovery", "ToolError", "ToolServer", "Toolset"]

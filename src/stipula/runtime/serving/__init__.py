"""The parts of a server that hold its calls to a contract, over HTTP or MCP.

Generated services carry a copy, so this package imports only what they copy too.
"""

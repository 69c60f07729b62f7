"""Names the clients that rules speak of."""

from collections.abc import Iterable
from enum import StrEnum

from stipula.errors import StipulaError


class Client(StrEnum):
    ANTHROPIC_API = "Anthropic API"
    CLAUDE_AGENT_SDK = "Claude Agent SDK"
    CLAUDE_CODE = "Claude Code"
    CLAUDE_DESKTOP = "Claude Desktop"
    CURSOR = "Cursor"
    GEMINI = "Gemini"
    OPENAI = "OpenAI"
    PYTHON_SDK = "Python MCP SDK"
    TYPESCRIPT_SDK = "TypeScript MCP SDK"
    VSCODE_COPILOT = "VS Code Copilot"


CLIENTS = {client.name.lower().replace("_", "-"): client for client in Client}
"""The clients by the names that configuration uses."""


def look_up_clients(names: Iterable[str]) -> frozenset[Client]:
    """Look up clients by their names in configuration or in reports, in any letter case."""
    by_spelling = {}
    for key, client in CLIENTS.items():
        by_spelling[_normalise(key)] = client
        by_spelling[_normalise(client)] = client
    try:
        return frozenset(by_spelling[_normalise(name)] for name in names)
    except KeyError as error:
        raise StipulaError(f"unknown client {error}; choose from {', '.join(CLIENTS)}") from None


def _normalise(name: str) -> str:
    return name.strip().lower().replace("-", " ")

"""The clients that rules speak of."""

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
"""By the name that configuration uses."""

_SPELLINGS = {
    spelling.replace("-", " "): client
    for name, client in CLIENTS.items()
    for spelling in (name, client.lower())
}


def clients_named(names: Iterable[str]) -> frozenset[Client]:
    """Each by its name in configuration or as reports print it, in any letter case."""
    try:
        return frozenset(_SPELLINGS[name.strip().lower().replace("-", " ")] for name in names)
    except KeyError as error:
        raise StipulaError(f"unknown client {error}; choose from {', '.join(CLIENTS)}") from None

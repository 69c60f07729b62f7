"""Which method of a service answers each tool, prompt and resource.

The generator writes these, so they stand apart from the server, whose SDK is slow to import.
"""

from typing import NotRequired, TypedDict


class MethodBinding(TypedDict):
    """The method of a tool, a prompt or a resource. The generator writes these as JSON."""

    method: str
    keywords: dict[str, str]
    """The method's keywords, by their wire names."""
    takes_others: NotRequired[bool]
    takes_whole: NotRequired[bool]
    """Whether a tool's input is the one keyword `arguments`."""


class McpBindings(TypedDict):
    """The bindings of each list, by the name, the `uri` or the `uriTemplate` of their entry."""

    tools: dict[str, MethodBinding]
    prompts: dict[str, MethodBinding]
    resources: dict[str, MethodBinding]
    resourceTemplates: dict[str, MethodBinding]

"""Chooses the credentials that a request carries, and writes them into it."""

import base64
from collections.abc import Callable, Mapping
from typing import TypeAlias

from ....serialising.requests import RequestDraft, write_value
from ....serialising.styles import Encoding
from .oauth import Grant
from .routes import OperationRoute, RouteCredential

Secret: TypeAlias = str | Callable[[], str]
"""A key or a token. A function is asked at each call, so that it can renew one."""

Credentials: TypeAlias = Mapping[str, Secret | Grant | tuple[str, str]]


def choose_credentials(
    route: OperationRoute, credentials: Credentials
) -> list[RouteCredential] | None:
    """Find the first alternative that `credentials` meet. Anonymous access is the last resort."""
    for needed in route["security"]:
        if needed and all(each["argument"] in credentials for each in needed):
            return needed
    if [] in route["security"]:
        return []
    return None


def describe_alternatives(route: OperationRoute) -> str:
    """Name the constructor's arguments that would meet an operation's security."""
    alternatives = []
    for needed in route["security"]:
        alternatives.append(" and ".join([each["argument"] for each in needed]))
    return ", or ".join(alternatives)


def add_credential(
    draft: RequestDraft, credential: RouteCredential, secret: Secret | tuple[str, str]
) -> None:
    if isinstance(secret, tuple):
        text = base64.b64encode(":".join(secret).encode()).decode()
    elif isinstance(secret, str):
        text = secret
    else:
        text = secret()
    if credential["scheme"]:
        text = f"{credential['scheme'].title()} {text}"

    location = credential["location"]
    name = credential["parameter"]
    encoding = Encoding("form")
    if location == "cookie":
        # A cookie goes back as it came. Escaping it would make it another.
        encoding = Encoding("cookie")
    draft.add(location, name, write_value(location, name, text, encoding, {}))

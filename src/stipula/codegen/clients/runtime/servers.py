"""Finds the server that an operation is sent to."""

import re
from collections.abc import Mapping
from urllib.parse import urljoin, urlsplit

from .routes import RouteServer

# Documents often leave the scheme out, as in `api.example.com/v1`. But `v1.0` is a path.
_HOST_WITHOUT_SCHEME = re.compile(r"(localhost|[\w.-]+\.[a-zA-Z]{2,})(:\d+)?(/|$)")


def find_server(server: RouteServer, base_url: str, stand_ins: Mapping[str, str]) -> str:
    """Give the URL that the operation's path follows, without a closing slash."""
    if server["url"] in stand_ins:
        return stand_ins[server["url"]]

    url = _add_scheme(server["url"])
    if _is_absolute(url) and (server["is_own"] or not base_url):
        return _require_complete(url)
    if not _is_relative(url) and base_url:
        return base_url

    # A relative server follows `base_url`, which may or may not end in the main server's path.
    main_url = _add_scheme(server["main_url"])
    if not base_url and not _is_absolute(main_url):
        raise ValueError("the contract names no server, so the client needs a base_url")
    root = base_url or _require_complete(main_url)
    return _remove_path(_remove_path(root, main_url), url) + _path_of(url)


def _add_scheme(url: str) -> str:
    if url.startswith("//"):
        return f"https:{url}"
    if _HOST_WITHOUT_SCHEME.match(url):
        return f"https://{url}"
    return url


def _is_absolute(url: str) -> bool:
    return "://" in url


def _is_relative(url: str) -> bool:
    """A URL that starts with a variable, such as `{origin}/v1`, is neither."""
    return not _is_absolute(url) and not url.startswith("{")


def _require_complete(url: str) -> str:
    if "{" in url:
        raise ValueError(f"the server {url} has a variable without a default, so give its URL")
    return url


def _path_of(url: str) -> str:
    """Give a path that starts with a slash, or none. `v1`, `./v1` and `/v1/` all give `/v1`."""
    return urljoin("/", urlsplit(url).path).rstrip("/")


def _remove_path(root: str, server: str) -> str:
    parts = urlsplit(root)
    return parts._replace(path=parts.path.removesuffix(_path_of(server))).geturl()

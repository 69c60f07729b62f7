"""Short ways to write OpenAPI documents, and an independent judge of HTTP messages."""

import warnings
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, unquote, urlsplit

from openapi_core import Config, OpenAPI
from openapi_core.exceptions import OpenAPIError
from openapi_core.testing import MockRequest, MockResponse

JSON, FORM, MULTIPART = (
    "application/json",
    "application/x-www-form-urlencoded",
    "multipart/form-data",
)


def api(operation=None, *, path="/pets", method="post", version="3.1.0", schemas=None, **top):
    operation = {"responses": {"204": response()}} | (operation or {})
    document = {"openapi": version, "info": {"title": "Pets", "version": "1"}}
    document |= {"paths": {path: {method: operation}}} | top
    if schemas:
        document["components"] = document.get("components", {}) | {"schemas": schemas}
    return document


def component(name, section="schemas"):
    return {"$ref": f"#/components/{section}/{name}"}


def parameter(schema, name="tag", location="query", **fields):
    required = {"required": True} if location == "path" else {}
    return {"name": name, "in": location, "schema": schema, **required, **fields}


def asks(*parameters):
    return {"parameters": list(parameters)}


def content(schema, *types, **fields):
    return {"content": {name: {"schema": schema, **fields} for name in types or [JSON]}}


def takes(schema, *types, required=True, **fields):
    return {"requestBody": {"required": required, **content(schema, *types, **fields)}}


def response(schema=None, *types, **headers):
    fields = {} if schema is None else content(schema, *types)
    return {"description": "", **fields, **({"headers": headers} if headers else {})}


def answers(**responses):
    return {"responses": {status.lstrip("_"): one for status, one in responses.items()}}


def gives(schema, *types):
    return answers(_200=response(schema, *types))


def array(items, **keywords):
    return {"type": "array", "items": items, **keywords}


class HttpOracle:
    """What openapi-core says of a message's text."""

    def __init__(self, document):
        # It finds no webhook by a URL, so each is served as a path of its name.
        hooks = {
            f"/{name}": item
            for name, item in (
                document.get("x-webhooks", {}) | document.get("webhooks", {})
            ).items()
        }
        document = document | {"paths": document.get("paths", {}) | hooks}
        self._api = OpenAPI.from_dict(document, config=Config(spec_validator_cls=None))
        servers = (urlsplit(server["url"]) for server in document.get("servers", ()))
        self._host = next(
            (f"{one.scheme}://{one.netloc}" for one in servers if one.netloc), "http://a"
        )
        self._base = urlsplit((document.get("servers") or [{"url": ""}])[0]["url"]).path.rstrip("/")

    def accepts(self, text, operation="POST /pets"):
        """A response answers `operation`."""
        head, _, body = text.replace("\r\n", "\n").partition("\n\n")
        first, *lines = head.splitlines()
        headers = {
            name.lower(): value.strip() for name, _, value in (x.partition(":") for x in lines)
        }
        media_type = headers.get("content-type", "")
        data = (body.replace("\n", "\r\n") if "multipart" in media_type else body).encode()
        try:
            with warnings.catch_warnings(action="ignore"):
                if first.startswith("HTTP/"):
                    method, path = operation.split()
                    request = MockRequest(self._host, method, f"{self._base}/{path.lstrip('/')}")
                    message = MockResponse(data, int(first.split()[1]), headers, media_type)
                    self._api.validate_response(request, message)
                else:
                    self._api.validate_request(self._request(first, headers, data, operation))
        except OpenAPIError:
            return False
        return True

    def _request(self, line, headers, data, operation):
        method, target, _ = line.split(" ")
        path, _, query = target.partition("?")
        if not (name := operation.split()[1]).startswith("/"):
            path = f"/{name}"
        cookies = SimpleCookie(headers.get("cookie", ""))
        return MockRequest(
            self._host,
            method,
            unquote(path),
            args=parse_qsl(query, keep_blank_values=True),
            headers=headers,
            cookies={name: unquote(one.value) for name, one in cookies.items()},
            data=data,
            content_type=headers.get("content-type", ""),
        )


def unconfirmed(old, new, findings):
    """The messages of witnesses that the sender refuses or the receiver accepts."""
    wrong = []
    for finding in (one for one in findings if one.witness):
        versions = (new, old) if finding.direction == "output" else (old, new)
        text, operation = finding.witness["http"], shown_in(finding)
        if [HttpOracle(one).accepts(text, operation) for one in versions] != [True, False]:
            wrong.append((finding.rule, text))
    return wrong


def shown_in(finding):
    return finding.facts.uses[0].subject

"""Writes an example call as a `curl` command, whose credentials are environment variables."""

import email
import email.policy
import re
from collections.abc import Iterator

from stipula.contract.model import Subject
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.render.site.authentication import SchemeView
from stipula.render.site.examples.calls import BASE_URL, FILE_NAME, Credential, OperationCall
from stipula.render.site.examples.values import indent_json
from stipula.serialising.styles import escape
from stipula.wire.curl import choose_method, join_command, quote_literal, spell_header
from stipula.wire.messages import HttpRequest, write_request

MCP_REVISION = "2026-07-28"
"""From this revision on, a call needs no session, and so is one request."""

_LINE_BREAK = " \\\n  "
_PLAIN_TOOL_NAME = re.compile(r"[\w./-]+", re.ASCII)
_SAFE_IN_DOUBLE_QUOTES = re.compile(r"[\w :/.,;=?&%@+~-]*")


def write_operation_curl(call: OperationCall) -> str:
    operation = call.plan.operation
    values = dict(call.values)
    # A credential takes the place of a parameter that describes it again.
    for credential in call.credentials:
        if credential.scheme.key in operation.parameters:
            values.pop(operation.parameters[credential.scheme.key].side.name, None)
    if call.content and call.sends_file:
        values[call.content.side.name] = ""
    request = write_request(operation, values, call.server.url)

    first_line = ["curl", *choose_method(request.method), _write_url(call, request.target)]
    if re.search(r"[\[\]{}]", request.target):
        first_line.insert(1, "--globoff")
    options = [" ".join(first_line), *_write_headers(call, request)]
    form = call.route_content and call.route_content["form"]
    body = None
    if call.sends_file:
        options.append(f"--data-binary @{FILE_NAME}")
    elif form == "multipart":
        options += _write_parts(request)
    elif call.content and form == "json":
        body = indent_json(values[call.content.side.name])
    elif call.content:
        body = request.body.decode(errors="replace")
    return join_command(options, body, separator=_LINE_BREAK)


def write_tool_curl(tool: Subject, arguments: JsonValue) -> str:
    """Call a server that listens on HTTP."""
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": MCP_REVISION,
        "Mcp-Method": "tools/call",
        **_mirror_call(tool, arguments),
    }
    meta = {
        "io.modelcontextprotocol/protocolVersion": MCP_REVISION,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    parameters = {"name": tool.name, "arguments": arguments, "_meta": meta}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
    options = ['curl "${MCP_URL}"']
    options += [f"-H {quote_literal(spell_header(*header))}" for header in headers.items()]
    return join_command(options, indent_json(message), separator=_LINE_BREAK)


def _mirror_call(tool: Subject, arguments: JsonValue) -> JsonObject:
    """Give the headers that must repeat the tool's name and some of its arguments."""
    schema = tool.written["input"]
    if _PLAIN_TOOL_NAME.fullmatch(tool.name) and "x-mcp-header" not in repr(schema):
        return {"Mcp-Name": tool.name}
    from mcp.shared import inbound  # The SDK is slow to import, and few tools need it here.

    headers = {"Mcp-Name": inbound.encode_header_value(tool.name)}
    if isinstance(arguments, dict) and not inbound.find_invalid_x_mcp_header(schema):
        headers |= inbound.mcp_param_headers(inbound.x_mcp_header_map(schema), arguments)
    return headers


def _write_url(call: OperationCall, target: str) -> str:
    pieces = [target]
    if not call.server.is_absolute:
        pieces = ["", BASE_URL, target]
    has_query = "?" in target
    for credential in _sent_in(call, "query"):
        separator = "?"
        if has_query:
            separator = "&"
        pieces[-1] += f"{separator}{escape(credential.scheme.parameter)}="
        pieces += [*credential.variables, ""]
        has_query = True
    return _quote_pieces(pieces)


def _write_headers(call: OperationCall, request: HttpRequest) -> Iterator[str]:
    yield from map(_write_credential, _sent_in(call, "header"))
    is_in_parts = call.route_content is not None and call.route_content["form"] == "multipart"
    cookies = [""]
    for name, text in request.headers:
        if name == "Cookie":
            cookies = [text]
        elif name == "Content-Type" and is_in_parts:
            # curl chooses the boundary itself, and adds it.
            media_type = text.partition(";")[0]
            if media_type != "multipart/form-data":
                yield f"-H {quote_literal(spell_header(name, media_type))}"
        else:
            yield f"-H {quote_literal(spell_header(name, text))}"

    for credential in _sent_in(call, "cookie"):
        if cookies != [""]:
            cookies[-1] += "; "
        cookies[-1] += f"{credential.scheme.parameter}="
        cookies += [*credential.variables, ""]
    if cookies != [""]:
        cookies[0] = f"Cookie: {cookies[0]}"
        yield f"-H {_quote_pieces(cookies)}"


def _write_credential(credential: Credential) -> str:
    scheme = credential.scheme
    if scheme.scheme == "basic":
        user, password = credential.variables
        return f"-u {_quote_pieces(['', user, ':', password])}"
    start = f"{SchemeView(scheme).parameter}: "
    if scheme.scheme:
        start = f"Authorization: {scheme.scheme.capitalize()} "
    return f"-H {_quote_pieces([start, *credential.variables])}"


def _write_parts(request: HttpRequest) -> Iterator[str]:
    """Turn the parts that our own writer made into the options from which curl makes them."""
    head = f"Content-Type: {request.header('content-type')}\r\n\r\n"
    message = email.message_from_bytes(head.encode() + request.body, policy=email.policy.HTTP)
    for part in message.iter_parts():
        name = part.get_param("name", header="content-disposition")
        content = part.get_payload(decode=True)
        assert isinstance(content, bytes)
        text = content.decode(errors="replace")
        if part.get_filename():
            yield "-F " + quote_literal(f"{name}=@{FILE_NAME};type={part.get_content_type()}")
        elif "content-type" in part:
            escaped = text.replace("\\", "\\\\").replace('"', '\\"')
            yield "-F " + quote_literal(f'{name}="{escaped}";type={part.get_content_type()}')
        else:
            yield "--form-string " + quote_literal(f"{name}={text}")


def _sent_in(call: OperationCall, location: str) -> list[Credential]:
    return [each for each in call.credentials if each.scheme.location == location]


def _quote_pieces(pieces: list[str]) -> str:
    """Make one word for the shell of pieces that are text and a variable's name in turn."""
    if len(pieces) == 1:
        return quote_literal(pieces[0])
    is_plain = all(_SAFE_IN_DOUBLE_QUOTES.fullmatch(text) for text in pieces[::2])
    word = ""
    for index, piece in enumerate(pieces):
        is_variable = index % 2 == 1
        if is_variable and is_plain:
            word += f"${{{piece}}}"
        elif is_variable:
            word += f'"${{{piece}}}"'
        elif is_plain:
            word += piece
        else:
            word += quote_literal(piece)
    if is_plain:
        return f'"{word}"'
    return word

"""Writes an example call as a program that uses the generated client."""

import json
import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from stipula.codegen.clients.methods import Method
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.render.site.examples.calls import BASE_URL, FILE_NAME, OperationCall
from stipula.stack import stack_safe

_INDENT = "    "
_WIDTH = 56


class _Code(NamedTuple):
    """An expression that stands in a value as it is."""

    text: str


_FILE = _Code(f'Path("{FILE_NAME}")')


def name_package(contract_name: str) -> str:
    """Suggest a name for the generated package that hides no other, such as `json`."""
    name = re.sub(r"[^a-z0-9]+", "_", contract_name.lower()).strip("_")
    if not name[:1].isalpha():
        name = f"my_{name}".rstrip("_")
    if "api" in name.split("_"):
        return name
    return f"{name}_api"


def write_operation_program(call: OperationCall, package: str) -> str:
    settings = _list_settings(call)
    keywords = _list_operation_keywords(call)
    imports = []
    if call.credentials or not call.server.is_absolute:
        imports.append("import os")
    if call.sends_file or _list_file_fields(call):
        imports.append("from pathlib import Path")
    imports.append(f"from {package}.client import Client")

    client = _write_bracketed("Client(", settings, ")")
    expression = _write_bracketed(f"api.{call.plan.name}(", keywords, ")")
    if call.plan.result is None:
        statements = f"for item in {expression}:\n{_INDENT}print(item)"
    else:
        statements = f"reply = {expression}\nprint(reply)"
    return "\n".join([*imports, "", f"with {client} as api:", _indent(statements)])


def write_tool_program(method: Method, arguments: JsonObject, package: str) -> str:
    others = dict(arguments)
    keywords = []
    for argument in method.arguments:
        if not argument.wire_name and argument.name == "arguments":
            # The input is a union of objects, which the method takes whole.
            keywords.append(f"arguments={_write_value(others)}")
            others = {}
        elif argument.wire_name in others:
            keywords.append(f"{argument.name}={_write_value(others.pop(argument.wire_name))}")
    if others and method.takes_others:
        keywords.append(f"**{_write_value(others)}")

    expression = _write_bracketed(f"await tools.{method.name}(", keywords, ")")
    statements = _indent(f"result = {expression}\nprint(result)")
    block = _indent(f'async with Client(os.environ["MCP_URL"]) as tools:\n{statements}')
    imports = f"import asyncio\nimport os\nfrom {package}.client import Client"
    return f"{imports}\n\nasync def main():\n{block}\n\nasyncio.run(main())"


def _list_settings(call: OperationCall) -> list[str]:
    settings = []
    server = call.plan.route["server"]
    if not call.server.is_absolute and server["is_own"]:
        address = f"{_read_variable(BASE_URL)} + {_write_value(call.server.url)}"
        settings.append(f"servers={{{_write_value(server['url'])}: {address}}}")
    elif not call.server.is_absolute:
        settings.append(_read_variable(BASE_URL))
    for credential in call.credentials:
        secrets = [_read_variable(name) for name in credential.variables]
        if len(secrets) == 1:
            settings.append(f"{credential.argument}={secrets[0]}")
        else:
            settings.append(_write_bracketed(f"{credential.argument}=(", secrets, ")"))
    return settings


def _list_operation_keywords(call: OperationCall) -> list[str]:
    body = _find_body(call)
    has_form = any(each.location == "form" for each in call.plan.inputs)
    fields: JsonObject = {}
    if has_form and isinstance(body, dict):
        fields = dict(body)

    keywords = []
    for each in call.plan.inputs:
        if each.location == "form":
            if each.key in fields:
                keywords.append(f"{each.argument.name}={_write_value(fields.pop(each.key))}")
        elif each.location == "body":
            if not has_form:
                keywords.append(f"{each.argument.name}={_write_value(body)}")
        elif each.key in call.values:
            keywords.append(f"{each.argument.name}={_write_value(call.values[each.key])}")
    if fields and call.plan.takes_others:
        keywords.append(f"**{_write_value(fields)}")
    return keywords


def _find_body(call: OperationCall) -> JsonValue | _Code:
    if call.content is None:
        return None
    if call.sends_file:
        return _FILE
    body: JsonValue = call.values[call.content.side.name]
    if not isinstance(body, dict):
        return body
    with_files = dict(body)
    for name in _list_file_fields(call):
        with_files[name] = _FILE
        if isinstance(body[name], list):
            with_files[name] = [_FILE] * len(body[name])
    return with_files


def _list_file_fields(call: OperationCall) -> list[str]:
    if call.content is None or call.route_content is None:
        return []
    body = call.values.get(call.content.side.name)
    if not isinstance(body, dict):
        return []
    return [name for name in call.route_content["files"] if name in body]


def _read_variable(name: str) -> str:
    return f'os.environ["{name}"]'


@stack_safe
def _write_value(value: JsonValue | _Code) -> str:
    if isinstance(value, _Code):
        return value.text
    if isinstance(value, dict):
        entries = [f"{_write_value(key)}: {_write_value(item)}" for key, item in value.items()]
        return _write_bracketed("{", entries, "}")
    if isinstance(value, list):
        return _write_bracketed("[", [_write_value(item) for item in value], "]")
    if isinstance(value, str) and value.isprintable():
        return json.dumps(value, ensure_ascii=False)
    return repr(value)


def _write_bracketed(start: str, items: Sequence[str], end: str) -> str:
    """Write the items on one line if they fit, and else each on its own."""
    line = f"{start}{', '.join(items)}{end}"
    if not items or (len(line) <= _WIDTH and "\n" not in line):
        return line
    lines = "".join(f"{item},\n" for item in items)
    return f"{start}\n{_indent(lines)}{end}"


def _indent(code: str) -> str:
    return textwrap.indent(code, _INDENT)

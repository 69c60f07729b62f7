"""Tries to refute a report with plain jsonschema and a second, direct reading of the policy."""

import re

from jsonschema import Draft202012Validator

import stipula
from tests.compare.apis import HttpOracle
from tests.compare.random_operations import is_usable, random_request, random_response
from tests.compare.random_schemas import plausible_value, random_value, resolve


class Oracle:
    def __init__(self, schema):
        self.schema = schema
        self._validator = Draft202012Validator(schema)
        self.accepts = self._validator.is_valid

    def sends(self, value, nodes=None):
        """Whether `value`, in each open object, uses only names that the schema declares."""
        parts = [part for node in nodes or [self.schema] for part in self._applicable(node, value)]
        if isinstance(value, list):
            children = [(item, _for_item(parts, index)) for index, item in enumerate(value)]
        elif isinstance(value, dict):
            if _is_open(parts) and not all(_declares(parts, name) for name in value):
                return False
            children = [(item, _for_property(parts, name)) for name, item in value.items()]
        else:
            return True
        return all(self.sends(item, nodes) for item, nodes in children if nodes)

    def _applicable(self, node, value):
        if not isinstance(node, dict):
            return
        yield node
        inner = [*node.get("allOf", ()), *node.get("anyOf", ()), *node.get("oneOf", ())]
        inner += [resolve(self.schema, node["$ref"])] if "$ref" in node else []
        if "if" in node:
            inner += [
                node["if"],
                node.get("then" if self._holds(node["if"], value) else "else", {}),
            ]
        if isinstance(value, dict):
            inner += [
                part for name, part in node.get("dependentSchemas", {}).items() if name in value
            ]
        for part in inner:
            if self._holds(part, value):
                yield from self._applicable(part, value)

    def _holds(self, node, value):
        return next(self._validator.descend(value, node), None) is None


def _is_open(parts):
    limits = ("additionalProperties", "unevaluatedProperties", "propertyNames")
    is_map = any(_can_reject(part.get(key, True)) for part in parts for key in limits)
    return not is_map and any("properties" in part for part in parts)


def _can_reject(node):
    return node is False or (
        isinstance(node, dict) and bool(node.keys() & {"type", "const", "enum"})
    )


def _declares(parts, name):
    return any(
        name in (*part.get("properties", ()), *part.get("required", ()))
        or any(name in needs for needs in part.get("dependentRequired", {}).values())
        or any(re.search(pattern, name) for pattern in part.get("patternProperties", ()))
        for part in parts
    )


def _for_property(parts, name):
    found = []
    for part in parts:
        own = [
            node for key, node in part.get("patternProperties", {}).items() if re.search(key, name)
        ]
        own += [part["properties"][name]] if name in part.get("properties", ()) else []
        found += own or [part.get("additionalProperties", True)]
    if all(node is True for node in found) and not _declares(parts, name):
        found += [part.get("unevaluatedProperties", True) for part in parts]
    return found


def _for_item(parts, index):
    tuples = [(part.get("prefixItems", ()), part.get("items", True)) for part in parts]
    found = [prefix[index] if index < len(prefix) else rest for prefix, rest in tuples]
    if all(node is True for node in found) and not any("contains" in part for part in parts):
        found += [part.get("unevaluatedItems", True) for part in parts]
    return found


def faults(rng, old, new, *, samples):
    """What is wrong with the reports on this pair, in both directions and both modes."""
    oracles = (Oracle(old), Oracle(new))
    values = [plausible_value(rng, schema, schema) for schema in [old, new] * samples]
    values += [random_value(rng) for _ in range(samples)]
    for direction, (sender, receiver) in (("input", oracles), ("output", oracles[::-1])):
        lost = [value for value in values if sender.accepts(value) and not receiver.accepts(value)]
        for strict in (True, False):
            findings = stipula.diff(old, new, direction=direction, strict=strict).findings
            witnesses = [finding.witness["value"] for finding in findings if finding.witness]
            for value in witnesses:
                if not sender.accepts(value) or receiver.accepts(value):
                    yield "false witness", direction, strict, value
            if any(finding.verdict == "undecided" for finding in findings):
                yield "undecided", direction, strict, None
            elif not witnesses:
                for value in [value for value in lost if strict or sender.sends(value)][:1]:
                    yield "wrongly compatible", direction, strict, value
            lost += witnesses


def operation_faults(rng, old, new, *, samples):
    """What openapi-core finds wrong with the report on two versions of one operation."""
    oracles, name = (HttpOracle(old), HttpOracle(new)), "POST /pets/1"
    findings = stipula.diff(old, new, strict=True).findings
    for direction, (sender, receiver) in (("input", oracles), ("output", oracles[::-1])):
        own = [finding for finding in findings if finding.direction == direction]
        witnessed = [finding for finding in own if finding.witness]
        for finding in (
            witnessed if witnessed and is_usable(old if sender is oracles[0] else new) else ()
        ):
            text = finding.witness["http"]
            if not sender.accepts(text, name) or (
                receiver.accepts(text, name) and not _is_misread(finding)
            ):
                yield "false witness", direction, text
        if any(finding.verdict == "undecided" for finding in own):
            yield "undecided", direction, None
        elif not any(finding.verdict == "breaking" for finding in own):
            for _ in range(samples):
                text = (
                    random_request(rng, old)
                    if direction == "input"
                    else random_response(rng, new, old)
                )
                if not receiver.accepts(text, name) and sender.accepts(text, name):
                    yield "wrongly compatible", direction, text
                    break


def _is_misread(finding):
    """Where one value is expected and several are sent, openapi-core quietly takes the first."""
    is_list = finding.part.startswith("query") and isinstance(finding.witness["value"], list)
    return is_list and finding.rule in ("encoding-changed", "input-type-narrowed")

"""Schemas as web frameworks read them, where that differs from the specification.

Frameworks enforce `format`, honour `nullable` wherever it stands, and apply the neighbours of a
`$ref`. A change that breaks a client under either reading is a break. This module restates the
frameworks' reading with ordinary keywords, so that the same prover and validators can judge it.
"""

from stipula.compare.known_formats import BASE64, KNOWN_FORMATS
from stipula.compare.policy import Policy
from stipula.compare.rewriting import PoolRewriter, rewrite_schema
from stipula.documents.json_types import JsonObject
from stipula.schema.formats import SAMPLES
from stipula.schema.linked import IGNORED, Schema
from stipula.schema.logic.compiler import Compiler
from stipula.schema.logic.terms import Term
from stipula.schema.pool import Definition
from stipula.schema.traversal import SchemaNode, descendants

_NULLABLE_FLAGS = ("nullable", "x-nullable")
_DISPUTED_KEYWORDS = frozenset({"format", "contentEncoding", IGNORED, *_NULLABLE_FLAGS})


class FrameworkReading:
    """Restates the subschemas of one pool. With `--strict` it leaves them all as they are."""

    def __init__(self, compiler: Compiler, policy: Policy) -> None:
        self._compiler = compiler
        self._policy = policy
        self._rewriter = PoolRewriter(compiler.pool, self._restate)
        self._disputed: dict[Definition, bool] = {}

    def differs_at(self, keywords: JsonObject) -> bool:
        """Tell whether frameworks read these keywords differently, their subschemas aside."""
        if self._policy.strict or _DISPUTED_KEYWORDS.isdisjoint(keywords):
            return False
        return is_nullable(keywords) or bool(self.extra_constraints(keywords))

    def differs_within(self, node: SchemaNode) -> bool:
        """Tell whether they read any subschema differently that a pooled node holds or uses."""
        pool = self._compiler.pool
        for _, part in descendants(node):
            if self.differs_at(part):
                return True
            if "$ref" in part and self._differs_behind(pool.target(part["$ref"])):
                return True
        return False

    def knows_format(self, name: str) -> bool:
        """Tell whether this format is judged here, and neither ignored nor asserted already."""
        if self._policy.strict or self._policy.formats == "annotate":
            return False
        if self._policy.formats == "assert" and name in SAMPLES:
            return False
        return name in KNOWN_FORMATS

    def extra_constraints(self, keywords: JsonObject) -> list[JsonObject]:
        """Return the schemas that frameworks apply to a value besides these keywords."""
        ignored = dict(keywords.get(IGNORED, {}))
        ignored.pop("nullable", None)
        constraints = []
        if ignored:
            constraints.append(ignored)
        for name in (keywords.get("format"), ignored.get("format")):
            if isinstance(name, str) and self.knows_format(name):
                constraints.append(KNOWN_FORMATS[name])
        if keywords.get("contentEncoding") == "base64" and self.knows_format("byte"):
            constraints.append(BASE64)
        return constraints

    def definition_of(self, node: SchemaNode) -> Definition:
        """Return the restated copy of a pooled node."""
        return self._rewriter.copy_of(node)

    def term_of(self, node: SchemaNode) -> Term:
        """Return what a pooled node means to frameworks."""
        return self._compiler.term(self.definition_of(node).node)

    def restate(self, schema: Schema) -> Schema:
        """Restate a linked schema. Where the readings agree, that is the very same object."""
        if self._differs_behind(self._compiler.pool.add(schema)):
            return rewrite_schema(schema, self._restate)
        return schema

    def _differs_behind(self, start: Definition) -> bool:
        """Search a definition and all that it uses, as far as earlier searches have not."""
        definitions = self._compiler.pool.definitions
        pending = [start]
        seen = {start}
        for definition in pending:
            known = self._disputed.get(definition)
            if known is False:
                continue
            if known or any(self.differs_at(part) for _, part in descendants(definition.node)):
                self._disputed[definition] = self._disputed[start] = True
                return True
            for key in definition.uses:
                if definitions[key] not in seen:
                    seen.add(definitions[key])
                    pending.append(definitions[key])
        self._disputed.update(dict.fromkeys(seen, False))
        return False

    def _restate(self, original: JsonObject, copy: JsonObject) -> JsonObject:
        if not self.differs_at(original):
            return copy
        constraints = self.extra_constraints(original)
        if constraints:
            copy["allOf"] = [*copy.get("allOf", ()), *constraints]
        if is_nullable(original):
            return {"anyOf": [copy, {"type": "null"}]}
        return copy


def is_nullable(keywords: JsonObject) -> bool:
    """Tell whether a schema says `nullable` where the specification gives that no meaning."""
    if keywords.get(IGNORED, {}).get("nullable") is True:
        return True
    return any(keywords.get(flag) is True for flag in _NULLABLE_FLAGS)

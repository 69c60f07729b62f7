"""Edits that a proof would pass for a bad reason: a schema is empty, or partly unread."""

from collections.abc import Iterator, Sequence

from stipula.compare import wording
from stipula.compare.ids import nodes_fingerprint
from stipula.compare.report import Verdict
from stipula.compare.rewriting import subschemas_within
from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.branches import SchemasAtPath, Subschema
from stipula.compare.walk.edits import ChildEdge, Difference, Edit, EditOutcome, Proof
from stipula.compare.walk.pairs import SchemaPair
from stipula.documents.json_types import JsonArray
from stipula.schema.dialects import KEYWORDS
from stipula.schema.linked import UNREAD
from stipula.schema.logic.terms import Term
from stipula.schema.traversal import LIST_KEYWORDS, MAP_KEYWORDS, SCHEMA_KEYWORDS

_NOT_SIMPLE = SCHEMA_KEYWORDS | LIST_KEYWORDS | MAP_KEYWORDS | {"$ref"}


def find_empty_schema_edits(
    whole: BranchPair, matches: Sequence[BranchPair], found: Sequence[Difference]
) -> Iterator[Edit]:
    """Find edits to a sender that no value fits. Every such edit would be proved compatible."""
    pair = whole.pair
    # As sets the proof is right, since the empty set lies within any other. And the edits to a
    # shadowed branch of a `oneOf` are judged one by one.
    verdict: Verdict = "undecided"
    if whole.settings.is_strict or any(match.is_shadowed for match in matches):
        verdict = "review"

    if not _is_known_to_send(whole, found) and _is_empty_by_mistake(pair):
        # If a required child is to blame and was edited, the finding stands there.
        children = [one.child for one in found if isinstance(one, ChildEdge)]
        if not any(_is_empty_by_mistake(child) for child in children):
            yield from _empty_schema_edit(whole, verdict, "{}")
        return
    for match in matches:
        if not match.sender.choices or match.old.own_term is match.new.own_term:
            continue
        variant = match.compiler.term(match.sender.choices[-1].node)
        if _is_empty(pair, variant.unmarked):
            yield from _empty_schema_edit(match, verdict, "a variant of {}")


def find_unread_edits(whole: BranchPair) -> Iterator[Edit]:
    """Find edits whose effect depends on a defective keyword, which is left out of the proof.

    An unread keyword that constrains both versions alike cannot turn a safe edit into a break.
    That is no longer so where it has moved, or where it helps to decide among alternatives.
    """
    if not whole.settings.has_defects:
        return
    pair = whole.pair
    has_moved = _unread_in_place(pair.old) != _unread_in_place(pair.new)
    if not (has_moved or any(_unread_decides(pair, schemas) for schemas in pair.versions)):
        return
    before = _fingerprint(pair, pair.old.roots)
    after = _fingerprint(pair, pair.new.roots)
    if has_moved or before != after:
        reason = "it depends on a part of the schema that is defective"
        outcome = EditOutcome(
            "defective-schema",
            "undecided",
            lambda name: wording.describe_doubt(name, reason),
            whole.terms.true,
            Proof.NONE,
        )
        yield Edit("defect", whole.locate_schemas(pair.versions), (before, after), [outcome])


def _empty_schema_edit(match: BranchPair, verdict: Verdict, what: str) -> Iterator[Edit]:
    pair = match.pair
    old = match.old.choices or pair.old.roots
    new = match.new.choices or pair.new.roots
    if _is_respelling(match, old, new):
        return
    version = match.choose_sender("old", "new")
    sentence = f"No value fits the {version} schema of {what}, so a proof about it says nothing."
    outcome = EditOutcome(
        "unsatisfiable-schema", verdict, sentence.format, match.terms.true, Proof.NONE
    )
    location = match.locate_schemas(pair.versions)
    constraints = (_fingerprint(pair, old), _fingerprint(pair, new))
    yield Edit("contradiction", location, constraints, [outcome], tag=match.tag)


def _is_respelling(match: BranchPair, old: Sequence[Subschema], new: Sequence[Subschema]) -> bool:
    if match.old.own_term.kinds and match.old.own_term is match.new.own_term:
        return True
    # A plain contradiction compiles to "false", and then only its parts can be compared.
    return _list_simple_constraints(match, old) == _list_simple_constraints(match, new)


def _list_simple_constraints(match: BranchPair, parts: Sequence[Subschema]) -> set[Term | str]:
    found: set[Term | str] = set()
    for _, keywords in subschemas_within(match.compiler.pool, [part.node for part in parts]):
        found.update(keywords.get("properties", ()))
        for name, term in match.compiler.keywords(keywords).items():
            if name in KEYWORDS and name not in _NOT_SIMPLE:
                found.update(term.conjuncts())
    return found


def _is_known_to_send(whole: BranchPair, found: Sequence[Difference]) -> bool:
    """Tell from a question that will be asked anyway whether the sender has some value."""
    for difference in found:
        if isinstance(difference, Edit) and not difference.is_shadowed:
            first = difference.outcomes[0]
            return first.proof is Proof.WITNESS and not _is_empty(whole.pair, first.goal)
    return False


def _is_empty_by_mistake(pair: SchemaPair) -> bool:
    return _is_empty(pair, pair.sender.term) and not _forbids_outright(pair, pair.sender)


def _is_empty(pair: SchemaPair, term: Term) -> bool:
    return pair.table.solver.solve(term).is_empty


def _forbids_outright(pair: SchemaPair, schemas: SchemasAtPath) -> bool:
    """Tell whether the author wrote `false` or `not: {}`, and so meant that nothing fits."""
    compiler = pair.table.compiler
    nodes = [root.node for root in schemas.roots]
    for part in schemas.base.parts:
        nodes += part.keywords.get("allOf", ())
        if "$ref" in part.keywords:
            nodes.append(compiler.pool.target(part.keywords["$ref"]).node)
        if "not" in part.keywords and compiler.term(part.keywords["not"]) is compiler.terms.true:
            return True
    return any(node is False for node in nodes)


def _unread_in_place(schemas: SchemasAtPath) -> JsonArray:
    parts = schemas.base.find_conditional_parts()
    return [part.keywords[UNREAD] for part in parts if UNREAD in part.keywords]


def _unread_decides(pair: SchemaPair, schemas: SchemasAtPath) -> bool:
    has_tests = any(not part.keywords.keys().isdisjoint(("not", "if")) for part in schemas.parts)
    if not (has_tests or _has_shared_values(pair, schemas)):
        return False
    pool = pair.table.compiler.pool
    nodes = [root.node for root in schemas.roots]
    return any(UNREAD in keywords for _, keywords in subschemas_within(pool, nodes))


def _has_shared_values(pair: SchemaPair, schemas: SchemasAtPath) -> bool:
    """Tell whether some value may fit two branches."""
    terms = [branch.own_term for branch in schemas.branches]
    suspects = pair.table.compiler.summaries.overlapping(terms)
    return not all(_is_empty(pair, pair.terms.all(both)) for both in suspects)


def _fingerprint(pair: SchemaPair, parts: Sequence[Subschema]) -> str:
    return nodes_fingerprint(pair.table.compiler.pool, [part.node for part in parts])

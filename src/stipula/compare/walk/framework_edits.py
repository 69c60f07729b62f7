"""The breaks that show only where schemas are read as frameworks read them.

Each goal here leaves out the values that break by the letter, since other edits report those.
"""

from collections.abc import Iterator, Sequence

from stipula.compare import wording
from stipula.compare.frameworks import is_nullable
from stipula.compare.known_formats import KNOWN_FORMATS
from stipula.compare.walk.branch_pairs import CONSTRAINT, FORMAT, TYPE, BranchPair
from stipula.compare.walk.branches import Keyword, SchemasAtPath, Subschema, UnionBranch
from stipula.compare.walk.edits import ChildEdge, Difference, Edit, EditOutcome, Proof
from stipula.compare.walk.pairs import SchemaPair
from stipula.compare.wording import Sentence
from stipula.documents.json_types import JsonArray
from stipula.schema.formats import WIDER
from stipula.schema.linked import IGNORED
from stipula.schema.logic.kinds import EVERY_KIND, NULL, STRING
from stipula.schema.logic.terms import Op, Term

# The walk does not pair the subschemas of these one by one, so it would miss a format in them.
_JUDGED_WHOLE = frozenset(
    {
        *("not", "if", "contains", "propertyNames", "dependencies", "dependentSchemas"),
        *("patternProperties", "unevaluatedItems", "unevaluatedProperties"),
    }
)
_NULL_BREAKS = {
    "input": "{} is no longer nullable, so servers may reject null.",
    "output": "{} is now nullable, so results may hold a null that old clients reject.",
}


def add_format_outcomes(
    match: BranchPair, edit: Edit, old: Keyword | None, new: Keyword | None
) -> None:
    """Let an edit to a format break or be harmless, where it would only be a matter for review."""
    if not (_is_known(match, old) or _is_known(match, new)):
        return
    terms = match.terms
    pair = match.pair
    fact = wording.describe_change(edit.aspect, _quote(old), _quote(new))
    in_scope = terms.all([terms.kind(match.kinds & ~NULL), match.scope])
    sent = terms.all([_branch_term(pair, pair.sender, match.sender), in_scope])
    harm = wording.end_with(fact, wording.CONSEQUENCE[match.direction])
    breaks = _breaking_outcome(pair, match.choose_rule(FORMAT), harm, sent)._replace(
        constraints=(_format_term(match, old), _format_term(match, new)),
        former_rule="format-changed",
    )
    outcomes = [breaks]

    # What an unknown format of the receiver allows is anybody's guess.
    demanded = match.choose_receiver(old, new)
    if demanded is None or _is_known(match, demanded):
        accepted = _branch_term(pair, pair.receiver, match.receiver).unmarked
        never_sent = terms.negate(_whole_term(pair, pair.sender))
        # A type that changed too would make any format look wider.
        goal = terms.all([accepted, in_scope, never_sent, match.sender.term.unmarked])
        rule = wording.SAFE_RULE[match.direction]
        outcomes.append(EditOutcome(rule, "compatible", wording.end_with(fact, "."), goal))
    edit.outcomes = [*outcomes, *edit.outcomes]


def find_other_edits(whole: BranchPair, found: Sequence[Difference]) -> Iterator[Edit]:
    """Find the breaks at one path that no edit to a format, there or below, accounts for."""
    pair = whole.pair
    if whole.settings.is_strict or not _may_hide_break(whole, found):
        return
    terms = whole.terms
    sent = _whole_term(pair, pair.sender)
    location = whole.locate_schemas(pair.versions)

    null = terms.all([sent, terms.kind(NULL)])
    sentence = wording.fill(_NULL_BREAKS[whole.direction], "")
    outcome = _breaking_outcome(pair, whole.choose_rule(TYPE), sentence, null)
    yield Edit("nullable", location, ["nullable"], [outcome])

    known: list[Term] = []
    for difference in found:
        known += _known_breaks(pair, difference)
    others = terms.all([sent, terms.kind(EVERY_KIND & ~NULL), terms.negate(terms.any(known))])
    family = FORMAT
    fact: Sentence = "The formats that {} may hold changed".format
    if _ignored_keywords(pair.old) != _ignored_keywords(pair.new):
        family = CONSTRAINT
        fact = "The keywords beside the $ref of {} changed, and frameworks apply those".format
    harm = wording.end_with(fact, wording.CONSEQUENCE[whole.direction])
    outcome = _breaking_outcome(pair, whole.choose_rule(family), harm, others)
    constraints = (_whole_term(pair, pair.old), _whole_term(pair, pair.new))
    yield Edit("formats", location, constraints, [outcome])


def _may_hide_break(whole: BranchPair, found: Sequence[Difference]) -> bool:
    """Tell whether frameworks may see a break here that comparing part by part does not."""
    old = whole.pair.old
    new = whole.pair.new
    frameworks = whole.settings.frameworks
    if _says_nullable(old) != _says_nullable(new):
        return True
    if _ignored_keywords(old) != _ignored_keywords(new):
        return True
    if _is_compared_part_by_part(whole, found):
        return False
    return any(frameworks.differs_within(root.node) for root in (*old.roots, *new.roots))


def _is_compared_part_by_part(whole: BranchPair, found: Sequence[Difference]) -> bool:
    pair = whole.pair
    for schemas in pair.versions:
        if schemas.has_overlapping_branches:
            return False
        if any(not _JUDGED_WHOLE.isdisjoint(part.keywords) for part in schemas.parts):
            return False
    # A declared property that takes over from a map, or gives way to one, has no edge.
    if not any(isinstance(one, Edit) and one.aspect == "property" for one in found):
        return True
    parts = (*pair.old.parts, *pair.new.parts)
    return not any(isinstance(part.keywords.get("additionalProperties"), dict) for part in parts)


def _says_nullable(schemas: SchemasAtPath) -> bool:
    return any(is_nullable(part.keywords) for part in (*schemas.base.parts, *schemas.parts))


def _ignored_keywords(schemas: SchemasAtPath) -> JsonArray:
    """List the constraints that a `$ref` hides by the letter."""
    ignored = []
    for part in schemas.parts:
        keywords = dict(part.keywords.get(IGNORED, {}))
        keywords.pop("nullable", None)
        if keywords:
            ignored.append(keywords)
    return ignored


def _known_breaks(pair: SchemaPair, difference: Difference) -> list[Term]:
    """List the values for which another finding already answers."""
    terms = pair.terms
    if isinstance(difference, ChildEdge):
        child = difference.child
        rejected = terms.negate(_whole_term(child, child.receiver))
        return [difference.hold_anywhere(terms.all([_whole_term(child, child.sender), rejected]))]
    known = []
    for outcome in difference.outcomes:
        if outcome.proof is Proof.WITNESS_FOR_FRAMEWORKS:
            known.append(outcome.goal)
        # A property that breaks by the letter is one edit, whatever formats came with it.
        is_of_property = difference.aspect == "property" and outcome.proof is Proof.WITNESS
        if is_of_property and pair.table.solver.solve(outcome.goal).found:
            known.append(terms.having(str(difference.steps[0]), terms.true))
    return known


def _breaking_outcome(pair: SchemaPair, rule: str, sentence: Sentence, sent: Term) -> EditOutcome:
    terms = pair.terms
    rejected = terms.negate(_whole_term(pair, pair.receiver))
    breaks_by_the_letter = terms.all([pair.sender.term, terms.negate(pair.receiver.term)])
    goal = terms.all([sent, rejected, terms.negate(breaks_by_the_letter)])
    return EditOutcome(rule, "breaking", sentence, goal, Proof.WITNESS_FOR_FRAMEWORKS)


def _whole_term(pair: SchemaPair, schemas: SchemasAtPath) -> Term:
    return _term_of(pair, schemas.roots)


def _branch_term(pair: SchemaPair, schemas: SchemasAtPath, branch: UnionBranch) -> Term:
    return _term_of(pair, (*schemas.roots, *branch.choices))


def _term_of(pair: SchemaPair, parts: Sequence[Subschema]) -> Term:
    frameworks = pair.table.settings.frameworks
    return pair.terms.all([frameworks.term_of(part.node) for part in parts])


def _is_known(match: BranchPair, keyword: Keyword | None) -> bool:
    if keyword is None:
        return False
    return bool(match.settings.frameworks.extra_constraints({keyword.name: keyword.value}))


def _quote(keyword: Keyword | None) -> str | None:
    if keyword is None:
        return None
    return wording.quote(keyword.value)


def _format_term(match: BranchPair, keyword: Keyword | None) -> Term:
    """Return the format's term where formats are asserted, so that the id is the same there."""
    terms = match.terms
    if keyword is None or keyword.value not in KNOWN_FORMATS:
        return terms.true
    names = (keyword.value, *WIDER.get(keyword.value, ()))
    return terms.all(terms.atom(Op.FORMAT, STRING, name) for name in names)

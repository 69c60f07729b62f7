"""Edits to annotations, which change no verdict of a validator but may change behaviour."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.report import Verdict
from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.branches import Keyword, Subschema, find_keyword
from stipula.compare.walk.edits import Edit, EditOutcome
from stipula.compare.walk.framework_edits import add_format_outcomes
from stipula.compare.wording import Sentence
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonArray, JsonValue
from stipula.schema import formats
from stipula.schema.logic.kinds import NUMBER, STRING

DEFAULT = "default"


class Annotation(NamedTuple):
    """An annotation that is worth a finding when it changes."""

    keyword: str
    rule: str
    verdict: Verdict = "review"
    is_flag: bool = False
    """Whether `false` means the same as leaving the keyword out."""
    normalise: Callable[[JsonValue], JsonValue] | None = None
    """Removes from a value what is only spelling."""


_DEFAULT = Annotation(DEFAULT, "default-changed")
_FLAGS = (
    Annotation("readOnly", "access-changed", is_flag=True),
    Annotation("writeOnly", "access-changed", is_flag=True),
    Annotation("deprecated", "deprecation-changed", "compatible", is_flag=True),
)
_FORMATS = (
    Annotation("format", "format-changed"),
    Annotation("contentEncoding", "format-changed"),
    Annotation("contentMediaType", "format-changed"),
)


def find_whole_edits(whole: BranchPair) -> Iterator[Edit]:
    """Find the edits to annotations that describe a value whichever branch it takes."""
    old = whole.pair.old
    new = whole.pair.new
    annotations = list(_FLAGS)
    # Where only one value is possible, a default can only repeat it.
    summaries = whole.compiler.summaries
    if any(len(summaries.of(schemas.term).values or ()) != 1 for schemas in (old, new)):
        annotations.insert(0, _DEFAULT)
    return compare_annotations(whole, annotations, old.describing_parts, new.describing_parts)


def find_format_edits(match: BranchPair) -> Iterator[Edit]:
    """Find the edits to the format of one branch."""
    if match.kinds & (STRING | NUMBER):
        yield from _compare_formats(match, match.old.parts, match.new.parts)


def find_listed_format_edits(whole: BranchPair, paired_kinds: int) -> Iterator[Edit]:
    """Find the edits to the format of listed values, whose branches are not paired."""
    old = whole.pair.old
    new = whole.pair.new
    if old.term.kinds & new.term.kinds & ~paired_kinds & (STRING | NUMBER):
        yield from _compare_formats(whole, old.parts, new.parts)


def compare_annotations(
    match: BranchPair,
    annotations: Sequence[Annotation],
    old_parts: Sequence[Subschema],
    new_parts: Sequence[Subschema],
) -> Iterator[Edit]:
    for annotation in annotations:
        old = _find_annotation(match, annotation, old_parts)
        new = _find_annotation(match, annotation, new_parts)
        if old is None and new is None:
            continue
        before = _stated_values(annotation, old)
        after = _stated_values(annotation, new)
        if same_json(before, after):
            continue
        sentence = wording.end_with(_describe(annotation, before, after), ".")
        outcome = EditOutcome(annotation.rule, annotation.verdict, sentence, match.sent)
        location = match.locate_keywords(old, new)
        yield Edit(annotation.keyword, location, (before, after), [outcome], tag=match.tag)


def _compare_formats(
    match: BranchPair, old_parts: Sequence[Subschema], new_parts: Sequence[Subschema]
) -> Iterator[Edit]:
    for edit in compare_annotations(match, _FORMATS, old_parts, new_parts):
        old = find_keyword(old_parts, edit.aspect)
        new = find_keyword(new_parts, edit.aspect)
        add_format_outcomes(match, edit, old, new)
        yield edit


def _find_annotation(
    match: BranchPair, annotation: Annotation, parts: Sequence[Subschema]
) -> Keyword | None:
    keyword = find_keyword(parts, annotation.keyword)
    if keyword is None or (annotation.is_flag and not keyword.value):
        return None
    # An asserted format is a constraint, and is judged as one.
    asserts_formats = match.compiler.options.formats
    if keyword.name == "format" and asserts_formats and keyword.value in formats.SAMPLES:
        return None
    return keyword


def _stated_values(annotation: Annotation, keyword: Keyword | None) -> JsonArray:
    """Return the keyword's value in a list, so that `null` differs from no keyword."""
    if keyword is None:
        return []
    if annotation.normalise:
        return [annotation.normalise(keyword.value)]
    return [keyword.value]


def _describe(annotation: Annotation, before: JsonArray, after: JsonArray) -> Sentence:
    if annotation.is_flag:
        state = wording.describe_state(bool(after))
        return wording.fill("{} is {}", f"{state} {annotation.keyword}")
    old_words = wording.join_values(before) or None
    new_words = wording.join_values(after) or None
    return wording.describe_change(annotation.keyword, old_words, new_words)

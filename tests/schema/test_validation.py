import pytest

from stipula.schema.budget import OutOfBudget
from stipula.schema.linker import link
from stipula.schema.validation import Validator


def doubling_chain(length, **root):
    definitions = {
        f"d{index}": {"oneOf": [{"$ref": f"#/$defs/d{index + 1}"}] * 2} for index in range(length)
    }
    return link({"$ref": "#/$defs/d0", "$defs": {**definitions, f"d{length}": {}}, **root})


def test_errors_are_located():
    schema = link({"properties": {"a/b": {"items": {"type": "integer"}}}, "required": ["c"]})
    errors = Validator(schema).errors({"a/b": [1.0, "x"]})
    assert {(e.pointer, e.keyword) for e in errors} == {("/c", "required"), ("/a~1b/1", "type")}


def test_formats_are_annotations_unless_asked():
    schema = link({"format": "date"})
    assert Validator(schema).is_valid("soon")
    assert not Validator(schema, formats=True).is_valid("soon")


@pytest.mark.newest
def test_a_doubling_chain_is_answered_without_listing_every_error():
    assert len(Validator(doubling_chain(60)).errors(1)) == 1


def test_a_doubling_chain_under_unevaluated_properties_is_refused():
    with pytest.raises(OutOfBudget):
        Validator(doubling_chain(60, unevaluatedProperties=False)).is_valid({"a": 1})

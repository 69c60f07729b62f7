"""Class hierarchies as Swashbuckle, NSwag and springdoc write them."""

import importlib

import pytest
from pydantic import ValidationError

from stipula import diff, generate, load
from stipula.schema.validation import Validator
from tests.openapi_documents import NUMBER, TEXT, content, document, record, ref

CLOSED = {"additionalProperties": False}
TAG = {"discriminator": {"propertyName": "kind"}}
EITHER = {"oneOf": [ref("Disc"), ref("Slab")]}
WITH_PARENT = {"oneOf": [ref("Shape"), ref("Disc"), ref("Slab")]}


def inside(parent, own):
    return {"allOf": [ref(parent), own]}


def beside(parent, own):
    return {"allOf": [ref(parent)], **own}


def api(body, extend=inside, closure=None, parent=None, radius=NUMBER, label=TEXT, **more):
    closure = closure or {}
    tag = {"kind": TEXT} if "discriminator" in (parent or {}) else {}
    schemas = {
        "Shape": record(*tag, **tag, label=label) | closure | (parent or {}),
        "Disc": extend("Shape", record(radius=radius, **more) | closure),
        "Slab": extend("Shape", record(width=NUMBER) | closure),
        "Ring": extend("Disc", record(hole=NUMBER) | closure),
    }
    put = {"requestBody": content(body), "responses": {"200": content(body)}}
    return document({"/shapes": {"put": put}}, "3.0.3", schemas=schemas)


STYLES = {
    "closed halves": {"body": ref("Disc"), "closure": CLOSED},
    "closed, with the properties beside allOf": {
        "body": ref("Disc"),
        "closure": CLOSED,
        "extend": beside,
    },
    "a closed grandchild": {"body": ref("Ring"), "closure": CLOSED},
    "a nullable closed child": {
        "body": {"allOf": [ref("Disc")], "nullable": True},
        "closure": CLOSED,
    },
    "closed children without a tag": {"body": WITH_PARENT, "closure": CLOSED},
    "closed children with a tag": {"body": WITH_PARENT, "closure": CLOSED, "parent": TAG},
    "a closed parent with a tag": {"body": ref("Shape"), "closure": CLOSED, "parent": TAG},
    "a closed parent that chooses": {
        "body": ref("Shape"),
        "closure": CLOSED,
        "parent": TAG | EITHER,
    },
    "open children with a tag": {"body": EITHER, "parent": TAG},
    "open children beside their parent": {"body": WITH_PARENT, "parent": TAG},
    "nullable open children": {"body": EITHER | {"nullable": True}, "parent": TAG},
    "open children without a tag": {"body": EITHER},
    "a parent that chooses without a tag": {"body": ref("Shape"), "parent": EITHER},
}


def accepts(source, value):
    side = load(source).subjects["PUT /shapes"].sides["body application/json"]
    return Validator(side.schema).is_valid(value)


def disc(style, **members):
    tag = {"kind": "Disc"} if "discriminator" in style.get("parent", {}) else {}
    return {**tag, "label": "a", "radius": 1, **members}


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_child_has_its_own_and_its_parents_properties(style):
    assert accepts(api(**style), disc(style))
    assert not accepts(api(**style), disc(style, label=7))


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize(
    ("edit", "owner"), [({"radius": TEXT}, "Disc"), ({"label": NUMBER}, "Shape")]
)
def test_an_edit_breaks_at_the_class_that_has_it(style, edit, owner):
    report = diff(api(**style), api(**style, **edit))
    assert {(one.verdict, one.subject) for one in report.findings} == {("breaking", owner)}


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_new_optional_property_breaks_no_sender(style):
    report = diff(api(**style), api(**style, colour=TEXT))
    verdicts = {one.verdict for one in report.findings if one.direction == "input"}
    assert verdicts.isdisjoint({"breaking", "undecided"})
    assert (report.verdict == "breaking") is ("closure" in style)  # old clients refuse the reply


def test_closed_classes_stay_closed():
    assert not accepts(api(ref("Disc"), closure=CLOSED), {"radius": 1, "width": 1})
    assert not accepts(api(ref("Shape"), closure=CLOSED), {"radius": 1})


def test_a_tag_selects_one_child():
    source = api(EITHER, parent=TAG)
    assert not accepts(source, {"kind": "Disc", "radius": "wide"})
    assert accepts(source, {"kind": "Slab", "width": 1})
    assert not accepts(source, {"kind": "Cone"})


def test_a_mapping_names_children_that_do_not_extend_their_parent():
    mapping = {"disc": ref("Disc")["$ref"], "slab": ref("Slab")["$ref"]}
    parent = {"discriminator": {"propertyName": "kind", "mapping": mapping}}
    source = api(EITHER, extend=lambda parent, own: own, parent=parent)
    assert accepts(source, {"kind": "disc", "radius": 1})
    assert not accepts(source, {"kind": "disc", "radius": "wide"})


def test_a_tag_that_no_closed_class_declares_is_let_in():
    source = api(EITHER, closure=CLOSED)
    source["components"]["schemas"]["Shape"] |= TAG
    assert accepts(source, {"kind": "Disc", "radius": 1})


def test_a_union_that_the_letter_can_satisfy_keeps_its_meaning():
    schemas = {
        "Shape": record(),
        "Disc": inside("Shape", record("radius")),
        "Slab": inside("Shape", record("width")),
    }
    source = api(EITHER) | {"components": {"schemas": schemas}}
    assert accepts(source, {"radius": 1})
    assert not accepts(source, {"radius": 1, "width": 1})


def test_read_only_properties_of_a_closed_parent_bind_replies_alone():
    source = api(ref("Ring"), closure=CLOSED, label=TEXT | {"readOnly": True})
    source["components"]["schemas"]["Shape"]["required"] = ["label"]
    assert accepts(source, {"hole": 1})


def test_flattening_a_hierarchy_changes_nothing():
    flat = api(record(label=TEXT, radius=NUMBER) | CLOSED, closure=CLOSED)
    assert diff(api(ref("Disc"), closure=CLOSED), flat).verdict == "compatible"


def test_plain_json_schema_is_read_by_the_letter():
    halves = {"allOf": [record(a=TEXT) | CLOSED, record(b=TEXT) | CLOSED]}
    assert not Validator(load(halves).subjects[""].schemas["value"]).is_valid({"a": "", "b": ""})


def test_models_take_a_childs_value(tmp_path, monkeypatch):
    generate(api(WITH_PARENT, closure=CLOSED, parent=TAG), tmp_path / "closed_shapes")
    monkeypatch.syspath_prepend(tmp_path)
    models = importlib.import_module("closed_shapes")
    shape = models.Disc.model_validate({"kind": "Disc", "label": "a", "radius": 1})
    assert (shape.label, shape.radius) == ("a", 1)
    with pytest.raises(ValidationError):
        models.Disc.model_validate({"kind": "Disc", "width": 1})

"""An edit to a component stands once, and only where it shows on the wire."""

import pytest

import stipula
from tests.compare.apis import (
    answers,
    api,
    array,
    asks,
    component,
    gives,
    parameter,
    response,
    takes,
    unconfirmed,
)
from tests.compare.building import INTEGER, STRING, findings, record
from tests.scratch import write

SMALL, PET = INTEGER | {"maximum": 9}, component("Pet")
BAD = STRING | {"pattern": "("}


def shop(schemas=None, components=None, **operations):
    paths = {f"/{name}": api(one)["paths"]["/pets"] for name, one in operations.items()}
    return api(paths=paths, schemas=schemas, components=components or {})


def where(old, new, **policy):
    return [
        (f.verdict, f.subject, f.location, f.affects) for f in findings(old, new, None, **policy)
    ]


def test_an_edit_affects_the_operations_that_it_breaks():
    def version(age):
        schemas = {"Pet": record(age=age), "Litter": array(PET)}
        masked = takes({"allOf": [PET, record(age=SMALL)]})
        return shop(
            schemas, a=takes(component("Litter")), b=takes(PET), c=gives(PET), d=masked, e={}
        )

    old, new = version(INTEGER), version(SMALL)
    [finding] = findings(old, new, None)
    assert (finding.subject, finding.location, finding.part) == ("Pet", "/age", "")
    assert (finding.affects, finding.witness["value"]) == (("POST /a", "POST /b"), {"age": 10})
    assert finding.witness["http"].endswith('[{"age":10}]')
    assert [use.location for use in finding.facts.uses] == ["/*/age", "/age"]
    assert unconfirmed(old, new, [finding]) == []
    assert where(new, old) == [("breaking", "Pet", "/age", ("POST /c",))]
    assert [f.id for f in findings(old, new, None, subjects=("POST /a",))] == [finding.id]
    assert where(old, new, subjects=("POST /e",)) == []
    assert where(old, new, subjects=("Litter",))[0][:3] == ("breaking", "Litter", "/*/age")


WHOLE = record("name", "age", name=STRING, age=INTEGER)
SPELLINGS = {
    "inline": ({}, WHOLE),
    "named": ({"Pet": WHOLE}, PET),
    "renamed": ({"Animal": WHOLE}, component("Animal")),
    "with a base": (
        {
            "Base": record("name", name=STRING),
            "Pet": {"allOf": [component("Base"), record("age", age=INTEGER)]},
        },
        PET,
    ),
    "with another base": (
        {
            "Base": record("age", age=INTEGER),
            "Pet": {"allOf": [component("Base"), record("name", name=STRING)]},
        },
        PET,
    ),
}


@pytest.mark.parametrize("old", SPELLINGS)
def test_a_component_has_no_identity(old):
    def version(schemas, root):
        return shop(schemas, a=takes(root) | gives(root))

    for new in SPELLINGS.values():
        assert where(version(*SPELLINGS[old]), version(*new)) == []


def test_an_edit_to_a_renamed_component():
    old, new = (
        shop({name: record(age=age)}, a=takes(component(name)), b=takes(array(component(name))))
        for name, age in (("Pet", INTEGER), ("Animal", SMALL))
    )
    assert where(old, new) == [("breaking", "Animal", "/age", ("POST /a", "POST /b"))]


def test_a_reference_that_leads_elsewhere_is_an_edit_to_its_holder():
    def version(name):
        schemas = {"Any": INTEGER, "Small": SMALL, "Pet": record(age=component(name))}
        return shop(schemas, a=takes(PET), b=takes(component(name)), c=takes(component("Any")))

    assert where(version("Any"), version("Small")) == [
        ("breaking", "POST /b", "", ()),
        ("breaking", "Pet", "/age", ("POST /a",)),
    ]


def test_an_edit_that_does_harm_only_in_its_user_stands_there():
    def version(required):
        either = {"oneOf": [PET, record("b", b=STRING, closed=True)]}
        schemas = {"Pet": record(*required, a=STRING), "Either": either}
        return shop(schemas, a=takes(component("Either")), b=takes(component("Either")))

    assert where(version("a"), version(""))[0] == ("breaking", "Either", "", ("POST /a", "POST /b"))


def test_a_default_is_one_matter_in_both_directions():
    old, new = (shop({"Pet": SMALL | {"default": n}}, a=gives(PET), b=takes(PET)) for n in (1, 2))
    assert where(old, new) == [("review", "Pet", "", ("POST /a", "POST /b"))]


def test_shared_parameters_responses_and_schemes():
    def version(asked, given, header):
        components = {
            "parameters": {"limit": parameter(asked, "limit", required=asked is SMALL)},
            "responses": {"Fault": response(given)},
            "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": header}},
        }
        fault = component("Fault", "responses")
        common = asks(component("limit", "parameters")) | {"security": [{"key": []}]}
        return shop(
            None, components, a=common | answers(_400=fault), b=common | answers(_500=fault)
        )

    found = findings(version(INTEGER, SMALL, "A"), version(SMALL, INTEGER, "B"), None)
    assert [(f.subject, f.rule, f.part) for f in found] == [
        ("components/parameters/limit", "required-part-added", "query limit"),
        ("components/parameters/limit", "input-bound-tightened", "query limit"),
        ("components/responses/Fault", "output-bound-loosened", "application/json"),
        ("components/securitySchemes/key", "security-tightened", "security"),
    ]
    assert {(f.subject_kind, f.affects) for f in found} == {("component", ("POST /a", "POST /b"))}


def test_a_schema_in_another_file(tmp_path):
    for version, age in (("old", INTEGER), ("new", SMALL)):
        body = takes({"$ref": "pet.json"})
        write(tmp_path / version, {"api.json": shop(a=body, b=body), "pet.json": record(age=age)})
    [finding] = stipula.diff(tmp_path / "old/api.json", tmp_path / "new/api.json").findings
    assert (finding.affects, finding.file.endswith("new/pet.json")) == (
        ("POST /a", "POST /b"),
        True,
    )


def test_a_schema_that_no_operation_uses():
    old, new = (shop({"Event": schema}, a={}) for schema in (INTEGER, SMALL))
    assert where(old, new) == where(old, shop(a={})) == [("review", "Event", "", ())]
    assert where(old, shop({"Renamed": INTEGER}, a={})) == []
    assert where(old, new, inputs=("Event",)) == [("breaking", "Event", "", ())]
    assert where(old, shop(a={}), outputs=("*",)) == [("breaking", "Event", "", ())]
    assert stipula.diff(old, new, direction="input").verdict == "breaking"
    assert stipula.diff(old | {"paths": {}}, new | {"paths": {}}).verdict == "breaking"


@pytest.mark.parametrize(
    ("flag", "use", "verdict"),
    [
        ("readOnly", takes, "compatible"),
        ("writeOnly", takes, "breaking"),
        ("writeOnly", gives, "compatible"),
        ("readOnly", gives, "breaking"),
    ],
)
def test_a_required_property_binds_only_where_it_is_sent(flag, use, verdict):
    versions = [
        shop({"Pet": one}, a=use(PET)) for one in (record(), record("a", a=STRING | {flag: True}))
    ]
    assert stipula.diff(*(versions if use is takes else versions[::-1])).verdict == verdict


def family(use, base=INTEGER, **children):
    parent = record("kind", kind=STRING, age=base) | {"discriminator": {"propertyName": "kind"}}
    schemas = {name: {"allOf": [PET, record(size=size)]} for name, size in children.items()}
    return shop({"Pet": parent, **schemas}, a=use(array(PET)))


def test_a_parent_stands_for_its_children():
    old = family(takes, Cat=INTEGER, Dog=INTEGER)
    [finding] = findings(old, family(takes, Cat=INTEGER, Dog=SMALL), None)
    assert (finding.subject, finding.location, finding.affects) == ("Dog", "/size", ("POST /a",))
    assert '"kind":"Dog"' in finding.witness["http"]
    assert where(old, family(takes, SMALL, Cat=INTEGER, Dog=INTEGER)) == [
        ("breaking", "Pet", "/age", ("POST /a",))
    ]
    assert where(old, family(takes, Cat=INTEGER)) == [("breaking", "Pet", "", ("POST /a",))]
    assert stipula.diff(family(takes, Cat=INTEGER), old).verdict == "compatible"
    assert (
        stipula.diff(family(gives, Cat=SMALL), family(gives, Cat=SMALL, Dog=SMALL)).verdict
        == "breaking"
    )


@pytest.mark.parametrize(
    "tag", [STRING, {"enum": ["cat", "kitten"]}, {"const": "cat"}, {"minLength": 1}]
)
def test_a_tag_that_a_mapping_loses(tag):
    def version(name):
        mapping = {"propertyName": "kind", "mapping": {name: PET["$ref"]}}
        return shop(
            {"Pet": record("kind", kind=tag)}, a=takes({"oneOf": [PET], "discriminator": mapping})
        )

    assert stipula.diff(version("cat"), version("kitten")).verdict in ("breaking", "review")


def test_a_defect_that_both_versions_share_hides_no_other_edit():
    def version(age, other):
        schemas = {"Pet": record(name=BAD, age=age), "Tag": BAD}
        return shop(schemas, a=takes(PET), b=takes(component("Tag")) | asks(parameter(other)), c={})

    assert where(version(SMALL, SMALL), version(SMALL | {"description": "Years."}, SMALL)) == []
    assert where(version(SMALL, INTEGER), version(INTEGER, SMALL)) == [
        ("breaking", "POST /b", "", ()),
        ("compatible", "Pet", "/age", ("POST /a",)),
    ]


@pytest.mark.parametrize(
    "broken",
    [
        asks(component("gone", "parameters")),
        {"requestBody": component("gone", "requestBodies")},
        answers(_204=component("gone", "responses")),
        {"security": [7]},
        {"parameters": 7},
    ],
)
def test_a_part_that_cannot_be_read(broken):
    sound, spoilt = shop(a=asks(parameter(STRING)), b={}), shop(a=broken, b={})
    assert where(sound, spoilt) == where(spoilt, sound) == [("undecided", "POST /a", "", ())]
    assert where(spoilt, spoilt) == []


def test_a_path_item_that_cannot_be_read():
    sound, spoilt = api(), api(paths={"/pets": component("gone", "pathItems")})
    assert stipula.diff(sound, spoilt).verdict == stipula.diff(spoilt, sound).verdict == "undecided"
    assert where(spoilt, spoilt) == []


@pytest.mark.parametrize("union", ["oneOf", "anyOf"])
@pytest.mark.parametrize(
    "edit",
    [{"Dog": record(bark=SMALL)}, {"Dog": record("bark", bark=INTEGER)}, {"Pet": ["Cat", "Fox"]}],
    ids=["narrowed", "required", "replaced"],
)
def test_variants_that_overlap_hide_no_edit(union, edit):
    def version(schemas):
        return shop(schemas | {"Pet": {union: list(map(component, schemas["Pet"]))}}, a=takes(PET))

    dog = record(bark=INTEGER)
    schemas = {"Cat": record(age=INTEGER), "Dog": dog, "Fox": dog, "Pet": ["Cat", "Dog"]}
    found = findings(version(schemas), version(schemas | edit), None)
    assert (found[0].rule, found[0].subject) in {
        ("variant-changed", name) for name in ("Dog", "Pet")
    }


@pytest.mark.parametrize("closed", [False, True])
def test_a_property_that_becomes_read_only_is_one_matter_for_review(closed):
    old, new = (record(id=STRING | {"readOnly": flag}, closed=closed) for flag in (False, True))
    [as_bundle] = findings({"$defs": {"Pet": old}}, {"$defs": {"Pet": new}}, None)
    [finding] = findings(
        *(shop({"Pet": one}, a=takes(PET), b=gives(PET)) for one in (old, new)), None
    )
    assert (finding.id, finding.verdict) == (as_bundle.id, "review")
    assert finding.affects == ("POST /a", "POST /b")
    assert where(shop(a=takes(old)), shop(a=takes(new))) == [("review", "POST /a", "/id", ())]


@pytest.mark.parametrize("use", [takes, gives])
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_defective_subtype_is_undecided_only_if_it_changed(use, is_listed):
    def version(size, cat=SMALL):
        document = family(use, Cat=cat, Dog=size)
        mapping = {"dog": component("Dog")["$ref"]} if is_listed else {}
        document["components"]["schemas"]["Pet"]["discriminator"]["mapping"] = mapping
        return document

    for old, new in [(SMALL, BAD), (BAD, SMALL)]:
        assert where(version(old), version(new)) == [("undecided", "Dog", "", ())]
    [(verdict, subject, *_)] = where(version(BAD), version(BAD | {"maxLength": 1}))
    assert (verdict, subject) == ("breaking" if use is takes else "compatible", "Dog")
    assert where(version(BAD), version(BAD, STRING))[0][:2] == ("breaking", "Cat")


def test_a_defect_among_schemas_alone_spoils_no_other():
    old, new = (api(paths={}, schemas={"A": component("Gone"), "B": b}) for b in (INTEGER, SMALL))
    assert where(old, new) == [("breaking", "B", "", ())]

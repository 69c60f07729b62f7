"""Which types and names a schema gets."""

import inspect
import json
import typing
from dataclasses import replace

import pytest
from pydantic import MISSING

from stipula.codegen.generation import contract_files
from stipula.codegen.naming import attribute_names, type_name
from stipula.contract.kinds import SubjectKind
from stipula.contract.model import Side, Subject
from stipula.schema.linker import link
from stipula.sources.loading import load
from tests.codegen.packages import faults, obj, ref
from tests.sources.test_inheritance import STYLES, api

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def single(item):
    return {"type": "array", "prefixItems": [item], "minItems": 1, "items": False}


def tool(name, **definitions):
    schema = obj(**{key.lower(): ref(key) for key in definitions})
    return {"name": name, "inputSchema": {**schema, "$defs": definitions}}


def fields_by_name(package):
    exported = {name: getattr(package, name) for name in package.__all__}
    return {name: list(x.model_fields) for name, x in exported.items() if isinstance(x, type)}


@pytest.mark.parametrize(
    ("schema", "annotation"),
    [
        ({"type": ["string", "null"], "format": "date-time"}, "str | None"),
        ({"type": ["integer", "number"]}, "float"),
        ({"enum": ["a", 1.0, True, None]}, 'Literal["a", 1, True] | None'),
        ({"allOf": [{"enum": ["a", "b"]}, {"enum": ["b", "c"]}]}, 'Literal["b"]'),
        ({"anyOf": [{"const": "a"}, {"const": "b"}]}, 'Literal["a", "b"]'),
        ({"type": "array", "items": obj(a=TEXT)}, "list[Model_ValueItem]"),
        ({"type": "array", "prefixItems": [TEXT, WHOLE], "items": False}, "list[str | int]"),
        (
            {"type": "array", "prefixItems": [TEXT, WHOLE], "minItems": 2, "maxItems": 2},
            "tuple[str, int]",
        ),
        ({"type": "object", "properties": {}, "unevaluatedProperties": WHOLE}, "dict[str, int]"),
        ({"anyOf": [obj(a=TEXT), {"type": "null"}]}, "Model_Value | None"),
        (
            {"oneOf": [obj(kind={"const": "big-cat"}), obj(kind={"const": "dog"})]},
            "Model_Value_BigCat | Model_Value_Dog",
        ),
        ({**obj(a=TEXT), "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, "Model_Value"),
        ({"allOf": [ref("Thing")], "description": "x"}, "Thing"),
        (single(single(TEXT)), "tuple[tuple[str]]"),
        ({"minimum": 1}, "Any"),
    ],
)
def test_annotations(schema, annotation):
    source = {**obj(["value"], value=schema), "$defs": {"Thing": obj(a=TEXT)}}
    assert f"    value: {annotation}\n" in contract_files(load(source))["__init__.py"]


@pytest.mark.parametrize(
    ("schema", "annotation", "value"),
    [
        ({"type": "array", "items": {"$ref": "#"}}, "list[Model]", [[], [[]]]),
        (single({"anyOf": [TEXT, {"$ref": "#"}]}), "tuple[str | Model]", [["a"]]),
        (
            {"type": "object", "additionalProperties": {"$ref": "#"}},
            "dict[str, Model]",
            {"a": {}},
        ),
    ],
)
def test_a_container_of_itself_keeps_its_type(build, schema, annotation, value):
    package = build(schema)
    assert f'Union["{annotation}", Never]' in inspect.getsource(package)
    built = package.adapter().validate_python(value)
    assert package.adapter().dump_python(built, mode="json") == value


def test_all_of_is_one_class_and_extra_values_are_typed(build):
    base = obj(["id"], id=TEXT, limits=obj(most=WHOLE))
    item = {"allOf": [ref("Base")], **obj(name=TEXT), "additionalProperties": {"type": "object"}}
    named = {**obj(name=TEXT), "additionalProperties": ref("Base")}
    package = build(
        {
            "$defs": {
                "A": {"allOf": [ref("Base"), obj(b=TEXT)]},
                "Base": base,
                "Named": named,
                "Item": item,
            }
        }
    )
    assert set(package.A.model_fields) == {"id", "limits", "b"}
    assert isinstance(package.A(id="", limits={}).limits, package.Base_Limits)
    assert package.Named(other={"id": "x"}).other == package.Base(id="x")


def test_a_definition_that_narrows_a_class_has_its_own_gate(build):
    definitions = {"A": obj(a=TEXT), "Same": ref("A"), "Full": {**ref("A"), "required": ["a"]}}
    package = build({"$defs": definitions})
    assert package.Same is package.A
    assert faults(package.Full) == [(("a",), "missing")]


def test_descriptions_become_docstrings(build):
    package = build({**obj(a={**TEXT, "description": "The first."}), "description": "A pair."})
    assert package.Model.__doc__ == "A pair."
    assert '    a: str | MISSING = MISSING\n    """The first."""' in inspect.getsource(package)
    assert typing.get_type_hints(package.Model)["a"] == str | MISSING


@pytest.mark.parametrize(
    ("subject", "name"),
    [
        ("get_user", "GetUser"),
        ("HTTPError", "HTTPError"),
        ("ORDER_ITEM", "OrderItem"),
        ("Common.ByteSize", "CommonByteSize"),
        ("Runner.Mcp.RunnerMcpError", "RunnerMcpError"),
        ("sub/order-line.schema#Part", "SubOrderLine_Part"),
        ("2fa", "Model2fa"),
        ("größe", "Größe"),
        ("", "Model"),
    ],
)
def test_type_names(subject, name):
    assert type_name(subject) == name


def test_attribute_names():
    expected = {
        "userId": "user_id_2",
        "user_id": "user_id",
        "HTTPStatus": "http_status",
        "imageURLs": "image_urls",
        "class": "class_",
        "model_dump": "model_dump_",
        "model_name": "model_name",
        "_meta": "meta",
        "$ref": "ref",
        "2xx": "field_2xx",
        "": "field",
        "größe": "größe",
    }
    assert attribute_names(expected) == expected


def test_symbols_tell_properties_apart_where_their_words_do_not():
    expected = {"DateSent<": "date_sent_lt", "DateSent>=": "date_sent_gte", "DateSent": "date_sent"}
    expected |= {"+1": "plus_1", "-1": "minus_1", "@id": "at_id", "id": "id", "ids[]": "ids"}
    assert attribute_names(expected) == expected


@pytest.mark.parametrize("style", ["open children with a tag", "closed children with a tag"])
def test_a_discriminator_selects_the_class_of_the_child_itself(build, style):
    package = build(api(**STYLES[style]))
    for tolerant in (False, True):
        reader = package.adapter("PUT /shapes", "200 application/json", tolerant=tolerant)
        assert type(reader.validate_json('{"kind": "Slab"}')) is package.Slab
        assert type(reader.validate_python({"kind": "Disc"})) is package.Disc
    assert type(reader.validate_python({"kind": "Slab", "radius": 1})) is package.Slab
    assert faults(reader.validate_python, {"kind": "Slab", "width": "1"}) == [(("width",), "type")]


def test_a_new_definition_renames_nothing(build):
    old = {"Order": obj(item=obj(a=TEXT)), "Shop.Error": obj(b=TEXT), "UserId": obj(c=TEXT)}
    added = {"Error": obj(x=TEXT), "OrderItem": obj(y=TEXT), "user_id": obj(z=TEXT)}
    added["Derived"] = {"allOf": [ref("Order"), obj(w=TEXT)]}
    before, after = (fields_by_name(build({"$defs": x})) for x in (old, added | old))
    assert before.items() < after.items()


def test_tools_share_equal_definitions_and_a_new_tool_renames_nothing(build):
    options = obj(deep=obj(a=TEXT))
    tools = [tool("read", Options=options), tool("write", Options=options, Flags=obj(f=TEXT))]
    package = build(tools)
    assert package.Read_Options is package.Write_Options
    assert package.Read_Options_Deep is package.Write_Options_Deep
    assert isinstance(package.WriteInput(options={}).options, package.Read_Options)
    short = __import__(f"{package.__name__}.definitions", fromlist=["Options"])
    assert short.Options is package.Read_Options
    grown = build([tool("append", Options=obj(other=TEXT)), tool("copy", Options=options), *tools])
    assert fields_by_name(package).items() < fields_by_name(grown).items()
    assert package.tool_list() == tools


def test_definitions_are_equal_only_if_all_that_they_use_is(build):
    outer = obj(inner=ref("Inner"))
    package = build([tool("a", Outer=outer, Inner=TEXT), tool("b", Outer=outer, Inner=WHOLE)])
    assert package.A_Outer(inner="x").inner == "x"
    assert faults(package.B_Outer, inner="x") == [(("inner",), "type")]


def test_the_sides_of_a_tool_may_use_one_name_for_two_things(build):
    both = tool("get", Item=obj(a=TEXT)) | {
        "outputSchema": tool("", Item=obj(b=TEXT))["inputSchema"]
    }
    package = build({"tools": [both, {"name": "ping", "inputSchema": {"type": "object"}}]})
    assert type(package.adapter("get", "output").validate_python({"item": {}}).item).__name__ == (
        "GetOutput_Item"
    )
    assert package.PingInput(any=1).model_dump() == {"any": 1}
    with pytest.raises(KeyError, match="must be 'input' or 'output'"):
        package.adapter("get")


def test_a_folder_has_one_class_for_each_shared_type(build, tmp_path):
    site = "https://example.test/schemas"
    money = {"$id": f"{site}/common/money.json", **obj(["cents"], cents=WHOLE)}
    (tmp_path / "common").mkdir()
    (tmp_path / "common" / "money.json").write_text(json.dumps(money))
    for number in range(39):
        price = {"$ref": money["$id"] if number % 2 else "common/money.json"}
        schema = obj(price=price, next={"$ref": f"item-{(number + 1) % 39}.json"})
        (tmp_path / f"item-{number}.json").write_text(json.dumps(schema))
    package = build(tmp_path)
    assert set(fields_by_name(package)) == {"CommonMoney", *(f"Item{n}" for n in range(39))}
    item = package.adapter("item-38").validate_python({"next": {"price": {"cents": 1}}})
    assert (type(item.next), type(item.next.price)) == (package.Item0, package.CommonMoney)


def test_subjects_of_any_kind_with_any_sides_stand_beside_definitions(build):
    bundle = load({"$defs": {"Pet": obj(["name"], name=TEXT)}})
    shared = bundle.subjects["Pet"].schemas["value"]
    sides = [
        Side("input", None, shared.at(obj(["pet"], pet=ref("Pet"))), bundle.place, "message"),
        Side("output", None, link(obj(pet=ref("Pet")) | {"$defs": {"Pet": WHOLE}}), bundle.place),
    ]
    kind = SubjectKind("channel", "channel")
    channel = Subject("adopt", kind, bundle.place, sides={side.name: side for side in sides})
    package = build(replace(bundle, subjects={**bundle.subjects, "adopt": channel}))
    message = package.adapter("adopt", "message").validate_python({"pet": {"name": "Rex"}})
    assert message == package.AdoptMessage(pet=package.Pet(name="Rex"))
    assert faults(package.AdoptOutput, pet={"name": "Rex"}) == [(("pet",), "type")]

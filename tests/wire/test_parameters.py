import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stipula.wire.parameters import read_parameter, write_parameter
from stipula.wire.reading.values import ABSENT, WireError
from tests.openapi_documents import NUMBER, TEXT, content, operation_of, record

VALUES = ("blue", ["blue", "black"], {"R": 100, "G": 200})
SCHEMAS = (TEXT, {"type": "array", "items": TEXT}, record(R=NUMBER, G=NUMBER))
# The table of style examples in the specification.
STYLES = [
    ("path", "matrix", False, ";color=blue", ";color=blue,black", ";color=R,100,G,200"),
    ("path", "matrix", True, ";color=blue", ";color=blue;color=black", ";R=100;G=200"),
    ("path", "label", False, ".blue", ".blue,black", ".R,100,G,200"),
    ("path", "label", True, ".blue", ".blue.black", ".R=100.G=200"),
    ("path", "simple", False, "blue", "blue,black", "R,100,G,200"),
    ("header", "simple", True, "blue", "blue,black", "R=100,G=200"),
    ("query", "form", False, "color=blue", "color=blue,black", "color=R,100,G,200"),
    ("query", "form", True, "color=blue", "color=blue&color=black", "R=100&G=200"),
    ("query", "spaceDelimited", False, None, "color=blue%20black", "color=R%20100%20G%20200"),
    ("query", "pipeDelimited", False, None, "color=blue%7Cblack", "color=R%7C100%7CG%7C200"),
    ("query", "deepObject", True, None, None, "color%5BR%5D=100&color%5BG%5D=200"),
    ("cookie", "cookie", True, "color=blue", "color=blue; color=black", "R=100; G=200"),
]


def parameter(schema, location="query", **fields):
    written = {"name": "color", "in": location, "schema": schema, **fields}
    path = "/{color}" if location == "path" else "/a"
    (found,) = operation_of({"parameters": [written]}, path).parameters.values()
    return found


@pytest.mark.parametrize("row", STYLES, ids=lambda row: f"{row[1]}-{row[2]}")
def test_each_style_is_written_and_read_as_specified(row):
    location, style, explode, *texts = row
    for value, schema, text in zip(VALUES, SCHEMAS, texts, strict=True):
        if text:
            color = parameter(schema, location, style=style, explode=explode)
            assert write_parameter(color, value) == text
            assert read_parameter(color, text) == value


AWKWARD = st.text('a ,;=&%+/?#[]é"\n', min_size=1, max_size=5)
LOSSLESS = [
    parameter(schema, location, style=style, explode=explode)
    for schema in ({"type": "array", "items": TEXT}, record(R=TEXT, G=TEXT))
    for location, style in (("query", "form"), ("path", "simple"), ("path", "matrix"))
    for explode in (False, True)
]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(AWKWARD, AWKWARD)
def test_delimiters_in_a_value_survive(first, second):
    for color in LOSSLESS:
        value = [first, second] if "items" in color.side.written else {"R": first, "G": second}
        assert read_parameter(color, write_parameter(color, value)) == value


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        (NUMBER, "color=5", 5),
        (TEXT, "color=5", "5"),
        ({}, "color=5", "5"),
        (NUMBER, "color=five", "five"),
        ({"type": "number"}, "color=1e999", "1e999"),
        ({"type": "boolean"}, "color=true", True),
        ({"enum": [1, "all"]}, "color=1", 1),
        ({"anyOf": [NUMBER | {"minimum": 9}, TEXT]}, "color=5", "5"),
        ({"type": ["integer", "null"]}, "color=", None),
        ({"type": ["string", "null"]}, "color=", ""),
        (NUMBER, "color=1&color=2", [1, 2]),
        ({"type": "array", "items": NUMBER}, "color=1", [1]),
        (TEXT, "color=a+b", "a b"),
        (TEXT, "shade=a", ABSENT),
        ({"type": "object", "additionalProperties": NUMBER}, "x=1&y=2", {"x": 1, "y": 2}),
    ],
)
def test_the_schema_gives_a_text_its_type(schema, text, value):
    found = read_parameter(parameter(schema), text)
    assert (found, type(found)) == (value, type(value))


def test_commas_that_a_client_escaped_still_part_items():
    color = parameter({"type": "array", "items": NUMBER}, explode=False)
    assert read_parameter(color, "color=1%2C2") == [1, 2]


def test_brackets_nest():
    schema = record(size=record(min=NUMBER), tags={"type": "array", "items": NUMBER})
    color, value = parameter(schema, style="deepObject"), {"size": {"min": 1}, "tags": [2, 3]}
    assert read_parameter(color, write_parameter(color, value)) == value
    assert read_parameter(color, "color[tags][]=2&color[tags][]=3") == {"tags": [2, 3]}
    with pytest.raises(WireError, match="plain value"):
        read_parameter(color, "color[size]=1&color[size][min]=2")


def test_a_parameter_with_content_is_json():
    color = parameter(None, **content(record(R=NUMBER)))
    assert write_parameter(color, {"R": 1}) == "color=%7B%22R%22%3A1%7D"
    assert read_parameter(color, "color=%7B%22R%22%3A1%7D") == {"R": 1}
    with pytest.raises(WireError, match="not JSON"):
        read_parameter(color, "color=%7B")


def test_a_whole_query_string():
    form = content(record(n=NUMBER), "application/x-www-form-urlencoded")
    whole = parameter(None, "querystring", **form)
    assert (write_parameter(whole, {"n": 1}), read_parameter(whole, "n=1")) == ("n=1", {"n": 1})


def test_a_value_stays_a_value():
    assert write_parameter(parameter(TEXT, "header"), "a\r\nB: c") == "a%0D%0AB: c"
    assert write_parameter(parameter(TEXT, "path"), "..") == "%2E%2E"
    assert write_parameter(parameter(TEXT, allowReserved=True), "a/b&c#") == "color=a/b%26c%23"

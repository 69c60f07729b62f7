import json
import pickle
from itertools import pairwise
from string import Formatter
from typing import get_args, get_type_hints

import pytest

import stipula
from stipula.compare.causes.moves import Move
from stipula.compare.causes.remedies import remedy_rows
from stipula.compare.entry import compare
from stipula.compare.policy import Policy
from stipula.compare.rules import RULES
from stipula.render.formats import render

TEXT, COUNT = {"type": "string"}, {"type": "integer"}


def record(required=(), closed=False, **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return schema | {"additionalProperties": False} if closed else schema


def full(**properties):
    return record(properties, True, **properties)


def tool(name, input=None, output=None, **fields):
    sides = {"inputSchema": input or record()} | ({"outputSchema": output} if output else {})
    return {"name": name, **sides, **fields}


def causes(old, new, **options):
    """Those that are not compatible, once it is seen that each finding has just one cause."""
    report = stipula.diff(old, new, **options)
    traced = [finding.id for cause in report.causes for finding in cause.findings]
    assert sorted(traced) == sorted(finding.id for finding in report.findings)
    assert len({cause.id for cause in report.causes}) == len(report.causes)
    for cause in report.causes:
        assert bool(cause.remedy) == bool(cause.migration) == (cause.verdict == "breaking")
    return [cause for cause in report.causes if cause.verdict != "compatible"]


def messages(old, new, **options):
    return [cause.message for cause in causes(old, new, **options)]


def limited(maximum):
    return COUNT | {"maximum": maximum}


def test_an_edit_that_is_copied_inline_is_one_cause():
    old, new = ([tool(n, record(limit=limited(most))) for n in "abcd"] for most in (100, 50))
    [cause] = causes(old, new)
    assert cause.message.startswith("4 tools: The maximum of limit changed from 100 to 50")
    assert cause.remedy == (
        "To avoid the break, keep the old limit on limit, and clamp or warn past the new one. "
        "To let all such edits pass, lower their rule under the contract's rules in stipula.toml."
    )
    assert cause.excerpts == (
        {"subject": "a", "location": "/limit", "old": limited(100), "new": limited(50)},
    )


def test_an_edit_to_a_definition_is_one_cause_under_any_name():
    def tools(most):
        shared = {"$defs": {"Size": limited(most)}}
        return [tool(n, record(**{n: {"$ref": "#/$defs/Size"}}) | shared) for n in "ab"]

    [cause] = causes(tools(100), tools(50))
    assert [finding.location for finding in cause.findings] == ["/a", "/b"]
    assert cause.excerpts[0]["new"] == limited(50)


def test_a_shared_edit_stays_whole_where_one_tool_has_edits_of_its_own():
    old = [tool(name, record(**{f"{name}_own": COUNT})) for name in "abcd"]
    new = [tool(name, record(["token"], token=TEXT, **{f"{name}_own": COUNT})) for name in "abc"]
    new.append(tool("d", record(["token", "zone"], token=TEXT, zone=TEXT, d_own=COUNT)))
    assert messages(old, new) == [
        "4 tools: Callers must now send token.",
        "d: Callers must now send zone.",
    ]


@pytest.mark.parametrize(
    "edited",
    [
        [tool("a", record(x=limited(5), y=limited(7), z=TEXT)), tool("b", record(v=TEXT))],
        [tool("a", record(x=limited(5), y=limited(9))), tool("b", record(v=TEXT))],
        [tool("a", record(x=limited(9), y=limited(9))), tool("b", record())],
        [tool("a", record(x=limited(5), y=limited(9), z=TEXT))],
        [],
    ],
    ids=["two limits", "a limit and a removal", "two tools", "a limit and a tool", "both tools"],
)
def test_unrelated_edits_are_apart(edited):
    old = [tool("a", record(x=limited(9), y=limited(9), z=TEXT)), tool("b", record(v=TEXT))]
    assert len(causes([*old, tool("kept")], [*edited, tool("kept")])) == 2


def test_what_is_undecided_or_to_review_does_not_hide_in_a_break():
    def schema(most, default, longest):
        echo = TEXT | {"pattern": "^(.)\\1$"} | longest
        return record(size=limited(most) | {"default": default}, echo=echo)

    found = causes(schema(9, 1, {}), schema(5, 2, {"maxLength": 2}), direction="input")
    assert [cause.verdict for cause in found] == ["breaking", "undecided", "review"]


@pytest.mark.parametrize("direction", ["input", "output", "both"])
@pytest.mark.parametrize("build", [full, record], ids=["required", "optional"])
def test_a_renamed_property(direction, build):
    old, new = build(q=TEXT, page=COUNT), build(query=TEXT, page=COUNT)
    [cause] = causes(old, new, direction=direction)
    assert cause.message == "q was renamed to query."
    assert len(cause.findings) >= 2
    assert cause.verdict != "breaking" or cause.migration.endswith("use query in place of q.")


def test_a_rename_in_many_tools_is_one_cause():
    old, new = (
        [tool(n, full(**{key: TEXT, f"{n}_own": COUNT})) for n in "abcde"]
        for key in ("plan_id", "plan_token")
    )
    assert messages(old, new) == ["5 tools: In the input, plan_id was renamed to plan_token."]


def test_a_change_of_spelling_renames_each():
    old, new = full(user_id=TEXT, max_size=COUNT), full(userId=TEXT, maxSize=COUNT)
    [message] = messages(old, new)
    assert "user_id was renamed to userId" in message
    assert "max_size was renamed to maxSize" in message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (full(name=TEXT), full(age=COUNT)),
        (full(a=TEXT, b=TEXT), full(c=TEXT, d=TEXT)),
        (full(a=TEXT), full(c=TEXT, d=TEXT)),
        (full(a=TEXT | {"description": "A city."}), full(b=TEXT | {"description": "A date."})),
        (record(a=TEXT), record(["b"], b=TEXT)),
    ],
    ids=["another type", "two for two", "one for two", "other words", "now required"],
)
def test_no_rename_is_claimed_where_it_is_not_plain(old, new):
    [message] = messages(old, new, direction="input")
    assert "removed" in message
    assert "renamed" not in message


def test_an_envelope_that_came_or_went():
    flat = full(id=TEXT, total=COUNT, note=TEXT)
    wrapped = full(data=flat)
    assert messages([tool("a", output=flat)], [tool("a", output=wrapped)]) == [
        "a: In the result, id, total and note moved into data."
    ]
    assert messages(wrapped, flat) == ["data gave way to its own id, total and note."]


def test_names_alone_make_no_envelope():
    lists = {"added": {"type": "array"}, "removed": {"type": "array"}}
    [message] = messages(full(**lists), full(totals=full(added=COUNT, removed=COUNT)))
    assert "moved" not in message.replace("removed", "")


def union(tag, *values):
    branches = [full(**{tag: {"const": v}, f"field{n}": TEXT}) for n, v in enumerate(values)]
    return full(payment={"oneOf": branches})


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (union("type", "card", "iban"), "kind was renamed to type"),
        (union("kind", "CARD", "IBAN"), '"CARD"'),
    ],
    ids=["another tag", "other values"],
)
def test_a_retagged_union_is_one_cause(new, words):
    [message] = messages(union("kind", "card", "iban"), new)
    assert words in message


def test_a_renamed_tool():
    old, new = ([tool(name, full(query=TEXT)), tool("kept")] for name in ("find", "search"))
    [cause] = causes(old, new)
    assert cause.message == "The tool find was renamed to search."
    assert cause.migration == "Otherwise clients must use search in place of find."


def test_tools_that_take_nothing_are_not_taken_for_each_other():
    assert messages([tool("ping")], [tool("reset")]) == ["The tool ping was removed."]


def test_a_family_of_tools_goes_together_and_a_stranger_does_not():
    kept = [tool("get_order"), tool("list_orders"), tool("delete_order")]
    users = [tool("get_user"), tool("list_users"), tool("delete_user")]
    assert messages([*kept, *users, tool("ping")], kept) == [
        "3 tools were removed (delete_user, get_user and list_users).",
        "The tool ping was removed.",
    ]


def test_a_removed_definition_takes_its_parts_and_its_uses_along():
    def use(name):
        return {"$ref": f"#/$defs/{name}"}

    old = {"Order": record(gift=use("Present")), "Present": record(box=use("Box")), "Box": TEXT}
    assert messages({"$defs": old}, {"$defs": {"Order": record()}}) == [
        "2 definitions were removed (Box and Present), and so were their uses in Order."
    ]


def test_causes_are_ranked_by_harm_and_reach():
    def tools(most, **more):
        wide = [tool(name, record(size=limited(most))) for name in "abc"]
        return [tool("grows", output=full(id=TEXT, **more)), *wide]

    found = messages([*tools(9), tool("gone")], tools(5, extra=TEXT))
    assert [message.split()[:3] for message in found] == [
        ["3", "tools:", "The"],
        ["The", "tool", "gone"],
        ["grows:", "Results", "now"],
    ]


def test_an_id_stands_for_just_the_findings_that_its_reader_saw():
    def ids(edited, **more):
        old = [tool(name, record(size=limited(9))) for name in "abcd"]
        new = [tool(n, record(size=limited(5 if n in edited else 9), **more)) for n in "dcba"]
        return [cause.id for cause in causes(old, new)]

    assert ids("abc") == ids("abc", harmless=TEXT) != ids("abcd")


def test_a_report_can_be_pickled():
    report = stipula.diff(limited(9), limited(5))
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_every_rule_has_a_cause_and_as_a_break_a_remedy(rule):
    versions = stipula.load(rule.before), stipula.load(rule.after)
    report = compare(*versions, Policy(**rule.options, rules={rule.id: "breaking"}))
    cause = next(one for one in report.causes if rule.id in {f.rule for f in one.findings})
    assert cause.remedy.startswith("To avoid the break, ")
    assert rule.verdict != "breaking" or rule.id in remedy_rows()


def test_remedies_have_no_other_blanks_than_those_that_are_filled():
    for name, row in remedy_rows().items():
        blanks = {field for text in row.values() for _, field, _, _ in Formatter().parse(text)}
        assert blanks - {None} <= (
            {"old", "new"} if name in get_args(get_type_hints(Move)["kind"]) else {"names"}
        )


def test_a_large_release_reads_as_a_few_decisions(shared_data):
    captures = (shared_data / f"servers/flameox/{v}.json" for v in ("0.1.13", "0.1.15"))
    report = stipula.diff(*captures).to_dict()
    traced = [identifier for cause in report["causes"] for identifier in cause["findings"]]
    assert sorted(traced) == sorted(finding["id"] for finding in report["findings"])
    breaks = [cause for cause in report["causes"] if cause["verdict"] == "breaking"]
    assert len(breaks) <= 65
    worst = " ".join(cause["message"] for cause in breaks[:10])
    for words in ("87 tools: Results no longer hold schema_version", "renamed to plan_token"):
        assert words in worst
    assert render(report, "text").count("\n") <= 400


def test_the_revisions_of_mcp(shared_data):
    revisions = [json.loads(p.read_bytes()) for p in sorted(shared_data.glob("bundles/mcp-*"))]
    third, fourth = (messages(old, new) for old, new in pairwise(revisions[2:]))
    assert third[0] == "26 definitions: id and jsonrpc are now required."
    assert fourth[0].startswith("16 definitions were removed (CancelTaskRequest")


def api(paths, **fields):
    items = {
        path: {"get": {"responses": {"200": {"description": ""}}, **operation}}
        for path, operation in paths.items()
    }
    return {"openapi": "3.1.0", "info": {"title": "", "version": "1"}, "paths": items, **fields}


def query(*names):
    return {"parameters": [{"name": name, "in": "query", "schema": TEXT} for name in names]}


def test_renamed_parameters():
    old, new = (api({f"/{n}": query(name) for n in "abc"}) for name in ("per_page", "page_size"))
    assert messages(old, new) == ["3 operations, query: per_page was renamed to page_size."]
    assert messages(api({"/a": query("A", "B", "C")}), api({"/a": query("a", "b", "c")})) == [
        "GET /a, query: A, B and C were renamed to a, b and c."
    ]


def test_operations_that_moved_or_went_with_their_path():
    moved = {"operationId": "listPets"}
    old = {"/v1/pets": moved, "/v1/ai/a": {}, "/v1/ai/{id}/b": {}, "/v1/x": {}, "/v1/kept": {}}
    assert messages(api(old), api({"/v1/animals": moved, "/v1/kept": {}})) == [
        "2 operations were removed (GET /v1/ai/a and GET /v1/ai/{id}/b).",
        "The operation GET /v1/pets was renamed to GET /v1/animals.",
        "The operation GET /v1/x was removed.",
    ]


def test_security_that_all_operations_inherit_is_one_cause():
    paths = {f"/{name}": {} for name in "abcd"}
    schemes = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    [cause] = causes(api(paths), api(paths, security=[{"token": []}], components=schemes))
    assert "old credentials" in cause.remedy


def test_a_new_version_in_every_path_is_one_cause():
    def paths(version):
        named = {f"/{version}/{name}": {"operationId": name} for name in "ab"}
        return api(named | {f"/{version}/nameless": {}})

    assert messages(paths("v1"), paths("v2")) == [
        "The operation GET /v1/a was renamed to GET /v2/a, and 2 more likewise."
    ]


def test_one_of_many_properties_of_a_type_is_not_renamed_to_a_stranger():
    def limits(name):
        rates = {key: {"$ref": "#/$defs/Rate"} for key in ("core", name)}
        return record(**rates) | {"$defs": {"Rate": record(left=COUNT)}}

    [message] = messages(limits("upload"), limits("copilot"))
    assert message == "upload was removed; copilot was added."


def test_a_value_that_joins_several_lists_is_one_cause():
    def states(*more):
        lists = {"Order": ["open", "paid", *more], "Refund": ["asked", *more]}
        return {"$defs": {name: {"enum": values} for name, values in lists.items()}}

    assert len(causes(states(), states("disputed"))) == 1


def test_tools_in_a_new_spelling_are_one_cause_and_tools_that_only_take_the_same_are_not():
    read = tool("read_file", full(path=TEXT), description="Reads.")
    delete = tool("delete_file", full(path=TEXT), description="Deletes.")
    old, new = [tool("getEnv"), tool("getSum"), read], [tool("get-env"), tool("get-sum"), delete]
    assert messages(old, new) == [
        "The tool getEnv was renamed to get-env, and 1 more likewise.",
        "The tool read_file was removed.",
    ]

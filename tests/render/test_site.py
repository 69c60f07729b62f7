import json
import posixpath
import re

import pytest

import stipula
from stipula.render.history import History, HistoryEntry
from stipula.render.site.pages import site_files
from tests.render.projects import make_project, write_tools
from tests.render.reports import Page, report_for_pages


def site_of(*versions):
    """The site of one contract, whose releases are 1, 2 and so on."""
    entries = [
        HistoryEntry(
            str(n + 1),
            "2026-01-05",
            None,
            report_for_pages(versions[n - 1], new) if n else None,
        )
        for n, new in enumerate(versions)
    ]
    return site_files([(stipula.load(versions[-1]), History("api", None, entries[::-1]))])


def tool(name, **schema):
    return {"name": name, "inputSchema": {"type": "object", **schema}}


def assert_links_lead_somewhere(files):
    pages = {path: Page(text) for path, text in files.items() if path.endswith(".html")}
    for path, page in pages.items():
        for address in set(page.addresses) - {"data:,"}:
            file, _, anchor = address.partition("#")
            target = posixpath.normpath(posixpath.join(path, "..", file)) if file else path
            assert target in files, f"{path} links to {address}"
            assert not anchor or anchor in pages[target].ids


def releases_on(page):
    headings = re.findall(r'<h3>(\S+)\s*<span class="badge [\w ]+">([^<]*)', page)
    return [" ".join(heading) for heading in headings]


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "bundles/mcp-2026-07-28.json",
        "servers/server-everything/2026.8.31.json",
        "openapi/qyl-0.6.0.json",
    ],
)
def test_every_link_of_a_real_contract_stays_in_the_site(shared_data, source):
    assert_links_lead_somewhere(site_of(shared_data / source))


def test_each_of_several_renamed_tools_names_its_own_past():
    def name_tools(verb):
        nouns = ("cat", "dog", "eel")
        return [tool(f"{verb}_{noun}", properties={noun: {"type": "string"}}) for noun in nouns]

    files = site_of(name_tools("get"), name_tools("read"))
    for noun in ("cat", "dog", "eel"):
        page = files[f"api/read_{noun}.html"]
        assert re.findall("Renamed from <code>(.*?)<", page) == [f"get_{noun}"]
        assert releases_on(page) == ["2 Breaking", "1 Added"]


def test_one_edit_to_two_variants_is_told_once_and_of_one_subject():
    def make_tool(**properties):
        variants = [
            {"properties": {"kind": {"const": kind}, **properties}, "required": list(properties)}
            for kind in "ab"
        ]
        result = {"properties": {**properties, "detail": {"anyOf": variants}}}
        return [tool("get") | {"outputSchema": result}]

    page = site_of(make_tool(size={"type": "integer"}), make_tool())["api/get.html"]
    assert page.count("do without size") == 1
    assert "subjects" not in page


def test_operations_are_labelled_by_a_few_words():
    long = "This is sent when " + "something happens and " * 9
    paths = {
        "/a": {"get": {"description": "Fetch *one* thing", "responses": {}}},
        "/b": {"get": {"summary": long, "responses": {}}},
    }
    files = site_of({"openapi": "3.1.0", "paths": paths})
    assert re.findall('"label":"(.*?)"', files["contents.js"]) == ["Fetch one thing", "/b"]
    assert f"<p>{long.strip()}" in files["api/GET-b.html"]


def test_a_shared_response_brings_its_deep_fields_to_each_page(tmp_path):
    levels = {
        f"L{n}": {"properties": {"next": {"$ref": f"levels.json#/L{n + 1}"}}} for n in range(20)
    }
    (tmp_path / "levels.json").write_text(json.dumps(levels | {"L20": {"required": ["last"]}}))
    content = {"application/json": {"schema": {"$ref": "levels.json#/L0"}}}
    operation = {"get": {"responses": {"200": {"$ref": "#/components/responses/Deep"}}}}
    document = {
        "openapi": "3.1.0",
        "paths": {"/a": operation, "/b": operation},
        "components": {"responses": {"Deep": {"description": "Deep.", "content": content}}},
    }
    (tmp_path / "api.json").write_text(json.dumps(document))
    files = site_of(tmp_path / "api.json")
    assert_links_lead_somewhere(files)
    for page in ("GET-a", "GET-b"):
        assert '<code class="name">last</code>' in files[f"api/{page}.html"]


def test_a_reference_into_a_component_is_shown_in_place():
    pet = {"$ref": "#/components/schemas/Pet"}
    owner = {"$ref": "#/components/schemas/Shop/properties/owner"}
    schemas = {
        "Pet": {"properties": {"owner": owner}},
        "Dog": {"allOf": [pet]},
        "Shop": {"properties": {"owner": {"properties": {"pet": {"$ref": f"{pet['$ref']}/x-a"}}}}},
    }
    schemas["Pet"]["x-a"] = {"allOf": [pet]}
    found = {"description": "", "content": {"application/json": {"schema": pet}}}
    paths = {"/pet": {"get": {"responses": {"200": found}}}}
    files = site_of({"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}})
    assert_links_lead_somewhere(files)
    for page in ("GET-pet", "Pet", "Dog"):
        assert '<code class="name">pet</code>' in files[f"api/{page}.html"]


def test_a_definition_that_finds_no_room_follows_on_the_same_page():
    def level(n):
        below = {"$ref": f"#/$defs/Level {n + 1}"}
        return {"properties": {f"left_{n}": below, f"right_{n}": below}}

    levels = {f"Level {n}": level(n) for n in range(60)} | {"Level 60": {"required": ["last"]}}
    files = site_of([tool("deep", **level(-1), **{"$defs": levels})])
    assert_links_lead_somewhere(files)
    page = files["api/deep.html"]
    assert all(f">left_{n}<" in page for n in range(60))
    assert ">last<" in page
    assert page.count("<li>") < 200 * len(levels)


def test_any_name_gets_a_safe_page_of_its_own():
    names = ["get", "GET", "index", "CON", "../up", "a/b", "a b", "_x", "搜索", "查询", "n" * 400]
    files = site_of([tool(name) for name in names])
    pages = {path.lower() for path in files if path.startswith("api/")}
    assert len(pages) == len(names) + 1
    assert all(re.fullmatch(r"api/[a-z0-9][\w-]{0,99}\.html", page, re.ASCII) for page in pages)
    assert "api/con.html" not in pages
    assert_links_lead_somewhere(files)


def test_a_tool_has_its_own_changelog_with_its_own_verdicts():
    files = site_of(
        [tool("search"), tool("fetch")],
        [tool("search", required=["token"]), tool("fetch", title="Fetch"), tool("late")],
    )
    assert releases_on(files["api/search.html"]) == ["2 Breaking", "1 Added"]
    assert releases_on(files["api/fetch.html"]) == ["2 Compatible", "1 Added"]
    assert releases_on(files["api/late.html"]) == ["2 Added"]
    assert releases_on(files["api/index.html"]) == ["2 Breaking", "1 First release"]
    assert "The old version accepts this" in files["api/search.html"]


def test_a_definition_shows_its_users_and_they_show_its_breaks():
    def bundle(length):
        order = {"type": "object", "properties": {"id": {"$ref": "#/$defs/Id"}}}
        return {"$defs": {"Order": order, "Id": {"type": "string", "maxLength": length}}}

    files = site_of(bundle(9), bundle(3))
    assert "Order.html" in Page(files["api/Id.html"]).addresses
    assert releases_on(files["api/Order.html"])[0] == "2 Breaking"


def test_a_prompts_arguments_are_fields():
    prompt = {
        "name": "hi",
        "arguments": [{"name": "who", "description": "*A* name.", "required": True}],
    }
    page = site_of({"tools": [], "prompts": [prompt]})["api/prompt-hi.html"]
    assert "who string requiredA name." in Page(page).text


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        True,
        {"type": "array", "items": {"$ref": "#"}},
        {"tools": [], "prompts": [{"name": "hi"}], "resources": [{"uri": "file:///a"}]},
        [{**tool("odd"), "description": 3, "title": [], "annotations": {"readOnlyHint": {}}}],
    ],
    ids=["boolean", "recursive", "no tools", "odd metadata"],
)
def test_every_kind_of_source_makes_a_site(source):
    files = site_of(source)
    assert len(files) == 7 + len(stipula.load(source).subjects)
    assert_links_lead_somewhere(files)


def test_a_defective_schema_is_refused_and_a_servers_defective_tool_is_marked():
    with pytest.raises(stipula.StipulaError, match="nowhere"):
        site_of({"items": {"$ref": "#/nowhere"}})
    files = site_of([tool("bad", properties={"a": {"$ref": "#/nowhere"}})])
    [page] = (text for path, text in files.items() if path.endswith("bad.html"))
    assert "This is defective" in page
    assert "nowhere" in page


def test_the_command_documents_a_source_and_keeps_foreign_files(stipula_cli, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "mine.html").write_text("Mine")
    for name in ("old", "new"):
        (tmp_path / "my tools.json").write_text(json.dumps([tool(name)]))
        result = stipula_cli("docs", "my tools.json", "-o", "site")
        assert result.returncode == 0, result.stderr
    pages = {path.name for path in (tmp_path / "site").rglob("*.html")}
    assert pages == {"index.html", "mine.html", "new.html"}


def test_the_command_needs_a_project_or_a_source(stipula_cli):
    result = stipula_cli("docs", "-o", "site")
    assert (result.returncode, "stipula init" in result.stderr) == (2, True)


def test_the_command_documents_a_project_with_its_history(stipula_cli, tmp_path):
    write_tools(make_project(tmp_path, stipula_cli), required=["token"])
    assert stipula_cli("docs", "-o", "site").returncode == 0
    page = (tmp_path / "site" / "tools" / "search.html").read_text(encoding="utf-8")
    assert releases_on(page) == ["Unreleased Breaking", "1.0.0 Added"]

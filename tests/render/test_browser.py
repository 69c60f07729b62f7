"""The site and the HTML report in a real browser, opened from disk."""

import json
import re

import pytest
from playwright.sync_api import expect

import stipula
from stipula.documents.outputs import sync_folders
from stipula.render.formats import render
from stipula.render.history import History, HistoryEntry
from stipula.render.site.pages import site_files
from tests.page_checks import check_page
from tests.render.reports import report_for_pages, report_full_of

pytestmark = pytest.mark.slow

HTML = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>bold</b>'
TEXT = {"type": "string"}
LONG = "long_" * 30


def tool(name, description="", required=(), **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": description, "inputSchema": schema}


def reference(name):
    return {"$ref": f"#/$defs/{name}"}


def place_order(description, required):
    order = {
        "type": "object",
        "properties": {
            "sku": {"type": "string", "description": HTML},
            "code": {**reference("Code"), "maxLength": 10, "title": "Voucher"},
            "notes": {"type": "array", "items": {"type": "string", "description": "One remark."}},
            "parcel": reference("Parcel"),
            "parent": reference("Order"),
        },
        "anyOf": [{"required": ["sku"]}, {"required": ["code"]}],
        "if": {"required": ["code"]},
        "then": {"required": ["notes"]},
        "unevaluatedProperties": {"not": {}},
    }
    parcel = {
        "properties": {f"side_{n}": TEXT for n in range(50)} | {"read_1": TEXT, "grams": TEXT}
    }
    written = tool("place_order", description, required, order=reference("Order"))
    written["inputSchema"]["properties"][LONG] = {"default": "x" * 300}
    definitions = {"Order": order, "Parcel": parcel, "Code": {**TEXT, "maxLength": 100}}
    written["inputSchema"]["$defs"] = definitions
    return written | {"annotations": {"destructiveHint": True}, "outputSchema": parcel}


def result_of(name, **properties):
    return tool(name) | {"outputSchema": {"properties": properties, "required": list(properties)}}


# The longer names come first, so that a search must rank the exact one above them.
SHELVES = [tool(f"read_{n}", f"Reads shelf {n}.") for n in reversed(range(20))]
OLD_TOOLS = [
    place_order("Orders.", []),
    tool("find_stock", "Finds stock.", item=TEXT),
    result_of("plan", plan_id=TEXT, server_name=TEXT),
    result_of("capture", plan_id=TEXT, size={"type": "integer", "maximum": 9}),
    tool("run", "", ["plan_id"], plan_id=TEXT),
    *SHELVES,
]
NEW_TOOLS = [
    place_order(HTML, ["order"]),
    tool("stock_find", "Finds stock.", item=TEXT),
    result_of("plan", plan_token=TEXT),
    result_of("capture", plan_id=TEXT, plan_token=TEXT, size={"type": "integer", "maximum": 20}),
    tool("run", "", ["plan_token"], plan_token=TEXT),
    *SHELVES,
    tool(f"</script>{HTML}"),
]

PET = {
    "type": "object",
    "properties": {"name": TEXT, "owner": {"$ref": "#/components/schemas/Owner"}},
}
PET_CONTENT = {"schema": {"$ref": "#/components/schemas/Pet"}}
CATS = {"tabby": {"summary": "A cat", "value": {"name": "Tom"}}, "bare": {"value": {}}}
PETS = {
    "openapi": "3.1.0",
    "info": {
        "title": "Pet shop",
        "version": "3.2",
        "description": "Sells *pets*.",
        "license": {"name": "MIT", "url": "javascript:window.ran=1"},
    },
    "servers": [{"url": "https://pets.test/v1", "description": "The live shop."}],
    "tags": [{"name": "Sales", "description": "Takes **money**."}, {"name": "Animals"}],
    "security": [{"oauth": ["write"]}],
    "paths": {
        "/pets": {
            "post": {
                "summary": "Add a pet",
                "operationId": "addPet",
                "tags": ["Animals"],
                "description": (
                    "Read the [guide](https://pets.test/guide), [not](javascript:ran=1) this.\n\n"
                    "- ![A plan](https://pets.test/plan.png)\n\n"
                    f"| {LONG} | b |\n|---|---|\n| {LONG} | 2 |\n\n```\n{LONG}\n```\n\n{HTML}"
                ),
                "requestBody": {"content": {"application/json": PET_CONTENT | {"examples": CATS}}},
                "responses": {
                    "201": {"description": "Added.", "content": {"application/json": PET_CONTENT}},
                    "409": {
                        "description": "Twin.",
                        "content": {"text/plain": {"example": "Taken"}},
                    },
                },
            }
        },
        "/bills": {"get": {"summary": "List bills", "tags": ["Sales"], "responses": {}}},
    },
    "components": {
        "schemas": {"Pet": PET, "Owner": {"properties": {"phone": TEXT}}},
        "securitySchemes": {
            "oauth": {
                "type": "oauth2",
                "flows": {
                    "authorizationCode": {
                        "authorizationUrl": "https://pets.test/sign-in",
                        "tokenUrl": "https://pets.test/token",
                        "scopes": {"write": "Changes pets.", "read": "Reads pets."},
                    }
                },
            }
        },
    },
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    report = report_for_pages(OLD_TOOLS, NEW_TOOLS)
    entries = [
        HistoryEntry("2.0.0", "2026-02-01", None, report),
        HistoryEntry("1.0.0", "2026-01-05", None, None),
    ]
    shop = (stipula.load(NEW_TOOLS), History("shop", HTML, entries))
    pets = (stipula.load(PETS), History("pets", None, ()))
    folder = tmp_path_factory.mktemp("my site")
    reports = {
        "report.html": render(report, "html"),
        "odd.html": render(report_full_of(HTML), "html"),
    }
    sync_folders({folder: site_files([shop, pets]) | reports, folder / "next": site_files([pets])})
    return folder


@pytest.fixture(scope="module")
def context(browser):
    with browser.new_context(offline=True) as context:
        yield context


@pytest.fixture
def page(context):
    """A page that must raise no error and ask for nothing but files."""
    faults = []
    with context.new_page() as page:
        page.on("pageerror", faults.append)
        page.on(
            "request", lambda request: request.url.startswith("file:") or faults.append(request)
        )
        yield page
    assert not faults


def visit(page, site, path):
    page.goto((site / path).as_uri())
    return page.locator("main")


def row(page, name):
    return page.locator(".fields > li").filter(has=page.locator(f'> .name:text-is("{name}")')).first


def test_every_kind_of_page_is_accessible_fits_a_phone_and_keeps_html_as_text(page, site):
    with_html = ["index.html", "shop/index.html", "shop/place_order.html", "pets/POST-pets.html"]
    for path in [*with_html, "odd.html", "report.html", "pets/Pet.html"]:
        main = visit(page, site, path)
        page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
        check_page(page)
        if path in with_html:
            expect(main).to_contain_text(HTML)
        assert page.locator("img, b, body script, [href^=javascript]").count() == 0
        assert page.evaluate("window.ran") is None


def test_search_results_and_the_dark_theme_are_accessible(page, site):
    page.emulate_media(color_scheme="dark")
    for path in ("pets/POST-pets.html", "shop/capture.html"):
        visit(page, site, path)
        page.get_by_role("searchbox").fill("phone")
        expect(page.locator("#results a")).to_have_count(3)
        check_page(page)


def test_a_tools_changelog_tells_only_its_own_changes(page, site):
    changelog = visit(page, site, "shop/capture.html").locator("#changelog")
    expect(changelog.locator("h3").first).to_contain_text("2.0.0 Breaking")
    expect(changelog).to_contain_text("plan_token")
    expect(changelog).not_to_contain_text(re.compile("server_name|renamed|subjects", re.IGNORECASE))
    card = changelog.locator(".cause.breaking")
    expect(card.locator("del")).to_contain_text('"maximum": 9')
    expect(card.locator("ins")).to_contain_text('"maximum": 20')
    changelog = visit(page, site, "shop/run.html").locator("#changelog")
    expect(changelog.locator(".cause")).to_contain_text(["plan_id was renamed to plan_token."])


@pytest.mark.parametrize("path", ["report.html", "shop/index.html"])
def test_a_report_for_one_subject_keeps_nothing_of_the_others(page, site, path):
    main = visit(page, site, path)
    page.get_by_label("Subject").select_option("capture")
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    text = main.inner_text().replace(page.get_by_label("Subject").inner_text(), "")
    assert "Findings: 1 breaking, 1 compatible." in text
    assert re.findall("server_name|place_order|find_stock|renamed|subjects", text) == []
    check_page(page)


def test_a_renamed_tool_says_so_and_keeps_its_past(page, site):
    changelog = visit(page, site, "shop/stock_find.html").locator("#changelog")
    expect(changelog).to_contain_text("Renamed from find_stock")
    expect(changelog.locator("h3")).to_contain_text(["2.0.0 Breaking", "1.0.0 Added"])


def test_a_tools_fields_are_whole_and_in_place(page, site):
    main = visit(page, site, "shop/place_order.html")
    expect(page.get_by_text("Destructive", exact=True)).to_be_visible()
    expect(row(page, "sku")).to_be_visible()
    expect(row(page, "code")).to_contain_text("Voucher")
    expect(row(page, "code").locator(".facts")).to_have_text("type string maxLength 10")
    expect(row(page, "notes")).to_contain_text("One remark.")
    expect(row(page, "parent")).to_contain_text("Its fields repeat those above.")
    expect(row(page, "order")).to_contain_text("at least one of these is required sku code")
    expect(row(page, "order")).to_contain_text("no other fields")
    expect(main.locator("li:has(> em:text-is('then'))")).to_contain_text("notes any required")

    expect(row(page, "grams")).to_be_hidden()
    page.get_by_role("button", name="Show all nested fields").click()
    expect(row(page, "grams")).to_be_visible()
    expect(page.locator("#python")).to_contain_text("await tools.place_order(order=")
    expect(page.locator("#output .sample")).to_contain_text('"grams":')


def test_an_operations_page_is_enough_to_make_the_call(page, site):
    main = visit(page, site, "pets/POST-pets.html")
    expect(page.locator("h1")).to_have_text("Add a pet")
    expect(page.locator(".address")).to_have_text("POST https://pets.test/v1/pets The live shop.")
    expect(page.locator("#description a")).to_have_text(["guide", "A plan"])
    expect(page.locator("#description table")).to_be_visible()
    for text in ("Sign-in URL https://pets.test/sign-in", "write Changes pets."):
        expect(page.locator("#request")).to_contain_text(text)
    expect(main).not_to_contain_text("Reads pets.")
    expect(row(page, "phone")).to_be_visible()
    expect(page.locator("#curl")).to_contain_text("curl -X POST 'https://pets.test/v1/pets'")
    expect(page.locator("#python")).to_contain_text('api.add_pet(body={"name": "Tom"})')
    expect(page.locator(".sample > summary")).to_have_text(
        [
            "Example tabby: A cat application/json",
            "Example bare application/json",
            "Example, made up from the schema application/json",
            "Example text/plain",
        ]
    )


def test_the_front_page_introduces_the_api_and_follows_its_tags(page, site):
    main = visit(page, site, "next/index.html")
    expect(main.locator("h2")).to_have_text("Pet shop")
    for text in ("Sells pets.", "3.2", "The live shop.", "read Reads pets.", "Takes money."):
        expect(main).to_contain_text(text)
    contents = page.get_by_role("navigation", name="Contents")
    expect(contents.locator("summary")).to_have_text(["Sales", "Animals", "Definitions"])
    contents.get_by_role("link", name="Add a pet").click()
    expect(contents.locator("[aria-current]")).to_have_text("POST Add a pet")


def test_search_puts_an_exact_name_first_and_leads_to_a_nested_field(page, site):
    visit(page, site, "index.html")
    results = page.locator("#results a")
    page.keyboard.press("/")
    page.keyboard.type("read_1")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("read_1")
    expect(page.get_by_role("status")).to_have_text("12 of 30 match")
    expect(results.nth(1)).to_contain_text("place_order")

    for words, count in [("SHELF 19", 1), ("no such", 0), ("addpet", 1), ("owner phone", 3)]:
        page.get_by_role("searchbox").fill(words)
        expect(results).to_have_count(count)
    page.get_by_role("searchbox").fill("sku")
    expect(results.locator(".found")).to_have_text(["order.sku"])

    page.goto((site / "shop/place_order.html").as_uri() + "#field=order/parcel/grams")
    expect(page.locator("#input .sought > .name")).to_have_text("grams")
    expect(page.locator(".sought")).to_be_in_viewport()
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator(".sought > .name")).to_have_text("sku")


def test_a_search_stays_in_its_own_site(page, site):
    visit(page, site, "index.html")
    page.get_by_role("searchbox").fill("shelf")
    visit(page, site, "next/index.html")
    expect(page.get_by_role("searchbox")).to_have_value("")
    visit(page, site, "shop/run.html")
    expect(page.get_by_role("searchbox")).to_have_value("shelf")


def test_the_first_tab_skips_to_the_content(page, site):
    visit(page, site, "shop/run.html")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("main .trail a")).to_be_focused()


def test_the_theme_follows_the_system_until_it_is_switched(page, site):
    body, light, dark = page.locator("body"), "rgb(255, 255, 255)", "rgb(18, 21, 27)"
    visit(page, site, "index.html")
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(body).to_have_css("background-color", light)
    page.evaluate("localStorage.clear()")


def test_a_large_report_opens_with_what_rejects_calls(page, stipula_cli, tmp_path):
    def release(version, most):
        results = [
            result_of(f"get_{n}", **{f"n{n}": {"maximum": 99 - most + n}}) for n in range(14)
        ]
        tools = [*results, tool("put", size={"type": "integer", "maximum": most})]
        return json.dumps({"serverInfo": {"name": "s", "version": version}, "tools": tools})

    (tmp_path / "old.json").write_text(release("1.4", 9))
    (tmp_path / "new.json").write_text(release("2.0", 5))
    report = stipula_cli("diff", "old.json", "new.json", "--format", "html").stdout
    (tmp_path / "report.html").write_text(report, encoding="utf-8")
    visit(page, tmp_path, "report.html")
    expect(page.locator("#versions")).to_have_text(
        "From old.json (version 1.4) to new.json (version 2.0)"
    )
    expect(page.locator(".overview-title")).to_have_text(
        ["Rejects calls that worked (1)", "Breaks results (14)"]
    )
    targets = page.locator(".overview a").evaluate_all("links => links.map(link => link.hash)")
    causes = page.locator("section .cause").evaluate_all("cards => cards.map(x => `#${x.id}`)")
    assert targets == causes
    page.locator(".overview a").first.click()
    expect(page.locator(".cause:target ins")).to_have_text('"maximum": 5')
    check_page(page)


@pytest.mark.parametrize("path", ["report.html", "shop/index.html"])
def test_causes_are_filtered_by_verdict_and_subject_without_a_script(browser, tmp_path, path):
    def limited(name, most, **properties):
        return tool(name, size={"type": "integer", "maximum": most}, **properties)

    old = [limited("a", 9), limited("b", 9), limited("c", 9, gone={})]
    new = [limited("a", 5), limited("b", 5, page={"type": "integer"}), limited("c", 9)]
    report = report_for_pages(old, new)
    history = History("shop", None, [HistoryEntry("2.0.0", None, None, report)])
    files = site_files([(stipula.load(new), history)]) | {"report.html": render(report, "html")}
    sync_folders({tmp_path: files})
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        visit(page, tmp_path, path)
        page.get_by_text("Compatible (1)").click()
        cards = page.locator(".cause:visible")
        expect(cards).to_have_count(3)

        before, after = (cards.first.locator(tag) for tag in ("del", "ins"))
        expect(before).to_have_text('"maximum": 9')
        expect(after).to_have_text('"maximum": 5')
        assert before.bounding_box()["y"] == pytest.approx(after.bounding_box()["y"], abs=3)
        expect(cards.first.locator(".witness")).to_have_text('{"size": 6}')

        page.get_by_label("Subject").select_option("b")
        expect(cards).to_contain_text(["maximum of size", "Callers may now send page"])
        expect(cards).to_have_count(2)
        page.get_by_label("Breaking").uncheck()
        expect(cards).to_have_count(1)
        page.get_by_label("Subject").select_option("c")
        expect(cards).to_have_count(0)

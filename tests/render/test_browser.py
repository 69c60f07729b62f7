"""The site and the HTML report in a real browser, opened from disk."""

import pytest
from playwright.sync_api import expect

import stipula
from stipula.documents.outputs import sync_folders
from stipula.render.formats import render
from stipula.render.history import History, HistoryEntry
from stipula.render.site.pages import site_files
from tests.render.reports import report_full_of

HTML = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>bold</b>'
ORDER = {"type": "object", "properties": {"sku": {"type": "string", "description": HTML}}}
PLACE_ORDER = {
    "name": "place_order",
    "description": HTML,
    "annotations": {"destructiveHint": True},
    "inputSchema": {
        "type": "object",
        "properties": {"order": {"$ref": "#/$defs/Order"}, "long_" * 30: {"default": "x" * 300}},
        "$defs": {"Order": ORDER},
    },
}
OTHERS = [
    {"name": name, "description": f"Reads shelf {n}.", "inputSchema": {"type": "object"}}
    for n, name in enumerate([*(f"read_{n}" for n in range(109)), f"</script>{HTML}"])
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    stricter = {**PLACE_ORDER, "inputSchema": {**PLACE_ORDER["inputSchema"], "required": ["order"]}}
    old, new = [{**PLACE_ORDER, "description": "Orders."}, *OTHERS], [stricter, *OTHERS]
    entries = [
        HistoryEntry("2.0.0", "2026-02-01", None, stipula.diff(old, new).to_dict()),
        HistoryEntry("1.0.0", "2026-01-05", None, None),
    ]
    folder = tmp_path_factory.mktemp("my site")
    sync_folders({folder: site_files([(stipula.load(new), History("shop", HTML, entries))])})
    return folder


@pytest.fixture
def page(browser):
    """A page that must raise no error and ask for nothing but files."""
    faults = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("requestfailed", faults.append)
        page.on(
            "request", lambda request: request.url.startswith("file:") or faults.append(request)
        )
        yield page
    assert not faults


def assert_html_stayed_text(page):
    expect(page.locator("main")).to_contain_text(HTML)
    assert page.locator("img, b, body script").count() == 0
    assert page.evaluate("window.ran") is None


def test_html_in_descriptions_and_names_stays_text(page, site):
    for path in ("index.html", "shop/index.html", "shop/place_order.html"):
        page.goto((site / path).as_uri())
        assert_html_stayed_text(page)
    expect(page.locator("#description")).to_have_text(HTML)


def test_html_in_a_report_stays_text(page, tmp_path):
    (tmp_path / "report.html").write_text(render(report_full_of(HTML), "html"), encoding="utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    assert_html_stayed_text(page)


def test_the_filter_narrows_111_tools_and_survives_a_click(page, site):
    page.goto((site / "index.html").as_uri())
    tiles, links = page.locator(".tile:visible"), page.locator("#contents .subject:visible")
    expect(tiles).to_have_count(111)
    for words, count in [("READ_10", 10), ("shelf 108", 1), ("no such", 0), ("long_long", 1)]:
        page.keyboard.press("/")
        page.get_by_role("searchbox").fill(words)
        expect(tiles).to_have_count(count)
        expect(links).to_have_count(count)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("place_order")
    expect(page.get_by_role("status")).to_have_text("1 of 111 match")


def test_a_tools_page_leads_to_its_definitions_raw_schema_and_verdicts(page, site):
    page.goto((site / "shop" / "place_order.html").as_uri())
    expect(page.get_by_text("Destructive", exact=True)).to_be_visible()
    sku = page.get_by_role("rowheader", name="sku")
    expect(sku).to_be_hidden()
    page.get_by_role("link", name="Order", exact=True).click()
    expect(sku).to_be_in_viewport()
    page.get_by_text("JSON Schema").click()
    expect(page.locator("#input").get_by_text('"$ref": "#/$defs/Order"')).to_be_visible()
    expect(page.locator("#changelog h3").first).to_contain_text("2.0.0 Breaking")


def test_the_theme_follows_the_system_until_it_is_switched(page, site):
    body, light, dark = page.locator("body"), "rgb(255, 255, 255)", "rgb(18, 21, 27)"
    page.goto((site / "index.html").as_uri())
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(body).to_have_css("background-color", light)


@pytest.mark.parametrize("width", [375, 1280])
def test_no_page_scrolls_sideways(page, site, width):
    page.set_viewport_size({"width": width, "height": 700})
    for path in ("index.html", "shop/index.html", "shop/place_order.html"):
        page.goto((site / path).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def release_of_three_tools():
    def tool(name, most, **properties):
        properties["size"] = {"type": "integer", "maximum": most}
        return {"name": name, "inputSchema": {"type": "object", "properties": properties}}

    old = [tool("a", 9), tool("b", 9), tool("c", 9, gone={})]
    new = [tool("a", 5), tool("b", 5, page={"type": "integer"}), tool("c", 9)]
    return stipula.load(new), stipula.diff(old, new).to_dict()


@pytest.mark.parametrize("path", ["report.html", "shop/index.html"])
def test_causes_are_filtered_by_verdict_and_subject_without_a_script(browser, tmp_path, path):
    contract, report = release_of_three_tools()
    history = History("shop", None, [HistoryEntry("2.0.0", None, None, report)])
    files = site_files([(contract, history)]) | {"report.html": render(report, "html")}
    sync_folders({tmp_path: files})
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((tmp_path / path).as_uri())
        page.get_by_text("Compatible (1)").click()
        cards = page.locator(".cause:visible")
        expect(cards).to_have_count(3)

        old, new = (cards.first.locator(tag) for tag in ("del", "ins"))
        expect(old).to_have_text('"maximum": 9')
        expect(new).to_have_text('"maximum": 5')
        assert old.bounding_box()["y"] == pytest.approx(new.bounding_box()["y"], abs=3)
        expect(cards.first.locator(".witness")).to_have_text('{"size": 6}')

        page.get_by_label("Subject").select_option("b")
        expect(cards).to_contain_text(["maximum of size", "Callers may now send page"])
        expect(cards).to_have_count(2)
        page.get_by_label("Breaking").uncheck()
        expect(cards).to_have_count(1)
        page.get_by_label("Subject").select_option("c")
        expect(cards).to_have_count(0)

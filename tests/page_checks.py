"""Checks that every page must pass in a browser: it is accessible, and it fits a phone."""

from functools import cache
from pathlib import Path

from tests.published_servers import node_program

AXE_VERSION = "4.14.1"
PHONE = {"width": 360, "height": 740}

_RUN_AXE = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}"""
_OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@cache
def _axe_source():
    _, script = node_program("axe-core", AXE_VERSION, "axe.min.js")
    return Path(script).read_text(encoding="utf-8")


def serious_violations(page):
    """List what axe-core rates serious or critical on a Playwright page, as it is now."""
    if not page.evaluate("'axe' in window"):
        # Unlike a script tag, this is not subject to the page's content security policy.
        page.evaluate(f"() => {{ {_axe_source()} }}")
    return page.evaluate(_RUN_AXE)


def overflow_on_phone(page):
    """Give the number of pixels by which the page is wider than a phone."""
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    overflow = page.evaluate(_OVERFLOW)
    page.set_viewport_size(size)
    return overflow


def check_page(page):
    assert serious_violations(page) == [], page.url
    assert overflow_on_phone(page) == 0, page.url

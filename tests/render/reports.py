"""Reports built by hand, and readers of what the formats make of them."""

from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

import stipula

MARKUP = (
    '<img src=x onerror="alert(1)"></details></pre> [a](http://a.test) **b** `c` ``` | @team &lt;'
    "\n::error::d\r##[error]e \x1b[2J\x00\u202e\ud800\U000e0041 100%0A ]]>"
)


def finding(verdict="breaking", subject="search", **fields):
    return {
        "id": f"id-of-{subject}",
        "rule": "required-property-added",
        "verdict": verdict,
        "subject": subject,
        "direction": "input",
        "location": "/token",
        "message": "Callers must now send token.",
        "witness": {"value": {"query": "a"}} if verdict == "breaking" else None,
        "file": "contracts/tools.json",
        "line": 12,
        **fields,
    }


def change(*path, subject="search", side="input", **values):
    kind = (
        "changed" if {"old", "new"} <= values.keys() else "added" if "new" in values else "removed"
    )
    return {"subject": subject, "side": side, "kind": kind, "path": list(path), **values}


def problem(severity="error", **fields):
    return {
        "rule": "root-combinator",
        "severity": severity,
        "subject": "search",
        "message": "The input's root has anyOf.",
        "file": "contracts/tools.json",
        "line": 7,
        "clients": ["OpenAI"],
        "fix": "Move the union into a property.",
        **fields,
    }


def diff_report(findings=(), changes=()):
    verdicts = [each["verdict"] for each in findings]
    order = ("breaking", "undecided", "review")
    verdict = next((name for name in order if name in verdicts), "compatible")
    bump = (
        "major" if verdict in order[:2] else "minor" if findings else "patch" if changes else "none"
    )
    return {"verdict": verdict, "bump": bump, "changes": list(changes), "findings": list(findings)}


def check_report(findings=(), changes=(), problems=(), passed=False):
    findings, changes, problems = (
        [{**entry, "contract": "tools"} for entry in entries]
        for entries in (findings, changes, problems)
    )
    baselines = [
        {"contract": "tools", "kind": "release", "name": "1.2.0"},
        {"contract": "orders", "kind": "git", "name": "origin/main (3f9c1a7)"},
        {"contract": "events", "kind": "none", "name": None},
    ]
    rest = {"problems": problems, "baselines": baselines, "passed": passed}
    return diff_report(findings, changes) | rest


def report_full_of(text):
    """A check report with `text` wherever users' text can stand."""
    said = {"subject": text, "message": text, "file": text.replace("\ud800", "")}
    accepted = {"by": "accepted", "reason": text}
    report = check_report(
        [
            finding(**said, id="4", part=text, witness={"value": None, "http": text}),
            finding(**said, id="5", location="/other"),
            finding(**said, id="1", location=text, witness={"value": {text: text}}, affects=[text]),
            finding(**said, id="2", acknowledged=accepted),
            finding("compatible", **said, id="3"),
        ],
        [
            change("description", subject=text, side=None, old="Finds.", new=text),
            change("properties", text, subject=text, new={"enum": [text] * 20}),
            change(subject=text, side=None, old={"name": text}),
        ],
        [problem(**said, fix=text, clients=[text])],
    )
    excerpt = {"subject": text, "location": text, "old": {text: 1}, "new": [text]}
    advice = {"remedy": text, "migration": text, "excerpts": [excerpt] * 2}
    causes = [("1", ["1"]), ("6", ["4", "5", "3"]), ("7", ["2"])]
    shared = {"contract": "tools", "verdict": "breaking", "message": text, **advice}
    return report | {"causes": [{"id": id, "findings": own, **shared} for id, own in causes]}


class Page(HTMLParser):
    """The tags, the addresses and the text of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.ids, self.text = [], [], set(), ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("href", "src")]
        self.ids |= {value for name, value in attrs if name == "id"}

    def handle_data(self, data):
        self.text += data


def on_github(markdown):
    """Markdown as GitHub's own parser reads it, with raw HTML let through."""
    return Page(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))


def report_for_pages(old, new):
    compared = stipula.diff(old, new)
    report = compared.to_dict()
    return report | {"shares": compared.write_shares(report["findings"])}

import re

from click.testing import CliRunner

from stipula.cli import cli
from stipula.render.formats import render
from tests.render.projects import CONFIGURATION, write_tools
from tests.render.reports import MARKUP, Page, change, diff_report, finding, report_full_of


def test_the_page_needs_no_other_file_and_holds_users_text_as_text():
    page = Page(render(report_full_of(MARKUP), "html"))
    assert page.addresses == ["data:,"]
    assert not {"img", "script", "a"} & set(page.tags)
    assert '<img src=x onerror="alert(1)"></details></pre>' in page.text


def test_every_id_of_a_shared_finding_is_there():
    findings = [finding(subject=f"tool_{n}") for n in range(111)]
    text = Page(render(diff_report(findings), "html")).text
    assert text.count("111 subjects") == 1
    assert all(each["id"] in text for each in findings)


def test_the_changed_words_of_a_description_are_marked():
    edit = change("description", side=None, old="Finds all notes.", new="Finds new notes.")
    marked = 'Finds <del class="removed">all</del><ins class="added">new</ins> notes.'
    assert marked in render(diff_report(changes=[edit]), "html")


def test_the_same_break_in_two_contracts_is_a_share_of_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    twin = CONFIGURATION.replace("contracts.tools", "contracts.twin")
    (tmp_path / "stipula.toml").write_text(CONFIGURATION + twin)
    write_tools(tmp_path, properties={"size": {"type": "integer", "maximum": 9}})
    for name in ("tools", "twin"):
        assert CliRunner().invoke(cli, ["release", name, "1.0.0"]).exit_code == 0
    write_tools(tmp_path, properties={"size": {"type": "integer", "maximum": 5}})

    page = CliRunner().invoke(cli, ["check", "--format", "html"]).stdout
    shares = re.findall(r'<article class="card cause verdict.*?</article>', page, re.DOTALL)
    assert [re.findall(r"\w+/search", share) for share in shares] == [
        ["tools/search"],
        ["twin/search"],
    ]
    assert all("maximum&#34;: 5</ins>" in share for share in shares)
    assert "release 1.0.0" in page

import tomllib

import pytest

from tests.scratch import write


def tools(edited="", more=None):
    def tool(name):
        size = {"type": "integer", "maximum": 5 if name in edited else 9}
        properties = {"size": size} | (more or {}).get(name, {})
        return {"name": name, "inputSchema": {"type": "object", "properties": properties}}

    return {"tools": list(map(tool, "abcde"))}


@pytest.fixture
def project(tmp_path, run):
    config = "".join(f'[contracts.{n}]\nsource = "{n}.json"\n' for n in ("shop", "twin"))
    first = tools(more={"a": {"q": {"type": "string"}}})
    write(tmp_path, {"stipula.toml": config, "shop.json": first, "twin.json": first})
    run("release", "shop")
    run("release", "twin")
    return tmp_path


def acknowledged(report):
    return {finding["id"] for finding in report["findings"] if "acknowledged" in finding}


def test_a_cause_accepts_just_the_findings_that_it_has_now(project, run, check):
    write(project, {"shop.json": tools("abc")})
    limit, removal = check(status=1)["causes"]
    assert f"stipula accept {limit['id']} " in run("check", status=1)
    assert "(3 findings)" in run("accept", limit["id"], "--reason", "Load.")
    assert acknowledged(check(status=1)) == set(limit["findings"])
    run("accept", removal["id"], "--reason", "Unused.")
    check()

    write(project, {"shop.json": tools("abcd")})
    report = check(status=1)
    assert [one["subject"] for one in report["findings"] if "acknowledged" not in one] == ["d"]
    assert "no current finding" in run("accept", limit["id"], "--reason", "Load.", status=2)
    run("accept", report["causes"][0]["id"], "--reason", "More load.")
    stored = tomllib.loads((project / "contracts/shop/accepted.toml").read_text())
    assert (stored["format"], len(stored["accepted"])) == (1, 5)
    check()


def test_the_id_that_diff_prints_is_taken_and_a_twin_contract_has_its_own(project, run, check):
    write(project, {"shop.json": tools("abc")})
    diff = run("diff", "twin.json", "shop.json", status=1)
    alone = check(status=1)["causes"][0]["id"]
    assert f"cause id {alone}" in diff
    write(project, {"twin.json": tools("abc")})
    shop, twin = (one for one in check(status=1)["causes"] if len(one["findings"]) == 3)
    refusal = run("accept", alone, "--reason", "Load.", status=2)
    assert f"{shop['id']} in shop, {twin['id']} in twin" in refusal
    run("accept", twin["id"], "--reason", "Load.")
    assert acknowledged(check(status=1)) == set(twin["findings"])


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_passing_check_prints_a_few_lines(project, run, format):
    many = {name: {f"{name}{n}": {"default": n} for n in range(20)} for name in "bcde"}
    write(project, {"shop.json": tools("abc", many)})
    config = project / "stipula.toml"
    config.write_text(config.read_text().replace('"0.1.0"', '"0.2.0"', 1))
    lines = [line for line in run("check", "--format", format).splitlines() if line]
    assert len(lines) <= 7
    for words in ("Check passed", "0.1.0", "The maximum of size", "raised to 0.2.0", "--all"):
        assert words in "\n".join(lines)
    assert "b19" in run("check", "--format", format, "--all")


def test_breaks_that_do_not_fail_the_check_are_still_told(project, run):
    write(project, {"shop.json": tools("abc")})
    assert '{"size": 6}' in run("check", "--fail-on", "never")

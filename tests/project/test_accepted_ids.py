"""One break has one id, and an acceptance holds in one contract."""

import json

import pytest

from tests.compare.test_ids import RELEASED
from tests.project.orders import order
from tests.scratch import write


def release(root, run, old, new, *names, more=""):
    tables = (f'[contracts.{name}]\nsource = "{name}.json"\n{more}\n' for name in names)
    write(root, {"stipula.toml": "".join(tables), "old.json": old, "new.json": new})
    write(root, {f"{name}.json": old for name in names})
    for name in names:
        run("release", name, "1.0.0")
    write(root, {f"{name}.json": new for name in names})


def ids_of_diff(run):
    report = run("diff", "old.json", "new.json", "--format", "json", "--fail-on", "never")
    return [finding["id"] for finding in json.loads(report)["findings"]]


def acknowledged(report):
    return [finding["contract"] for finding in report["findings"] if "acknowledged" in finding]


@pytest.mark.parametrize(
    ("case", "more"),
    [
        ("bundle", 'inputs = ["*"]'),
        ("default of an output", 'outputs = ["*"]'),
        ("asserted format of a new property", 'formats = "assert"'),
        ("tool", ""),
    ],
)
def test_accept_takes_the_ids_of_diff_and_those_of_the_release(tmp_path, run, check, case, more):
    release(tmp_path, run, RELEASED[case]["old"], RELEASED[case]["new"], "orders", more=more)
    ids = [finding["id"] for finding in check("--fail-on", "never")["findings"]]
    assert ids
    assert set(ids) <= set(ids_of_diff(run))
    run("accept", *ids, "--reason", "Meant.")
    assert len(acknowledged(check())) == len(ids)

    stored = RELEASED[case]["findings"][0]["check"]
    text = f'format = 1\n[[accepted]]\nid = "{stored}"\nreason = "Meant."\n'
    write(tmp_path, {"contracts/orders/accepted.toml": text})
    report = check("--fail-on", "never")
    assert [f["id"] for f in report["findings"] if "acknowledged" in f] == ids[:1]


def test_the_same_break_in_two_contracts_is_accepted_in_each(tmp_path, run, check):
    release(tmp_path, run, order(), order(50), "orders", "quotes", more='inputs = ["*"]')
    first, second = (finding["id"] for finding in check(status=1)["findings"])
    refusal = run("accept", ids_of_diff(run)[0], "--reason", "Meant.", status=2)
    assert f"{first} in orders, {second} in quotes" in refusal
    run("accept", first, "--reason", "Meant.")
    assert acknowledged(check(status=1)) == ["orders"]


def test_an_acceptance_does_not_pass_another_contracts_later_break(tmp_path, run, check):
    release(tmp_path, run, order(), order(), "orders", "quotes", more='inputs = ["*"]')
    write(tmp_path, {"orders.json": order(50)})
    run("accept", check(status=1)["findings"][0]["id"], "--reason", "Meant.")
    write(tmp_path, {"quotes.json": order(50)})
    assert acknowledged(check(status=1)) == ["orders"]

import pytest

from scripts.write_rules_page import PAGE, page, report_of
from stipula.compare.rules import RULES


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_the_example_gives_its_rule_and_nothing_else(rule):
    assert [(f.rule, f.verdict) for f in report_of(rule).findings] == [(rule.id, rule.verdict)]


def test_the_manual_is_current():
    assert PAGE.read_text("utf-8") == page(), "run python -m scripts.write_rules_page"

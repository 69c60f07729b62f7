"""A package that Stipula 0.1.0 generated still works with today's pydantic and `Toolset`.

The archive holds that package exactly as it was written. Users keep such packages: never
regenerate it.
"""

import importlib

import anyio
import pytest

from stipula.adapters.serve import ToolServer, Toolset
from tests.codegen.packages import faults

# Its own requirements.txt asks for a newer jsonschema-rs than Stipula does.
pytestmark = pytest.mark.newest

CARD = {"kind": "card", "last4": "1234"}


@pytest.fixture
def released(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "tests" / "fixtures" / "package-0.1.0.zip")
    return importlib.import_module("released_models")


def test_its_models_check_build_and_dump(released):
    order = released.QuoteInput(order_id="o1", payment=CARD)
    assert isinstance(order.payment, released.Quote_Card)
    assert order.model_dump() == {"orderId": "o1", "parcels": 1, "payment": CARD}
    assert released.QuoteInput.model_validate_json(order.model_dump_json()) == order
    wrong = {**CARD, "last4": "12"}
    assert faults(setattr, order, "payment", wrong) == [(("payment", "last4"), "pattern")]


def test_a_toolset_serves_it(released):
    def quote(arguments, call):
        return {"totalCents": 400 * arguments.parcels}

    server = ToolServer("shop", Toolset(released, {"quote": quote}))
    order = {"orderId": "o1", "payment": CARD}
    paid, refused, broken = (
        anyio.run(server.call, "quote", order | change)
        for change in ({}, {"orderId": "o"}, {"parcels": 3})
    )
    assert (paid.is_error, paid.structured_content) == (False, {"totalCents": 400})
    assert refused.content[0].text.startswith("INVALID_ARGUMENTS")
    assert broken.content[0].text.startswith("INTERNAL_ERROR")

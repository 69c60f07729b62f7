"""A small project to edit."""

from tests.scratch import write


def order(maximum=100, **more):
    quantity = {"type": "integer", "maximum": maximum}
    return {"type": "object", "properties": {"quantity": quantity, **more}}


def configure(root, version="1.0.0", top="", more="", source="order.json"):
    table = f'source = "{source}"\nversion = "{version}"  # raise me\ninputs = ["*"]\n{more}'
    write(root, {"stipula.toml": f"{top}\n[contracts.orders]\n{table}\n"})

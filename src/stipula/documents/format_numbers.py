"""Every format that Stipula stores has a number, so that a newer one is never misread."""

from stipula.documents.document import Place
from stipula.errors import InputError, Location


def check_format(number: object, newest: int, where: Place | Location) -> None:
    """Refuse a format number that is no positive integer, or that lies past `newest`."""
    if type(number) is not int or number < 1:
        reason = f"needs a format number, a positive integer such as {newest}"
    elif number > newest:
        reason = f"has format {number}, and this Stipula reads up to {newest}: upgrade Stipula"
    else:
        return
    if isinstance(where, Place):
        raise where.error(reason)
    raise InputError(where, reason)

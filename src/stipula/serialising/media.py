"""Media types and status codes: which of those that an operation lists applies."""

from collections.abc import Collection
from typing import Literal

Syntax = Literal["json", "form", "multipart", "sequence", "text", "opaque"]


def media_type_of(text: str) -> str:
    """A `Content-Type` in one spelling: in lower case, without blanks, `charset` or `boundary`."""
    if ";" not in text:
        return text.strip().lower()
    name, *parameters = (part.strip().replace('"', "") for part in text.lower().split(";"))
    kept = (one for one in parameters if one and not one.startswith(("charset=", "boundary=")))
    return ";".join([name, *sorted(kept)])


def syntax_of(media_type: str) -> Syntax:
    """How one JSON value is written in this media type. In an opaque one, such as XML, none is."""
    name = media_type.partition(";")[0]
    if name.endswith(("/json", "+json")):
        return "json"
    if name == "application/x-www-form-urlencoded":
        return "form"
    if name.startswith("multipart/"):
        return "multipart"
    return "text" if name.startswith("text/") and not name.endswith("xml") else "opaque"


def best_media_type(listed: Collection[str], content_type: str) -> str | None:
    """The most specific of `listed` that covers a message: `text/plain`, `text/*`, then `*/*`."""
    exact = media_type_of(content_type)
    if exact in listed:
        return exact
    name, *parameters = exact.split(";")
    family, _, subtype = name.partition("/")
    for wanted in (name, f"{family}/*+{subtype.rpartition('+')[2]}", f"{family}/*", "*/*"):
        keys = [key for key in listed if key.partition(";")[0] == wanted]
        if fitting := [key for key in keys if set(key.split(";")[1:]) <= set(parameters)]:
            return max(fitting, key=len)
    return None


def negotiate(listed: Collection[str], accept: str | None) -> str | None:
    """The one of `listed` that an `Accept` header likes best. Among equals JSON comes first."""
    weights: dict[str, float] = {}
    for entry in (accept or "*/*").split(","):
        name, *parameters = media_type_of(entry).split(";")
        weight = next((one[2:] for one in parameters if one.startswith("q=")), "1")
        weights[name] = float(weight) if weight.replace(".", "", 1).isdecimal() else 1.0

    def weight_of(key: str) -> float:
        if covering := best_media_type(weights, key):
            return weights[covering]
        return max((q for name, q in weights.items() if best_media_type([key], name)), default=0)

    best = max(listed, key=lambda key: (weight_of(key), syntax_of(key) == "json"), default=None)
    return best if best is not None and weight_of(best) > 0 else None


def best_status(listed: Collection[str], status: int) -> str | None:
    """The code itself, then its range, then `default`."""
    return next(
        (key for key in (str(status), f"{status // 100}XX", "default") if key in listed), None
    )

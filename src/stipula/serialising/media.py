"""Reads media types and status codes, and finds the listed one that applies to a message."""

import re
from collections.abc import Collection
from typing import Literal

Syntax = Literal["json", "form", "multipart", "sequence", "text", "opaque"]

_CHARSET = re.compile(r';\s*charset="?([\w-]+)', re.IGNORECASE)
_WEIGHT = re.compile(r"q=(\d+\.?\d*|\.\d+)")


def media_type_of(text: str) -> str:
    """Spell a `Content-Type` one way: in lower case, without blanks, `charset` or `boundary`."""
    if ";" not in text:
        return text.strip().lower()
    name, *parameters = [part.strip().replace('"', "") for part in text.lower().split(";")]
    kept = [one for one in parameters if one and not one.startswith(("charset=", "boundary="))]
    return ";".join([name, *sorted(kept)])


def charset_of(content_type: str) -> str:
    """Give the character set that a `Content-Type` names, or else UTF-8."""
    found = _CHARSET.search(content_type)
    if found is None:
        return "utf-8"
    return found[1].lower()


def syntax_of(media_type: str) -> Syntax:
    """Tell how a JSON value is written in a media type. In an opaque one, such as XML, none is."""
    name = media_type.partition(";")[0]
    if name.endswith(("/json", "+json")):
        return "json"
    if name == "application/x-www-form-urlencoded":
        return "form"
    if name.startswith("multipart/"):
        return "multipart"
    if name.startswith("text/") and not name.endswith("xml"):
        return "text"
    return "opaque"


def best_media_type(listed: Collection[str], content_type: str) -> str | None:
    """Find the most specific of `listed` that covers a message: `text/plain`, `text/*`, `*/*`."""
    exact = media_type_of(content_type)
    if exact in listed:
        return exact

    name, *parameters = exact.split(";")
    family, _, subtype = name.partition("/")
    suffix = subtype.rpartition("+")[2]
    for wanted in (name, f"{family}/*+{suffix}", f"{family}/*", "*/*"):
        covering = [key for key in listed if _covers(key, wanted, parameters)]
        if covering:
            return max(covering, key=len)
    return None


def _covers(listed: str, name: str, parameters: list[str]) -> bool:
    """Tell whether a listed media type has this name, and no parameter that the message lacks."""
    listed_name, *listed_parameters = listed.split(";")
    return listed_name == name and set(listed_parameters) <= set(parameters)


def negotiate(listed: Collection[str], accept: str | None) -> str | None:
    """Find the one of `listed` that an `Accept` header likes best. Among equals, JSON wins."""
    weights = _read_weights(accept or "*/*")
    acceptable = [key for key in listed if _weigh(key, weights) > 0]
    if not acceptable:
        return None
    return max(acceptable, key=lambda key: (_weigh(key, weights), syntax_of(key) == "json"))


def _read_weights(accept: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for entry in accept.split(","):
        name, *parameters = media_type_of(entry).split(";")
        weights[name] = 1.0
        for parameter in parameters:
            weight = _WEIGHT.fullmatch(parameter)
            if weight:
                weights[name] = float(weight[1])
    return weights


def _weigh(listed: str, weights: dict[str, float]) -> float:
    covering = best_media_type(weights, listed)
    if covering:
        return weights[covering]
    # What is listed may itself be a range, which covers some of what is accepted.
    covered = [weight for name, weight in weights.items() if best_media_type([listed], name)]
    return max(covered, default=0)


def best_status(listed: Collection[str], status: int) -> str | None:
    """Find the code itself among `listed`, or else its range, or else `default`."""
    for key in (str(status), f"{status // 100}XX", "default"):
        if key in listed:
            return key
    return None

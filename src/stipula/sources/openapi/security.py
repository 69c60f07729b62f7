"""Security requirements, by what a client sends."""

from dataclasses import replace

from stipula.contract.http import SecurityRequirement, SecurityScheme
from stipula.documents.json_types import JsonValue
from stipula.sources.openapi.objects import Located, MalformedError, References

ANONYMOUS: tuple[SecurityRequirement, ...] = ({},)

_SWAGGER_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}


class SecurityReader:
    """Reads the security requirements of one document, and each scheme that they name once."""

    def __init__(self, root: Located, references: References) -> None:
        self._root = root
        self._references = references
        self._schemes: dict[str, SecurityScheme] = {}

    @property
    def written_schemes(self) -> JsonValue:
        """The document's schemes as they are written, well formed or not."""
        components = self._root.value.get("components")
        schemes: JsonValue = None
        if isinstance(components, dict):
            schemes = components.get("securitySchemes")
        return schemes or self._root.value.get("securityDefinitions")

    def read_requirements(self, holder: Located) -> tuple[SecurityRequirement, ...]:
        """Read the alternatives that an operation or the whole document lists."""
        return tuple(map(self._read_requirement, holder.items("security"))) or ANONYMOUS

    def _read_requirement(self, written: Located) -> SecurityRequirement:
        if not isinstance(written.value, dict):
            raise MalformedError(written.place, "a security requirement must be an object")
        needed: dict[SecurityScheme, frozenset[str]] = {}
        for name in written.value:
            if name not in self._schemes:
                self._schemes[name] = self._find_scheme(name, written)
            scheme = self._schemes[name]
            scopes = frozenset(map(str, written.get(name, list, [])))
            # Two names may stand for the same scheme.
            for earlier in [each for each in needed if each == scheme]:
                scopes |= needed.pop(earlier)
                scheme = replace(earlier, twins=(*earlier.twins, name))
            needed[scheme] = scopes
        return needed

    def _find_scheme(self, name: str, requirement: Located) -> SecurityScheme:
        entry = self._list_schemes().get(name)
        if entry is None and ("#" in name or "/" in name):  # 3.2 allows a reference
            entry = Located({"$ref": name}, requirement.place)
        if entry is None:
            place = requirement.place.child(name)
            return SecurityScheme("undefined", "", name, "", name, {}, place)
        return _read_scheme(name, self._references.follow(entry, "a security scheme"))

    def _list_schemes(self) -> dict[str, Located]:
        if "openapi" not in self._root.value:
            return dict(self._root.members("securityDefinitions"))
        if self._root.get("components", dict, {}):
            return dict(self._root.child("components").members("securitySchemes"))
        return {}


def _read_scheme(name: str, written: Located) -> SecurityScheme:
    kind = written.get("type", str, "")
    location = "header"
    parameter = "authorization"
    scheme = ""
    flows = {}
    if kind == "apiKey":
        location = written.get("in", str, "")
        parameter = written.get("name", str, "")
        if location == "header":
            parameter = parameter.lower()
    elif kind in ("http", "basic"):  # Swagger 2.0 has a type for the one scheme that it knows
        scheme = written.get("scheme", str, kind).lower()
        kind = "http"
    elif kind in ("oauth2", "openIdConnect"):
        scheme = "bearer"
        flows = _read_flows(written)
    elif kind == "mutualTLS":
        location = parameter = ""
    else:
        raise MalformedError(written.place, f"{kind!r} is no type of security scheme")
    return SecurityScheme(kind, location, parameter, scheme, name, flows, written.place)


def _read_flows(scheme: Located) -> dict[str, dict[str, str]]:
    """Find the URLs of each flow, by the flow's name in OpenAPI 3."""
    swagger_flow = scheme.text("flow")
    if "openIdConnectUrl" in scheme.value:
        flows = {"openIdConnect": scheme}
    elif swagger_flow:
        flows = {_SWAGGER_FLOWS.get(swagger_flow, swagger_flow): scheme}
    else:
        flows = dict(scheme.members("flows"))
    urls = {}
    for name, flow in flows.items():
        if isinstance(flow.value, dict) and not name.startswith("x-"):
            keys = [key for key in flow.value if key.endswith("Url") and flow.text(key)]
            urls[name] = {key: flow.text(key) for key in keys}
    return urls

"""Security requirements, by what a client sends."""

from stipula.contract.http import SecurityRequirement, SecurityScheme
from stipula.sources.openapi.objects import Located, MalformedError, References

ANONYMOUS: tuple[SecurityRequirement, ...] = ({},)

_SWAGGER_FLOWS = {"application": "clientCredentials", "accessCode": "authorizationCode"}


class SecurityReader:
    def __init__(self, root: Located, references: References) -> None:
        self._root, self._references = root, references
        self._schemes: dict[str, SecurityScheme] = {}

    def requirements(self, holder: Located) -> tuple[SecurityRequirement, ...]:
        """Those that an operation or the whole document lists."""
        return tuple(map(self._requirement, holder.items("security"))) or ANONYMOUS

    def _requirement(self, written: Located) -> SecurityRequirement:
        if not isinstance(written.value, dict):
            raise MalformedError(written.place, "a security requirement must be an object")
        needed: dict[SecurityScheme, frozenset[str]] = {}
        for name in written.value:
            if name not in self._schemes:
                self._schemes[name] = self._scheme(name, written)
            scheme, scopes = self._schemes[name], frozenset(map(str, written.get(name, list, [])))
            needed[scheme] = needed.get(scheme, frozenset()) | scopes
        return needed

    def _scheme(self, name: str, requirement: Located) -> SecurityScheme:
        if "openapi" not in self._root.value:
            listed = dict(self._root.members("securityDefinitions"))
        elif self._root.get("components", dict, {}):
            listed = dict(self._root.child("components").members("securitySchemes"))
        else:
            listed = {}
        if name not in listed and ("#" in name or "/" in name):  # 3.2 allows a reference
            listed[name] = Located({"$ref": name}, requirement.place)
        if name not in listed:
            return SecurityScheme(
                "undefined", "", name, "", name, {}, requirement.place.child(name)
            )
        written = self._references.follow(listed[name], "a security scheme")
        kind, flows = written.get("type", str, ""), {}
        match kind:
            case "apiKey":
                location, parameter = written.get("in", str, ""), written.get("name", str, "")
                sent = (location, parameter.lower() if location == "header" else parameter, "")
            case "http" | "basic":
                kind, sent = (
                    "http",
                    ("header", "authorization", written.get("scheme", str, kind).lower()),
                )
            case "oauth2" | "openIdConnect":
                sent, flows = ("header", "authorization", "bearer"), _flows(written)
            case "mutualTLS":
                sent = ("", "", "")
            case _:
                raise MalformedError(written.place, f"{kind!r} is no type of security scheme")
        return SecurityScheme(kind, *sent, name, flows, written.place)


def _flows(scheme: Located) -> dict[str, dict[str, str]]:
    if "openIdConnectUrl" in scheme.value:
        flows = {"openIdConnect": scheme}
    elif flow := scheme.text("flow"):
        flows = {_SWAGGER_FLOWS.get(flow, flow): scheme}
    else:
        flows = dict(scheme.members("flows"))
    return {
        name: {
            key: url for key, url in flow.value.items() if key.endswith("Url") and flow.text(key)
        }
        for name, flow in flows.items()
        if isinstance(flow.value, dict) and not name.startswith("x-")
    }

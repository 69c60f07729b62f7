"""Probes two published services, and sets the findings beside those of Schemathesis.

Both services install from PyPI, and run on loopback with their data in memory.
"""

import base64
import tempfile
from collections import Counter
from pathlib import Path

from scripts.probe_rivals import COUNT_PATH, Outcome, Service, run_schemathesis, run_stipula
from scripts.python_peers import programs_of

# This runs in the services' own environment. `app` is defined before it.
_SERVE = f"""
import socket, sys, waitress

requests = []

def counted(environ, start_response):
    if environ["PATH_INFO"] != {COUNT_PATH!r}:
        requests.append(None)
        return app(environ, start_response)
    start_response("200 OK", [])
    return [str(len(requests)).encode()]

waitress.serve(counted, sockets=[socket.socket(fileno=int(sys.argv[1]))])
"""
_HTTPBIN = "from httpbin import app"
_KINTO = """
import kinto
settings = {"kinto.userid_hmac_secret": "local", "multiauth.policies": "basicauth"}
for part in ("storage", "cache", "permission"):
    settings[f"kinto.{part}_backend"] = f"kinto.core.{part}.memory"
app = kinto.main({}, **settings)
"""
_ALL_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "TRACE")
# These take as long as they are asked to, or send the client on to any host.
_HTTPBIN_EXCLUDED = [
    "GET /drip",
    *(f"{method} /delay/{{delay}}" for method in _ALL_METHODS),
    *(f"{method} /redirect-to" for method in _ALL_METHODS),
]


def list_services() -> list[Service]:
    python = programs_of("httpbin==0.10.4", "flasgger", "kinto==26.5.0", "waitress") / "python"
    user = {"Authorization": f"Basic {base64.b64encode(b'probe:probe').decode()}"}
    return [
        Service("httpbin", [python, "-c", _HTTPBIN + _SERVE], "/spec.json", {}, _HTTPBIN_EXCLUDED),
        Service("Kinto", [python, "-c", _KINTO + _SERVE], "/v1/__api__", user),
    ]


def print_comparison(service: Service, ours: Outcome, theirs: Outcome) -> None:
    print(f"\n{service.name}\n\n| | Stipula | Schemathesis | Both |\n|---|--:|--:|--:|")
    print(f"| Requests | {ours.requests:,} | {theirs.requests:,} | |")
    print(f"| Seconds | {ours.seconds:.1f} | {theirs.seconds:.1f} | |")
    columns = [ours.findings, theirs.findings, ours.findings & theirs.findings]
    counts = [Counter(finding.kind for finding in findings) for findings in columns]
    for kind in sorted(counts[0] | counts[1]):
        print(f"| `{kind}` | {' | '.join(str(count[kind]) for count in counts)} |")
    print()
    for finding in sorted(ours.findings ^ theirs.findings):
        tool = "Stipula" if finding in ours.findings else "Schemathesis"
        print(f"Only {tool}: {finding.operation}, {finding.kind}")


def main() -> None:
    folder = Path(tempfile.mkdtemp(prefix="probe-reports-"))
    print(f"The tools' own reports go into {folder}")
    for service in list_services():
        ours = run_stipula(service)
        theirs = run_schemathesis(service)
        (folder / f"{service.name}-stipula.json").write_text(ours.report, encoding="utf-8")
        (folder / f"{service.name}-schemathesis.txt").write_text(theirs.report, encoding="utf-8")
        print_comparison(service, ours, theirs)


if __name__ == "__main__":
    main()

"""Probing a service with planted faults, against Schemathesis.

Each tool is a whole process, and has a fresh copy of the shop of `tests/probing/shop.py` to itself,
on loopback. The shop counts the requests. A fault counts as found if a report has its operation and
its kind. Schemathesis's checks of methods that the contract lacks are left out of the count.
"""

import socket
import sys

from starlette.responses import PlainTextResponse

from scripts.benchmark import print_ratio
from scripts.probe_rivals import COUNT_PATH, Finding, Service, run_schemathesis, run_stipula
from stipula.runtime.hosting import HttpServer
from tests.probing.shop import FAULTS, TOKEN, make_shop


def serve(socket_number: int) -> None:
    shop = make_shop(FAULTS)

    def count(request: object) -> PlainTextResponse:
        others = [target for _, target in shop.state.requests if not target.startswith(COUNT_PATH)]
        return PlainTextResponse(str(len(others)))

    shop.add_route(COUNT_PATH, count, include_in_schema=False)
    HttpServer(shop, socket.socket(fileno=socket_number)).run()


def main() -> None:
    command = [sys.executable, "-m", "scripts.bench_probe"]
    shop = Service("shop", command, "/openapi.json", {"Authorization": f"Bearer {TOKEN}"})
    ours = run_stipula(shop)
    theirs = run_schemathesis(shop)
    planted = {Finding(*fault): name for name, fault in FAULTS.items()}
    for tool, outcome in (("Stipula", ours), ("Schemathesis", theirs)):
        missed = [name for fault, name in planted.items() if fault not in outcome.findings]
        others = sorted(outcome.findings - planted.keys())
        print(f"{tool} finds {len(planted) - len(missed)} of {len(planted)} planted faults")
        print(f"  it misses: {', '.join(missed) or 'none'}")
        print(f"  it also reports: {', '.join(map(' '.join, others)) or 'nothing'}")
    is_met = (theirs.findings & planted.keys()) <= ours.findings <= planted.keys()
    print(f"All that Schemathesis finds, and no false alarm: {'met' if is_met else 'MISSED'}")
    print_ratio("Probe: requests", ours.requests, theirs.requests, at_most=0.5, unit="requests")
    print_ratio("Probe: time", ours.seconds, theirs.seconds, at_most=0.5)


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(int(sys.argv[1]))
    else:
        main()

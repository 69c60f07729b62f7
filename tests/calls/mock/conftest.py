import httpx2
import pytest

from stipula.calls.mock.http import HttpMock
from stipula.calls.mock.replay import open_replay
from stipula.wire.messages import HttpRequest


@pytest.fixture(scope="session")
def mock_of():
    """Gives a client of a document's mock, which runs in process."""

    def mock_of(source, **options):
        mock = HttpMock(open_replay(source), **options)

        def answer(request):
            headers, target = tuple(request.headers.items()), request.url.raw_path.decode()
            response = mock.respond(HttpRequest(request.method, target, headers, request.read()))
            return httpx2.Response(response.status, headers=response.headers, content=response.body)

        return httpx2.Client(base_url="http://localhost", transport=httpx2.MockTransport(answer))

    return mock_of

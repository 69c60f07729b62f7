"""Reads the items of a response as they arrive."""

from collections.abc import Iterator
from typing import Any

from ....serialising.media import best_media_type, syntax_of
from ....serialising.sequences import EVENT_STREAM, open_sequence
from .responses import Reply
from .routes import RouteContent


def find_stream(reply: Reply) -> RouteContent | None:
    """Find the content that a reply streams. A reply that is something else has none."""
    if reply.listed is None or not reply.is_result or not reply.listed["contents"]:
        return None
    content = reply.choose_content(reply.listed["contents"])
    if content["form"] != "sequence":
        return None
    # Many servers label JSON Lines as JSON, but an event stream is never that.
    is_events = content["media_type"].startswith(EVENT_STREAM)
    if is_events and syntax_of(reply.media_type) == "json":
        return None
    return content


def refuse_whole(reply: Reply) -> None:
    """Raise for a reply that is no stream, once it has been read. An empty success has no items."""
    if not reply.is_result:
        reply.read_result()
    if reply.response.content:
        raise reply.make_unexpected(f"with {reply.media_type or 'a body'}, and not with a stream")


class ItemStream:
    """Turns the pieces of a body into typed items."""

    def __init__(self, reply: Reply, content: RouteContent) -> None:
        self._reply = reply
        self._content = content
        self._reader = open_sequence(content["media_type"])
        self._has_data = False
        self._has_items = False

    def feed(self, data: bytes) -> Iterator[Any]:
        """Give the items that `data` completes."""
        self._has_data = self._has_data or bool(data.strip())
        try:
            # Line by line, a broken item costs none of those that came with it.
            for line in data.splitlines(keepends=True):
                yield from self._read_items(self._reader.feed(line))
        except ValueError as error:
            raise self._reply.make_broken(error) from error

    def close(self) -> Iterator[Any]:
        try:
            yield from self._read_items(self._reader.close())
        except ValueError as error:
            raise self._reply.make_broken(error) from error

        media_type = self._reply.media_type
        is_labelled = best_media_type([self._content["media_type"]], media_type) is not None
        if self._has_data and not self._has_items and not is_labelled:
            detail = f"with {media_type or 'a body'}, and not with a stream"
            raise self._reply.make_unexpected(detail)

    def _read_items(self, items: list[Any]) -> list[Any]:
        if not items:
            return []
        self._has_items = True
        typed: list[Any] = self._reply.read_value(self._content, items)
        return typed

"""A TCP relay on loopback that simulates a slow or failing network in front of a server."""

import asyncio
import dataclasses
import threading
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Self

from harness.server_user import ServerUser

_CHUNK_BYTES = 8192
_MAX_QUEUED_CHUNKS = 64
_STALL_POLL_SECONDS = 0.02


class Link:
    """Relays connections to `server_port`. The attributes can be changed at any time."""

    def __init__(self, server_port: int) -> None:
        self.round_trip_seconds = 0.0
        self.bytes_per_second = 0
        """The limit for each connection and direction; 0 is unlimited."""
        self.is_stalled = False
        """While true, connections stay open and no data is forwarded."""
        self.is_down = False
        """While true, new connections are closed immediately."""
        self.downloaded_bytes = 0
        self.uploaded_bytes = 0
        self.lost_response_count = 0
        self._request_marker: bytes | None = None
        self._server_port = server_port
        self._writers: set[asyncio.StreamWriter] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._listener = self._run_in_loop(
            asyncio.start_server(self._handle_connection, "127.0.0.1", 0)
        )
        self.port: int = self._listener.sockets[0].getsockname()[1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def route_user[User: ServerUser](self, user: User) -> User:
        """Return a copy of `user` for which Thunderbird connects through this link."""
        if user.port != self._server_port:
            raise ValueError(f"the link relays to port {self._server_port}, not {user.port}")
        return dataclasses.replace(user, port=self.port)

    def drop_connections(self) -> int:
        """Abort every connection, discard the data in transit, and return the connection count."""
        return self._run_in_loop(self._abort_connections())

    def lose_response_to(self, request_marker: bytes) -> None:
        """Forward the next request that contains `request_marker`, but not its response.

        Every connection is dropped when the response arrives, and `lost_response_count` rises.
        """
        self._request_marker = request_marker

    def reset_conditions(self) -> None:
        """Remove the latency, the bandwidth limit, the stall and any pending fault."""
        self.round_trip_seconds = 0
        self.bytes_per_second = 0
        self.is_stalled = False
        self.is_down = False
        self._request_marker = None

    def close(self) -> None:
        self._run_in_loop(self._stop_tasks())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run_in_loop[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _abort_connections(self) -> int:
        writers, self._writers = self._writers, set()
        for writer in writers:
            writer.transport.abort()
        # A relayed connection has one writer for each direction.
        return len(writers) // 2

    async def _stop_tasks(self) -> None:
        self._listener.close()
        await self._abort_connections()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _handle_connection(
        self, client_reader: asyncio.StreamReader, client_writer: asyncio.StreamWriter
    ) -> None:
        with suppress(OSError, asyncio.CancelledError):
            # The TCP and TLS handshakes take one round trip each.
            await asyncio.sleep(2 * self.round_trip_seconds)
            if not self.is_down:
                server_reader, server_writer = await asyncio.open_connection(
                    "127.0.0.1", self._server_port
                )
                self._writers |= {client_writer, server_writer}
                marker_seen = asyncio.Event()
                await asyncio.gather(
                    self._forward_stream(client_reader, server_writer, marker_seen, True),
                    self._forward_stream(server_reader, client_writer, marker_seen, False),
                )
                self._writers -= {client_writer, server_writer}
        client_writer.close()

    async def _forward_stream(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        marker_seen: asyncio.Event,
        is_upload: bool,
    ) -> None:
        # Each item is an arrival time and a chunk. None marks the end of the stream.
        queue: asyncio.Queue[tuple[float, bytes] | None] = asyncio.Queue(_MAX_QUEUED_CHUNKS)

        async def read_chunks() -> None:
            with suppress(OSError):
                while chunk := await reader.read(_CHUNK_BYTES):
                    await queue.put((time.monotonic() + self.round_trip_seconds / 2, chunk))
            await queue.put(None)

        read_task = asyncio.create_task(read_chunks())
        delivery_time = 0.0
        try:
            while (item := await queue.get()) and not writer.is_closing():
                arrival_time, chunk = item
                delivery_time = max(delivery_time, arrival_time)
                if self.bytes_per_second:
                    delivery_time += len(chunk) / self.bytes_per_second
                await asyncio.sleep(delivery_time - time.monotonic())
                while self.is_stalled:
                    await asyncio.sleep(_STALL_POLL_SECONDS)
                if is_upload:
                    self.uploaded_bytes += len(chunk)
                    if self._request_marker and self._request_marker in chunk:
                        self._request_marker = None
                        marker_seen.set()
                elif marker_seen.is_set():
                    self.lost_response_count += 1
                    await self._abort_connections()
                    break
                else:
                    self.downloaded_bytes += len(chunk)
                writer.write(chunk)
                await writer.drain()
        except OSError:
            pass
        finally:
            read_task.cancel()
            writer.close()

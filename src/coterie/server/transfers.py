"""Bodies on their way in and out, which pass through memory a block at a time."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import IO, Any

from coterie.server.models import RefusalError

BLOCK_BYTES = 2**20
SECONDS_OF_SILENCE = 120

log = logging.getLogger("coterie.server")


async def receive(chunks: AsyncIterator[bytes], file: IO[bytes], admit: Callable[[int], None]) -> int:
    """Copy a body into a spooled file, and return its size. `admit` gets the size so far, and may refuse."""
    size = 0
    while True:
        try:
            async with asyncio.timeout(SECONDS_OF_SILENCE):
                chunk = await anext(chunks, None)
        except TimeoutError:
            raise RefusalError(408, f"Nothing came for {SECONDS_OF_SILENCE} s; send it again.") from None
        if chunk is None:
            file.seek(0)
            return size
        size += len(chunk)
        admit(size)
        if size <= BLOCK_BYTES:
            file.write(chunk)
        else:
            await on_disk(asyncio.to_thread(file.write, chunk))


async def blocks_of(file: IO[bytes]) -> AsyncIterator[bytes]:
    with file:
        while block := await asyncio.to_thread(file.read, BLOCK_BYTES):
            yield block


async def on_disk(writing: Awaitable[Any]) -> None:
    """Wait for a write, and turn a full or broken disk into a refusal."""
    try:
        await writing
    except (OSError, sqlite3.Error):
        log.exception("Writing to the data directory failed.")
        raise RefusalError(507, "The server cannot write to its disk; tell its administrator.") from None

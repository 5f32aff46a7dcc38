"""A report's container, checked and cut up before `ncu_report` sees it.

`ncu_report` fails silently, and loads a whole file to read one launch. The format is in the
Nsight Compute Customization Guide: a magic number, a length-prefixed file header, then blocks of
a length-prefixed protobuf header and a payload.
"""

import contextlib
import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from google.protobuf.wrappers_pb2 import UInt32Value

from ncu_topdown.readers import trimming

MAGIC = b"NVR\0"
MAX_HEADER_BYTES = 256 << 20

# Field numbers: of the block header, then of the messages inside a block.
HEADER_SOURCES, HEADER_SESSION, HEADER_STRINGS, HEADER_PAYLOAD_SIZE = 1, 3, 4, 5
HEADER_KERNELS, TABLE_STRINGS = 2, 1
HEADER_RESULTS = (HEADER_KERNELS, 7, 8, 9)  # and ranges, command lists, graphs
SESSION_SETTINGS, SESSION_COMMAND, SETTINGS_CLOCK_CONTROL = 10, 11, 8
RESULT_SYMBOL, RESULT_NAME, RESULT_SOURCE = 5, 6, 15
SOURCE_REFERENCE, SOURCE_BINARY = 1, 4

# In protobuf a field's last value wins, so this suffix empties a block and keeps its tables.
_EMPTIED = b"".join(
    bytes([number << 3, 0]) for number in (HEADER_SOURCES, HEADER_PAYLOAD_SIZE, *HEADER_RESULTS)
)
DAMAGE = (DecodeError, EOFError, TypeError, ValueError, OverflowError, AttributeError, KeyError)


@dataclass(frozen=True)
class Block:
    start: int
    payload: int
    end: int
    results: int
    sources: int
    shared: bool  # its header has session details or strings that other blocks refer to
    module: int | None  # the reference of its only source


@dataclass(frozen=True)
class Container:
    path: Path
    blocks: tuple[Block, ...]  # the whole ones
    truncated: bool
    clock_control: str | None
    cache_control: str | None


@dataclass(frozen=True)
class Slice:
    """One block of results, with the blocks that it needs to be a report of its own."""

    path: Path
    first_block: int
    block: Block
    context: tuple[Block, ...]


def fields(message: bytes) -> dict[int, Any]:
    """The fields of a protobuf message by number. We need too few to ship NVIDIA's schema."""
    found: Any = UnknownFieldSet(Empty.FromString(message))
    return {item.field_number: item.data for item in found}


def repeated(message: bytes, number: int) -> list[Any]:
    """Every value of a repeated field."""
    found: Any = UnknownFieldSet(Empty.FromString(message))
    return [item.data for item in found if item.field_number == number]


def inspect(path: Path) -> Container:
    """Walk the block headers of an uncompressed report, as far as they are whole."""
    size = path.stat().st_size
    blocks: list[Block] = []
    session: dict[int, Any] = {}
    whole, strings = False, None
    with path.open("rb") as file:
        file.seek(len(MAGIC))
        try:
            _message(file)
            while file.tell() < size:
                block, header = _block(file, size)
                session |= fields(header.get(HEADER_SESSION, b""))
                # A copy of the string table adds nothing, yet would be in every slice.
                is_copy = header.get(HEADER_STRINGS) == strings and HEADER_SESSION not in header
                blocks.append(replace(block, shared=False) if is_copy else block)
                strings = header.get(HEADER_STRINGS) or strings
            whole = True
        except DAMAGE:
            pass  # a header that does not parse ends the whole part, as a cut does
    return Container(path, tuple(blocks), not whole, *_controls(session))


def _block(file: BinaryIO, size: int) -> tuple[Block, dict[int, Any]]:
    start, header, payload = file.tell(), _message(file), file.tell()
    end = payload + header.get(HEADER_PAYLOAD_SIZE, 0)
    results = sum(header.get(number, 0) for number in HEADER_RESULTS)
    sources = header.get(HEADER_SOURCES, 0)
    if end > size or 4 * (results + sources) > end - payload:
        raise EOFError
    # A module's reference is its first field, so its megabytes of code need not be read.
    reference = re.match(rb"(?s)....(\x08[\x80-\xff]*.)", file.read(15)) if sources == 1 else None
    module = fields(reference[1])[SOURCE_REFERENCE] if reference else None
    file.seek(end)
    shared = bool(header.get(HEADER_SESSION) or header.get(HEADER_STRINGS))
    return Block(start, payload, end, results, sources, shared, module), header


def _message(file: BinaryIO) -> dict[int, Any]:
    return fields(_message_bytes(file))


def _message_bytes(file: BinaryIO) -> bytes:
    length = int.from_bytes(file.read(4), "little")
    data = file.read(length) if length <= MAX_HEADER_BYTES else b""
    if not length or len(data) < length:
        raise EOFError
    return data


def _controls(session: dict[int, Any]) -> tuple[str | None, str | None]:
    """Clock and cache control. The latter is stored only as part of the command line."""
    try:
        command = session.get(SESSION_COMMAND, b"").decode(errors="replace")
        settings = fields(session.get(SESSION_SETTINGS, b""))
        clock = settings.get(SETTINGS_CLOCK_CONTROL, b"").decode(errors="replace").lower()
    except DAMAGE:
        return None, None
    given = dict(re.findall(r"--(clock|cache)-control[ =]+([a-z-]+)", command))
    return given.get("clock", clock or None), given.get("cache", "all" if command else None)


def slices(container: Container) -> dict[int, Slice]:
    """Every block of results, by its position in the file."""
    context = tuple(block for block in container.blocks if block.shared or block.sources)
    return {
        index: Slice(container.path, container.blocks[0].start, block, context)
        for index, block in enumerate(container.blocks)
        if block.results
    }


def extract(part: Slice, *, with_code: bool, only: Callable[[str], bool] | None = None) -> bytes:
    """A slice as a whole report; where that is safe, with `only` some of its metrics."""
    module = _result_fields(part).get(SOURCE_REFERENCE) if with_code else None
    with part.path.open("rb") as file:

        def read(start: int, end: int) -> bytes:
            file.seek(start)
            return file.read(end - start)

        def pieces() -> Iterable[bytes]:
            yield read(0, part.first_block)
            for block in sorted({part.block, *part.context}, key=lambda block: block.start):
                needed = with_code and (None in (module, block.module) or module == block.module)
                if block == part.block and only:
                    yield _trimmed(part, read(block.start, block.end), only)
                elif block == part.block or (needed and block.sources and not block.results):
                    yield read(block.start, block.end)
                elif block.shared:
                    yield emptied(read(block.start, block.payload))

        return b"".join(pieces())


def emptied(header: bytes) -> bytes:
    """A block of no results and no sources, with the tables of this length-prefixed header."""
    return struct.pack("<I", len(header[4:] + _EMPTIED)) + header[4:] + _EMPTIED


def _trimmed(part: Slice, data: bytes, only: Callable[[str], bool]) -> bytes:
    """A block of one kernel's result. Any other, or a damaged one, is left to `ncu_report`."""
    start = part.block.payload - part.block.start
    header, length = data[4:start], int.from_bytes(data[start : start + 4], "little")
    with contextlib.suppress(*DAMAGE, IndexError):
        is_one_kernel = fields(header).get(HEADER_KERNELS) == part.block.results == 1
        if is_one_kernel and not part.block.sources and start + 4 + length == len(data):
            names = _string_table(part.path, tuple(each for each in part.context if each.shared))
            return with_result(header, trimming.with_only(data[start + 4 :], names, only))
    return data


def with_result(header: bytes, result: bytes) -> bytes:
    """A block of this header, whose payload is this one result."""
    header += _payload_size(4 + len(result))
    return b"".join(struct.pack("<I", len(each)) + each for each in (header, result))


def _payload_size(size: int) -> bytes:
    """That field of a header. A wrapper's encoding is a one-byte tag and the same number."""
    return bytes([HEADER_PAYLOAD_SIZE << 3]) + UInt32Value(value=size).SerializeToString()[1:]


@lru_cache(1)
def _string_table(path: Path, blocks: tuple[Block, ...]) -> list[str]:
    """The metrics' names by number. How several tables combine is not documented, so there is
    none unless each begins with the one before."""
    table: list[bytes] = []
    with path.open("rb") as file:
        for block in blocks:
            file.seek(block.start)
            strings = repeated(_message(file).get(HEADER_STRINGS, b""), TABLE_STRINGS)
            if strings and strings[: len(table)] != table:
                return []
            table = strings or table
    return [each.decode(errors="replace") for each in table]


def modules(path: Path, block: Block) -> Iterator[tuple[int, bytes]]:
    """The reference and the binary of each module in a block, as far as they can be read."""
    with path.open("rb") as file, contextlib.suppress(*DAMAGE):
        file.seek(block.payload)
        for _ in range(block.sources):
            source = _message(file)
            if isinstance(binary := source.get(SOURCE_BINARY), bytes):
                yield int(source[SOURCE_REFERENCE]), binary


def results(path: Path, block: Block) -> Iterator[dict[int, Any]]:
    """The fields of each result in a block, as far as they can be read."""
    with path.open("rb") as file, contextlib.suppress(*DAMAGE):
        file.seek(block.payload)
        for _ in range(block.sources):
            file.seek(int.from_bytes(file.read(4), "little"), os.SEEK_CUR)
        for _ in range(block.results):
            yield fields(trimming.without_metrics(_message_bytes(file)))


def function_of(result: dict[int, Any]) -> tuple[int, str] | None:
    """The module and the symbol of a kernel's result."""
    try:
        module = fields(result[RESULT_SOURCE])[SOURCE_REFERENCE]
        return int(module), result[RESULT_SYMBOL].decode(errors="replace")
    except DAMAGE:
        return None


def symbol_of(result: dict[int, Any]) -> str | None:
    symbol = result.get(RESULT_SYMBOL)
    return symbol.decode(errors="replace") if isinstance(symbol, bytes) else None


def kernel_name(part: Slice) -> str | None:
    """The name of a launch that `ncu_report` could not read."""
    name = _result_fields(part).get(RESULT_NAME)
    return name.decode(errors="replace") if isinstance(name, bytes) else None


def _result_fields(part: Slice) -> dict[int, Any]:
    """The name and module of a block's only kernel result; nothing for any other block."""
    if part.block.results != 1 or part.block.sources:
        return {}
    with part.path.open("rb") as file:
        file.seek(part.block.payload)
        try:
            result = _message(file)
            reference = fields(result[RESULT_SOURCE])[SOURCE_REFERENCE]
            return {RESULT_NAME: result[RESULT_NAME], SOURCE_REFERENCE: reference}
        except DAMAGE:
            return {}

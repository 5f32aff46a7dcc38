"""A kernel's DWARF line table, with the calls that each row was inlined into.

NVIDIA adds an opcode to DWARF 2, which elfutils calls DW_LNE_NVIDIA_inlined_call. Its first
operand is the number of the caller's row within the sequence, or 0 for none. pyelftools drops the
operands of opcodes that it does not know, so the rows are decoded here.
"""

import io
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from elftools.dwarf.structs import DWARFStructs

from ncu_topdown.launch import CallSite
from ncu_topdown.readers.binaries import Binary, code_section

MAX_DEPTH = 64  # of inlined calls; the outermost are kept
EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE = range(5)
CONST_ADD_PC, FIXED_ADVANCE_PC = 8, 9
END_SEQUENCE, SET_ADDRESS, INLINED_CALL = 1, 2, 0x90
ADDRESS_BYTES = 8
SET_ADDRESS_START = 3  # bytes of that opcode before its address
_STRUCTS: Any = DWARFStructs(little_endian=True, dwarf_format=32, address_size=ADDRESS_BYTES)


@dataclass(frozen=True)
class Row:
    """It holds from its offset in the kernel's code up to the next row's."""

    offset: int
    chain: tuple[CallSite, ...]  # its own line, then its callers; empty at a sequence's end


def rows(binary: Binary, symbol: str) -> list[Row]:
    """By offset. Of several at one offset, the last is the instruction's own."""
    table, found = io.BytesIO(binary.contents(".debug_line")), list[Row]()
    for position, start in _sequences(binary, symbol):
        header = _header_before(table, position)
        table.seek(position)
        found += _decode(table, header, start)
    return sorted(found, key=lambda row: (row.offset, bool(row.chain)))


def _sequences(binary: Binary, symbol: str) -> Iterator[tuple[int, int]]:
    """Where each of the kernel's sequences starts in the table, and in the code. Each sets its
    address first, through a relocation, so other kernels' need not be decoded."""
    relocations = binary.section(".rela.debug_line") or binary.section(".rel.debug_line")
    symbols, code = binary.section(".symtab"), binary.number_of(code_section(symbol))
    for each in relocations.iter_relocations() if relocations and code else ():
        target = symbols.get_symbol(each["r_info_sym"])
        if target["st_shndx"] == code:
            addend = each["r_addend"] if each.is_RELA() else 0
            yield each["r_offset"] - SET_ADDRESS_START, target["st_value"] + addend


def _header_before(table: io.BytesIO, position: int) -> Any:
    """Linked code has a unit, with its own files, for each object file."""
    start = end = 0
    while end <= position:
        start = table.seek(end)
        end = _STRUCTS.Dwarf_uint32("").parse_stream(table) + table.tell()
    table.seek(start)
    return _STRUCTS.Dwarf_lineprog_header.parse_stream(table)


def _decode(table: io.BytesIO, header: Any, start: int) -> Iterator[Row]:
    unsigned = _STRUCTS.Dwarf_uleb128("").parse_stream
    signed = _STRUCTS.Dwarf_sleb128("").parse_stream
    files, chains = _files(header), [tuple[CallSite, ...]()]
    base, span, step = header.opcode_base, header.line_range, header.minimum_instruction_length
    offset, file, line, caller = start, 1, 1, 0
    while True:
        (opcode,) = table.read(1)
        if opcode >= base:
            offset += (opcode - base) // span * step
            line += header.line_base + (opcode - base) % span
        elif opcode == EXTENDED:
            operands = io.BytesIO(table.read(unsigned(table)))
            (kind,) = operands.read(1)
            if kind == END_SEQUENCE:
                yield Row(offset, ())
                return
            if kind == SET_ADDRESS:
                offset = start + int.from_bytes(operands.read(), "little")
            elif kind == INLINED_CALL:
                caller = unsigned(operands)
        elif opcode == ADVANCE_PC:
            offset += unsigned(table) * step
        elif opcode == ADVANCE_LINE:
            line += signed(table)
        elif opcode == SET_FILE:
            file = unsigned(table)
        elif opcode == CONST_ADD_PC:
            offset += (0xFF - base) // span * step
        elif opcode == FIXED_ADVANCE_PC:
            offset += int.from_bytes(table.read(2), "little")
        else:
            for _ in range(header.standard_opcode_lengths[opcode - 1]):
                unsigned(table)
        if opcode >= base or opcode == COPY:
            chains.append((CallSite(files[file - 1], line), *chains[caller][-MAX_DEPTH:]))
            yield Row(offset, chains[-1])


def _files(header: Any) -> list[str]:
    folders = [b"", *header.include_directory]
    paths = (posixpath.join(folders[each.dir_index], each.name) for each in header.file_entry)
    return [path.decode(errors="replace") for path in paths]

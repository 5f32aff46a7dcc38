"""Inlined instructions get their callers from the binary, and go to the line to change."""

import random
import re
from bisect import bisect_right
from dataclasses import replace

import pytest
from compiled import needs_disassembler, run
from support import analysed, book, recorded, unpacked

import ncu_topdown
from ncu_topdown.analysis.code import Program
from ncu_topdown.analysis.facts.measured import Facts
from ncu_topdown.analysis.places import Placer
from ncu_topdown.launch import CallSite, Code, CodeLine
from ncu_topdown.readers import container, inlining, line_tables
from ncu_topdown.readers.binaries import Binary
from ncu_topdown.readers.sources import localise

SOURCE = """#include <cuda_bf16.h>
__device__ float twice(const __nv_bfloat16* p) { return float(p[0]) * float(p[64]); }
static __device__ __noinline__ float apart(const __nv_bfloat16* p) { return twice(p + 1) / 3; }
extern "C" __global__ void NAME_before(float* out) { *out = __expf(*out); }
extern "C" __global__ void NAME(const __nv_bfloat16* in, float* out) {
  float sum = twice(in + threadIdx.x);
  sum += apart(in + blockIdx.x);
  atomicAdd(out, sum * twice(in + 7));
}
"""


def chains_by_nvdisasm(binary, name):
    """By offset. It prints a chain, a line for each call, wherever that changes."""
    listing = run("nvdisasm", "-gi", "-c", binary).split(f"\n.text.{name}:\n")[1]
    found, chain, fresh = {}, [], []
    for text in listing.split("\t.section")[0].splitlines():
        if at := re.search(r'//## File "(.*?)", line (\d+)', text):
            fresh.append(CallSite(at[1], int(at[2])))
        elif (offset := re.search(r"/\*([0-9a-f]{4})\*/", text)) and "NOP" not in text:
            chain, fresh = fresh or chain, []
            found[int(offset[1], 16)] = tuple(chain)
    return found


@needs_disassembler
@pytest.mark.parametrize(
    ("architecture", "is_linked"), [("sm_75", False), ("sm_120", False), ("sm_90", True)]
)
def test_the_chains_are_those_of_nvdisasm(architecture, is_linked, tmp_path):
    options, binary = (f"-arch={architecture}", "-lineinfo", "-cubin"), tmp_path / "all.cubin"
    for name in ("first", "second"):
        (tmp_path / f"{name}.cu").write_text(
            SOURCE.replace("NAME", name).replace("twice", name * 2)
        )
    if is_linked:  # each object brings a table with files of its own
        for name in ("first", "second"):
            run(
                "nvcc",
                *options,
                "-rdc=true",
                tmp_path / f"{name}.cu",
                "-o",
                tmp_path / f"{name}.cubin",
            )
        run("nvlink", options[0], tmp_path / "first.cubin", tmp_path / "second.cubin", "-o", binary)
    else:
        run("nvcc", *options, tmp_path / "second.cu", "-o", binary)
    rows = line_tables.rows(Binary(binary.read_bytes()), "second")
    offsets, expected = [row.offset for row in rows], chains_by_nvdisasm(binary, "second")
    assert {at: rows[bisect_right(offsets, at) - 1].chain for at in expected} == expected
    assert {chain[-1].line for chain in expected.values() if chain[2:]} >= {6, 8}


def texts_of(name, position, opcode):
    """The lines at which a recording's instructions of one opcode are placed."""
    launch, code = recorded(name, position)
    (code,) = localise([code], book().is_library, None, None, True)
    program = Program(code, book(), launch.block[0])
    places = Placer(program).places()
    found = {places[i] for i in program.flow.running if program.code[i].opcode == opcode}
    return [program.texts[file][line - 1] for file, line, _ in found]


@pytest.mark.parametrize(
    ("name", "position", "opcode", "spelling"),
    [
        ("bias_gelu", 2, "LDG", r"float\(x\[i\]\)"),  # a bf16 load is an operator in a header
        ("hgemm", 0, "LDS", r"__hfma2\(as\["),
        ("hgemm", 6, "STG", r"\(half2\*\)&c\["),
        ("expert_products", 3, "LDGSTS", r"__pipeline_memcpy_async"),
        ("expert_products", 3, "HMMA", r"mma_sync"),
        ("grid_steps", 0, "BAR", r"this_grid\(\)\.sync"),
        ("atomic_sum", 0, "REDG", r"^    atomicAdd\(out, sum\);"),
        ("gamma_curve", 0, "MUFU", r"powf\(x, gamma\)"),  # NVIDIA's reader gives the lambda's call
        ("quantized_search", 3, "LDS", r"\w\["),  # through a struct's implicit copy
        ("motion_search", 4, "LDG", r"sixteen\(f\."),  # through a function that only loads
        ("triton_rms_norm", 4, "BAR", r"tl\.sum\("),  # Triton records no callers
        ("triton_swiglu_backward", 2, "MUFU", r"tl\.sigmoid\("),
        ("triton_causal_attention", 4, "FMNMX", r"tl\.max"),
        ("triton_causal_attention", 3, "HGMMA", r"tl\.dot\("),
    ],
)
def test_an_instruction_is_placed_where_it_is_written(name, position, opcode, spelling):
    texts = texts_of(name, position, opcode)
    assert texts
    assert [text for text in texts if not re.search(spelling, text)] == []


def test_a_fault_in_a_helper_names_the_call():
    kernel = analysed(*recorded("median_filter", 1))
    place = kernel.best.locations[0]
    assert place.text.startswith("return pixels[")
    assert [each.rpartition("/")[2] for each in place.called_from] == ["median_filter.cu:71"]
    for format in ("text", "md", "html"):
        text = ncu_topdown.render(ncu_topdown.Result(kernels=(kernel,)), format)
        assert re.search(r"called from \S*filter\.cu:71", text)


def test_two_passes_through_one_helper_are_two():
    launch, code = recorded("row_softmax", 2)
    again = Facts(launch, book(), Program(code, book(), launch.block[0]))("site.repeated_loads")
    lines = tuple(replace(at, file="loads.cuh", line=3, callers=at.chain) for at in code.lines)
    program = Program(replace(code, lines=lines), book(), launch.block[0])
    assert Facts(launch, book(), program)("site.repeated_loads") == again > 0


def test_callers_are_shared_like_any_other_path():
    callers = (CallSite("/usr/local/cuda/include/b.h", 2), CallSite("/home/someone/job/k.cu", 3))
    line = CodeLine(0, "NOP", "/usr/local/cuda/include/a.h", 1, callers=callers)
    code = Code((line,), {}, {callers[1].file: "text"})
    (local,) = localise([code], book().is_library, None, None, True)
    assert local.lines[0].callers == (CallSite("b.h", 2, library=True), CallSite("k.cu", 3))
    assert local.sources == {"k.cu": "text"}


@pytest.fixture
def stored(tmp_path):
    """A report, a kernel's symbol, and its lines without callers."""
    path = tmp_path / "report.ncu-rep"
    path.write_bytes(unpacked("bias_gelu"))
    launch, code = recorded("bias_gelu", 2)
    return path, launch.symbol, [replace(line, callers=()) for line in code.lines]


def test_lines_that_the_table_does_not_bear_out_are_left_alone(stored):
    path, symbol, lines = stored
    assert any(line.callers for line in inlining.with_callers(lines, path, symbol, ()))
    assert inlining.with_callers(lines[9:], path, symbol, ()) == tuple(lines[9:])
    assert inlining.with_callers(lines, path, "another", ()) == tuple(lines)


def test_callers_take_the_reports_spelling_of_a_path(stored):
    path, symbol, lines = stored
    lines = [replace(line, file=line.file.replace("/", "\\")) for line in lines]
    found = inlining.with_callers(lines, path, symbol, ())
    assert {at.file for line in found for at in line.callers} == {line.file for line in lines}


def test_a_damaged_table_costs_at_most_the_callers(stored):
    path, symbol, lines = stored
    data, rng = path.read_bytes(), random.Random(1)
    blocks = container.inspect(path).blocks
    binary = next(each for block in blocks for _, each in container.modules(path, block))
    table = Binary(binary).contents(".debug_line")
    kept = set()
    for _ in range(40):
        damaged = bytearray(table)
        for _ in range(30):
            damaged[rng.randrange(len(table))] = rng.choice([0, 0x90, 0xFF, rng.randrange(256)])
        path.write_bytes(data.replace(table, damaged))
        found = inlining.with_callers(lines, path, symbol, ())
        assert [line.text for line in found] == [line.text for line in lines]
        assert all(0 < at.line < 2**31 for line in found for at in line.chain)
        kept.add(any(line.callers for line in found))
    assert kept == {False, True}


def test_a_stored_result_keeps_the_calls(tmp_path):
    path = tmp_path / "report.ncu-rep"
    path.write_bytes(unpacked("median_filter"))
    result = ncu_topdown.analyse(path)
    ncu_topdown.write(result, tmp_path / "result.json")
    places = [
        [at.called_from for kernel in each.kernels if kernel.best for at in kernel.best.locations]
        for each in (result, ncu_topdown.analyse(tmp_path / "result.json"))
    ]
    assert places[0] == places[1]
    assert ("median_filter.cu:71",) in places[0]

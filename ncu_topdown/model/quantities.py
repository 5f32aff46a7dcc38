"""What the model knows a workload by: its counts, the units that work, and the waits."""

import math
from collections.abc import Iterable
from enum import StrEnum
from typing import Self

WARP_SIZE = 32
LINE_BYTES = 128
SECTOR_BYTES = 32
SECTORS_PER_LINE = 4
WORD_BYTES = 4  # a register, and a bank of shared memory
VECTOR_BYTES = 16  # the most that one instruction moves for a thread
SCHEDULERS = 4  # per SM; each issues one instruction per cycle


class Quantity(StrEnum):
    """A name with its unit and meaning, from which the rule reference is made."""

    unit: str
    meaning: str

    def __new__(cls, name: str, unit: str = "", meaning: str = "") -> Self:
        member = str.__new__(cls, name)
        member._value_, member.unit, member.meaning = name, unit, meaning
        return member


class Count(Quantity):
    """Totals over the whole kernel that one fix changes and the next one reads."""

    INSTRUCTIONS = "instructions", "instructions", "Warp instructions executed."
    MEMORY_INSTRUCTIONS = "memory_instructions", "instructions", "Loads, stores and shuffles."
    GLOBAL_LOADS = "global_loads", "instructions", "Loads from global memory."
    GLOBAL_STORES = "global_stores", "instructions", "Stores to global memory."
    ACCESS_BYTES = "access_bytes", "bytes", "What the average global access moves per thread."
    SHARED_LOADS = "shared_loads", "instructions", "Loads from shared memory."
    BARRIERS = "barriers", "instructions", "Barriers passed, summed over warps."
    ROUNDS = "memory_rounds", "waits", "Times that a warp waits for the loads it has issued."
    LOAD_SECTORS = "load_sectors", "sectors", "Sectors that global loads ask for."
    STORE_SECTORS = "store_sectors", "sectors", "Sectors that global stores ask for."
    IDEAL_LOAD_SECTORS = "ideal_load_sectors", "sectors", "What coalesced loads would ask for."
    IDEAL_STORE_SECTORS = "ideal_store_sectors", "sectors", "What coalesced stores would ask for."
    SECTOR_EFFICIENCY = "sector_efficiency", "share", "Sectors needed, of those asked for."
    ATOMIC_SECTORS = "atomic_sectors", "sectors", "Sectors that global atomics update."
    L2_READ = "l2_read_sectors", "sectors", "Sectors that the SMs read from L2."
    L2_WRITTEN = "l2_write_sectors", "sectors", "Sectors that the SMs write to L2."
    DRAM_READ = "dram_read", "bytes", "Bytes read from DRAM."
    DRAM_WRITTEN = "dram_written", "bytes", "Bytes written to DRAM."
    DEVICE_WAVEFRONTS = "device_wavefronts", "wavefronts", "L1 passes for global and local memory."
    SHARED_WAVEFRONTS = "shared_wavefronts", "wavefronts", "L1 passes for shared memory."
    EXCESS_WAVEFRONTS = "excess_wavefronts", "wavefronts", "Those that bank conflicts add."


class Resource(StrEnum):
    """What mechanisms act on. A unit of the rules takes part by its id or by one of its groups."""

    DRAM = "dram"
    LINK = "link"
    L2 = "l2"  # every part of L2, and the paths to it
    L2_ATOMIC = "l2_atomic"
    L2_FILL = "l2_fill"
    L2_IN = "l2_in"
    L2_OUT = "l2_out"
    L2_TAGS = "l2_tags"
    L1_REQUESTS = "l1_requests"
    L1 = "l1"
    LSU = "lsu"
    CORE = "core"  # instruction issue, and the pipes that ordinary instructions take
    ISSUE = "issue"
    ALU = "alu"
    FMA = "fma"
    FP64 = "fp64"
    SPECIAL = "special"
    TENSOR = "tensor"
    TEXTURE = "texture"
    CONSTANT = "constant"
    ADU = "adu"
    LAUNCH = "launch"


class Wait(StrEnum):
    """The waits that mechanisms act on. A `_queue` is the part beyond the unloaded time."""

    MEMORY = "memory"
    MEMORY_QUEUE = "memory_queue"
    SHARED = "shared"
    SHARED_QUEUE = "shared_queue"
    DEPENDENCY = "dependency"
    ISSUE = "issue"
    BARRIER = "barrier"
    FENCE = "fence"
    FETCH = "fetch"


QUEUE = "_queue"


class Unknown(LookupError):
    """The report lacks what the argument names, so there is no estimate."""


def share(part: float, whole: float) -> float:
    """The ratio, kept within 0 and 1; none of nothing."""
    return max(0.0, min(part / whole, 1.0)) if whole > 0 else 0.0


def toward(start: float, end: float, part: float) -> float:
    """The value `part` of the way from `start` to `end`."""
    return start + (end - start) * part


def smooth_maximum(times: Iterable[float], exponent: float) -> float:
    """Two limits that are close get in each other's way, and take longer than either alone."""
    values = list(times)
    if not (top := max(values, default=0.0)):
        return 0.0
    return top * math.pow(sum((each / top) ** exponent for each in values), 1 / exponent)

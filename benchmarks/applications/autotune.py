"""One call of a Triton matmul that tunes itself over four settings: `autotune.py [REPEATS]`.

Triton repeats each setting for a fixed time, so under a profiler it launches far less often. With
149 REPEATS there are about 1,200 launches, as there are without one.
"""

import sys

import torch
import triton
import triton.language as tl

SIZE = 4096
SETTINGS = [(64, 64, 32, 4, 1), (64, 64, 32, 4, 3), (128, 128, 64, 4, 3), (128, 256, 64, 8, 3)]


def repeated(launch, quantiles):
    """As Triton's own benchmark, which clears the L2 cache before each launch."""
    cache = torch.empty(256 << 20, dtype=torch.int8, device="cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    launch()
    times = []
    for _ in range(int(sys.argv[1])):
        cache.zero_()
        start.record()
        launch()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
    return torch.tensor(times).quantile(torch.tensor(quantiles)).tolist()


@triton.autotune(
    [
        triton.Config({"BM": m, "BN": n, "BK": k}, warps, stages)
        for m, n, k, warps, stages in SETTINGS
    ],
    key=["N"],
    do_bench=repeated if sys.argv[1:] else None,
)
@triton.jit
def matmul(a, b, c, N, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, N, BK):
        inner = start + tl.arange(0, BK)
        left = tl.load(a + rows * N + inner[None, :])
        total = tl.dot(left, tl.load(b + inner[:, None] * N + columns), total)
    tl.store(c + rows * N + columns, total.to(tl.float16))


a, b, c = torch.randn(3, SIZE, SIZE, device="cuda", dtype=torch.float16)
matmul[lambda tile: (SIZE // tile["BM"], SIZE // tile["BN"])](a, b, c, SIZE)
torch.cuda.synchronize()

"""Numbers as people read them. Rule texts and templates share these."""

from collections.abc import Callable, Iterable, Sequence

UNKNOWN = "unknown"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 else f"{share:.0%}"


def part(share: float) -> str:
    """A percentage that is 100 only for the whole."""
    return "over 99%" if 0.995 <= share < 1 else percent(share)


def factor(value: float) -> str:
    return f"{value:.0f}x" if value >= 9.95 else f"{value:.{1 if value >= 1.995 else 2}f}x"


def change(speedup: float, outcome: str) -> str:
    """A measured change, as in "1.25x slower"."""
    return f"{max(speedup, 1 / speedup):.2f}x {outcome}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 99.5 else f"{value:.3g}" if abs(value) >= 1e-3 else "0"


def count(value: float) -> str:
    if abs(value) < 1e6:
        return f"{value:,.0f}"
    return _scaled(value / 1e6, ("million", "billion", "trillion"))


def size(value: float) -> str:
    return _scaled(value, ("B", "kB", "MB", "GB", "TB"))


def operations(value: float, unit: str = "OP") -> str:
    """A rate of OP or FLOP. Data sheets stay with tera, into the thousands."""
    return _scaled(value, tuple(f"{prefix}{unit}/s" for prefix in ("", "k", "M", "G", "T")))


def duration(nanoseconds: float) -> str:
    return _scaled(nanoseconds, ("ns", "µs", "ms", "s"))


def shape(sizes: tuple[int, ...]) -> str:
    """A grid or block without its trailing ones."""
    return "x".join(map(str, sizes)).removesuffix("x1").removesuffix("x1")


def shapes(sizes: Iterable[tuple[int, ...]], most: int = 3) -> str:
    """Tensors as PyTorch prints them. An argument without a size is no tensor."""
    return ", ".join([str(list(each)) for each in sizes if each][:most])


def listed(labels: Sequence[str]) -> str:
    """Semicolons keep apart labels that hold commas, as "bf16 matmul, unaligned" does."""
    return ("; " if any("," in each for each in labels) else ", ").join(labels)


def plural(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}" + ("" if amount == 1 else "es" if noun.endswith("ch") else "s")


def _scaled(value: float, units: tuple[str, ...]) -> str:
    step = 0
    while abs(value) >= 999.5 and step < len(units) - 1:
        value, step = value / 1000, step + 1
    return f"{number(value)} {units[step]}"


FORMATS: dict[str, Callable[[float], str]] = {
    "": number,
    "pct": percent,
    "x": factor,
    "count": count,
    "bytes": size,
    "rate": lambda value: f"{size(value)}/s",
    "time": duration,
}

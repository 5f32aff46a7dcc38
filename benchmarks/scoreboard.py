"""Score the advice: `python benchmarks/scoreboard.py [-v] [--totals] [SET...]`. Needs no GPU.

A SET is `fitted`, `ladders` or `sealed`, or a folder of other people's ladders with a `pairs.tsv`.
`-v` prints each case. `--totals` scores ladders as if they were exports. Looking at the sealed
cases one by one ends their use as a sealed set. docs/accuracy.md defines each score.
"""

import sys
from pathlib import Path

import ladders
import pairs
import records
from recordings import ZOO

SETS = ("fitted", "ladders", "sealed")


def main(arguments):
    totals, loaded = "--totals" in arguments, {}
    for name in [word for word in arguments if not word.startswith("-")] or SETS:
        if name == "fitted":
            kind, cases = pairs, pairs.load(ZOO / name)
        elif name in SETS and not any((ZOO / name).glob("*.json")):
            print(f"There are no recorded ladders in {name}.", "", sep="\n")
            continue
        elif name in SETS:
            kind, cases = ladders, ladders.load(ZOO / name, totals)
        else:
            kind, cases = ladders, ladders.load_published(Path(name), totals)
        # A sealed set shows its cases only when it is asked for by name.
        if "-v" in arguments and (name != "sealed" or name in arguments):
            print(*map(kind.detail, cases), "", sep="\n")
        print(*kind.table(name, cases), "", sep="\n")
        loaded[name] = cases
    if {"fitted", "ladders"} <= loaded.keys() and not totals:
        print(*records.table(records.records(loaded["fitted"], loaded["ladders"])), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])

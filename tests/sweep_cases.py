"""A recorded sweep, and the profile of one of its settings."""

import knobs
from support import SWEEPS, analysed, book, recorded
from sweeps import Sweep

from ncu_topdown.analysis.kernel import reason


def sweep(name):
    return Sweep(SWEEPS / f"{name}.json")


def workload_of(name, setting):
    found = recorded(name, sweep(name).profiled.index(setting))
    return reason(*found, book()).advisor.baseline.workload


def case_of(name, setting):
    found = recorded(name, sweep(name).profiled.index(setting))
    return knobs.Case(sweep(name), setting, analysed(*found))

"""Validated rules, with the look-ups that the analysis needs."""

import re
from collections import defaultdict
from functools import cached_property

from ncu_topdown.launch import Wanted
from ncu_topdown.rulebook.schema import Gpu, RuleFile, Threshold, Vendor, Verdict

ROOT = "kernel"
FALLBACK_GPU = "default"


class Rulebook:
    def __init__(self, rules: RuleFile) -> None:
        self.rules = rules
        self._classes: dict[str, frozenset[str]] = {}
        self._vendors: dict[str, str | None] = {}

    @cached_property
    def wanted(self) -> Wanted:
        rules = self.rules
        names = (name for m in rules.metrics.values() for name in (*m.names, *m.labels))
        patterns = (pattern for family in rules.families.values() for pattern in family)
        return Wanted(
            metrics=frozenset(names),
            prefixes=tuple(pattern.partition("*")[0] for pattern in patterns),
            counters=frozenset(name for names in rules.counters.values() for name in names),
            timelines=tuple(name for each in rules.timelines.values() for name in each.names),
        )

    @cached_property
    def timing_metrics(self) -> frozenset[str]:
        return frozenset(name for names in self.rules.timing.values() for name in names)

    @cached_property
    def thresholds(self) -> dict[str, float]:
        entries = self.rules.thresholds.items()
        return {name: e.value if isinstance(e, Threshold) else e for name, e in entries}

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """In the order in which they are tried."""
        verdicts = self.rules.verdicts
        ahead = defaultdict(list)
        for name, verdict in verdicts.items():
            ahead[verdict.before].append(name)

        def ordered(names: list[str]) -> list[str]:
            return [each for name in names for each in (*ordered(ahead[name]), name)]

        return {name: verdicts[name] for name in ordered(ahead[None])}

    @cached_property
    def children(self) -> dict[str | None, list[str]]:
        found = defaultdict(list)
        for name, node in self.rules.tree.items():
            if node.enabled:
                found[node.parent].append(name)
        return found

    def classes_of(self, opcode: str) -> frozenset[str]:
        """The opcode classes of, say, `LDG`. None of them: the opcode is unknown to us."""
        if opcode not in self._classes:
            patterns = self.rules.opcodes.items()
            self._classes[opcode] = frozenset(n for n, p in patterns if re.fullmatch(p, opcode))
        return self._classes[opcode]

    def stall_reason(self, family: str, metric: str) -> str | None:
        """The reason that a metric of a family measures, under the name that the ratios use."""
        for pattern in self.rules.families[family]:
            prefix, _, suffix = pattern.partition("*")
            if metric.startswith(prefix) and metric.endswith(suffix):
                reason = metric[len(prefix) : len(metric) - len(suffix)]
                if reason.isidentifier() and not reason.endswith("_not_issued"):
                    return self._sampled_names.get(reason, reason)
        return None

    @cached_property
    def _sampled_names(self) -> dict[str | None, str]:
        return {stall.sampled_as: name for name, stall in self.rules.stalls.items()}

    def gpu(self, capability: float | None) -> tuple[Gpu, dict[str, float]]:
        """The table's entry for a compute capability, and its values with those it inherits."""
        gpus = self.rules.gpus
        matches = [gpu for gpu in gpus.values() if capability in gpu.capabilities]
        chain = [matches[-1] if matches else gpus[FALLBACK_GPU]]
        while chain[-1].like:
            chain.append(gpus[chain[-1].like])
        tables = [gpus[FALLBACK_GPU], *reversed(chain)]
        return chain[0], {name: value for gpu in tables for name, value in gpu.values.items()}

    def is_library(self, file: str) -> bool:
        path = file.replace("\\", "/")
        return any(re.search(pattern, path) for pattern in self.rules.libraries.values())

    def is_framework(self, file: str) -> bool:
        """Whether a stack frame's file or binary is not the user's own."""
        path = file.replace("\\", "/")
        patterns = self.rules.frameworks.values()
        return self.is_library(file) or any(re.search(each, path) for each in patterns)

    def vendor_of(self, name: str) -> str | None:
        """By a kernel's name alone."""
        if name not in self._vendors:
            entries = self.rules.vendors.items()
            patterns = (
                (n, each.kernel if isinstance(each, Vendor) else each) for n, each in entries
            )
            self._vendors[name] = next((n for n, p in patterns if p and re.search(p, name)), None)
        return self._vendors[name]

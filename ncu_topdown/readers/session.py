"""Read a set of files: every launch first, then the code of those that matter."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ncu_topdown.errors import InputError
from ncu_topdown.launch import Code, Launch, Wanted
from ncu_topdown.readers import inputs, packed
from ncu_topdown.readers.pool import Failure, Pool, Request
from ncu_topdown.result import Notice
from ncu_topdown.text import formats

if TYPE_CHECKING:
    from ncu_topdown.readers.container import Container, Slice

Progress = Callable[[str, int, int], None]  # what, done, total
FEW_LAUNCHES = 4  # one worker reads the code of these before a second one has started
_log = logging.getLogger(__name__)


class Session:
    """Owns the workers and the temporary files; use it in a `with` block."""

    def __init__(self, files: Sequence[Path], jobs: int | None, progress: Progress | None) -> None:
        self.warnings: list[Notice] = []
        self.files = files
        self.is_warming_up = False  # its first reply will take half a second
        self._kinds = [inputs.kind_of(file) for file in files]
        self.progress = progress
        self._slices: dict[tuple[int, int], Slice] = {}
        self._containers: dict[int, Container] = {}
        self._cleanup = ExitStack()
        scratch = tempfile.TemporaryDirectory(prefix="ncu-topdown-", ignore_cleanup_errors=True)
        self._folder = Path(self._cleanup.enter_context(scratch))
        self._pool = Pool(self._folder, jobs)
        self._cleanup.callback(self._pool.close)

    def __enter__(self) -> Self:
        if self._containers:  # it was opened early
            return self
        if set(self._kinds) != {"text"}:
            self._pool.warm_up()
        with ExitStack() as unless_opened:
            unless_opened.push(self)
            self._open_lone_report()
            unless_opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def launches(self, wanted: Wanted, decimal: str | None) -> list[Launch]:
        launches: list[Launch] = []
        for index, (file, kind) in enumerate(zip(self.files, self._kinds, strict=True)):
            with _naming(file):
                if kind == "text":
                    from ncu_topdown.readers.exports import read_export

                    rows = read_export(file, wanted, decimal, self.warnings.append)
                    launches += (replace(row, file_index=index) for row in rows)
                    count = len(rows)
                else:
                    count = self._open_report(index)
            size, what = formats.size(file.stat().st_size), "export" if kind == "text" else "report"
            _log.info("%s: %s of %s, %s", file, what, size, formats.plural(count, "launch"))
        launches += self._report_launches(wanted)
        if not launches:
            raise InputError(self.warnings[-1].message)
        return launches

    def rest(self) -> None:
        """Give back the workers' memory; new ones start when they are needed."""
        self._pool.rest()

    def code(self, launches: Sequence[Launch], wanted: Wanted) -> list[Code | None]:
        origins = [launch.origin for launch in launches if launch.origin]
        requests: list[Request] = [(self._slices[o[:2]], wanted, o[2]) for o in origins]
        found: dict[object, Code | None] = {}
        for origin, reply in zip(origins, self._ask("Reading code", requests), strict=True):
            if isinstance(reply, Failure):
                self._lose(origin[:2], reply, "unreadable_code", "it has no source lines")
            else:
                found[origin] = reply
        return [found.get(launch.origin) for launch in launches]

    def _report_launches(self, wanted: Wanted) -> Iterator[Launch]:
        requests: list[Request] = [(part, wanted, None) for part in self._slices.values()]
        with ThreadPoolExecutor(1) as meanwhile:
            extras = {i: meanwhile.submit(_extras, each) for i, each in self._containers.items()}
            replies = self._ask("Reading launches", requests)
        for (file, block), reply in zip(self._slices, replies, strict=True):
            if isinstance(reply, Failure) or len(reply) < self._slices[file, block].block.results:
                self._lose((file, block), reply, "unreadable_launch", "it is left out")
            for action, launch in enumerate([] if isinstance(reply, Failure) else reply):
                yield replace(
                    launch,
                    origin=(file, block, action),
                    clock_control=self._containers[file].clock_control,
                    cache_control=self._containers[file].cache_control,
                    file_index=file,
                    **extras[file].result().get((block, action), {}),
                )

    def _open_lone_report(self) -> None:
        """The code of a few launches is nearly always read, so a worker can get ready for that."""
        if self._kinds in (["report"], ["packed"]):
            with _naming(self.files[0]):
                self.is_warming_up = self._open_report(0) <= FEW_LAUNCHES
        if self.is_warming_up:
            self._pool.warm_up(next(iter(self._slices.values())))

    def _open_report(self, index: int) -> int:
        """Returns how many whole launches it holds."""
        from ncu_topdown.readers import container

        if index in self._containers:
            return sum(block.results for block in self._containers[index].blocks)
        file, is_packed = self.files[index], self._kinds[index] == "packed"
        plain = self._folder / f"{index}.unpacked" if is_packed else file
        whole = packed.unpack(file, plain) if is_packed else True
        with plain.open("rb") as stream:
            start = stream.read(len(container.MAGIC))
        if is_packed and start != container.MAGIC and (whole or start):
            raise InputError("is compressed with zstd, but is not an Nsight Compute report")
        found = container.inspect(plain)
        parts = container.slices(found)
        cut = found.truncated or not whole
        if not parts:
            raise InputError(
                "is cut short or damaged before its first launch; copy or record it again"
                if cut
                else "holds no launches; check that the program ran and that ncu's filters match"
            )
        count = sum(part.block.results for part in parts.values())
        if cut:
            message = f"{file.name} is cut short or damaged; whole launches analysed: {count}."
            self.warnings.append(Notice(code="truncated", message=message))
        self._slices |= {(index, block): part for block, part in parts.items()}
        self._containers[index] = found
        return count

    def _ask(self, what: str, requests: Sequence[Request]) -> list[Any]:
        done = iter(range(1, len(requests) + 1))
        progress = self.progress or (lambda *_: None)
        if requests:
            progress(what, 0, len(requests))
        return self._pool.map(requests, lambda: progress(what, next(done), len(requests)))

    def _lose(self, key: tuple[int, int], reply: object, code: str, outcome: str) -> None:
        from ncu_topdown.readers.container import kernel_name

        position = [other for other in self._slices if other[0] == key[0]].index(key)
        name = kernel_name(self._slices[key]) or "unnamed"
        reason = reply.reason if isinstance(reply, Failure) else "found nothing"
        where = f"{self.files[key[0]].name}: NVIDIA's reader {reason}"
        message = f"{where} on launch {position} ({name}), so {outcome}."
        self.warnings.append(Notice(code=code, message=message))


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _extras(found: "Container") -> dict[tuple[int, int], dict[str, Any]]:
    from ncu_topdown.readers.hosts import launch_fields  # slow to import

    return launch_fields(found)

"""Open a small report before the command has loaded.

NVIDIA's disassembler takes half a second to start, which is half of such a report's time.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ncu_topdown.errors import InputError
from ncu_topdown.readers.session import Progress, Session

MOST_BYTES = 4 << 20  # a larger one would hold up `--help`, or a message about an argument

_opened: list[Session] = []


@contextmanager
def opened(files: Sequence[Path]) -> Iterator[None]:
    """Whatever is wrong with the file is said when it is opened in earnest."""
    with ExitStack() as undo:
        undo.callback(_opened.clear)
        with suppress(InputError, OSError):
            if len(files) == 1 and files[0].stat().st_size <= MOST_BYTES:
                _opened.append(undo.enter_context(Session(files, None, None)))
        yield


def session(files: Sequence[Path], jobs: int | None, progress: Progress | None) -> Session:
    """The one that is open already, if it is the one that is asked for."""
    if not _opened:
        return Session(files, jobs, progress)
    early = _opened.pop()
    if list(early.files) == list(files) and jobs is None:
        early.progress = progress
        return early
    early.close()
    return Session(files, jobs, progress)

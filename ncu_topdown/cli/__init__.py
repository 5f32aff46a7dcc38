"""The `ncu-topdown` command, and its exit status."""

import atexit
import contextlib
import gc
import os
import sys
from importlib import import_module

from ncu_topdown.errors import TopdownError
from ncu_topdown.version import __version__

GATE_FAILED, ERROR, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141
# Most objects live as long as the command, so frequent collections find nothing.
COLLECT_AFTER_OBJECTS = 100_000
_COMMANDS = {"collect": "collect", "explain": "explain", "check-rules": "check_rules"}


class GateFailed(BaseException):
    """The only way to status 1, which Python and click would give for much else."""


def main() -> None:
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    try:
        _run(sys.argv[1:])
    except GateFailed:
        _leave(GATE_FAILED)
    except KeyboardInterrupt:
        _leave(INTERRUPTED)
    except BrokenPipeError:
        _leave(CLOSED_PIPE)
    except SystemExit as request:
        if request.code == GATE_FAILED:
            _leave(CLOSED_PIPE if isinstance(request.__context__, BrokenPipeError) else ERROR)
        raise
    except MemoryError:
        _leave(ERROR, "out of memory; try --jobs 1, a smaller --top, or fewer launches")
    except (TopdownError, OSError) as error:
        _leave(ERROR, str(error))
    except Exception as error:
        import logging

        logging.getLogger("ncu_topdown").info("It failed here:", exc_info=True)
        _leave(ERROR, f"failed with {type(error).__name__}: {error} (-v shows where)")


def _run(arguments: list[str]) -> None:
    if arguments == ["--version"]:
        print(f"ncu-topdown {__version__}", flush=True)
        return
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # The bare command takes files, so subcommands are picked here and not by a command group.
    name = arguments.pop(0) if arguments and arguments[0] in _COMMANDS else ""
    reports = [each for each in arguments if each.endswith((".ncu-rep", ".ncu-repz"))]
    with _reading(reports) if reports and not name else contextlib.nullcontext():
        module = import_module(f"ncu_topdown.cli.{_COMMANDS.get(name, 'analyse')}")
        atexit.register(gc.freeze)  # nor need the last one look through them
        module.main(arguments, f"ncu-topdown {name}".strip())


def _reading(reports: list[str]) -> contextlib.AbstractContextManager[None]:
    """A worker gets ready while the arguments are parsed."""
    from pathlib import Path

    from ncu_topdown.readers import pool

    pool.start_spare()
    from ncu_topdown.readers import early

    return early.opened(list(map(Path, reports)))


def _leave(status: int, message: str = "") -> None:
    with contextlib.suppress(Exception):  # nothing may change the status now
        if message:
            from ncu_topdown.renderers.escape import printable_lines

            print(f"ncu-topdown: {printable_lines(message)}", file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # or it would fail again as Python ends
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)

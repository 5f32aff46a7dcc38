"""A worker process: answers pickled requests on standard input until that closes.

`ncu_report` never frees memory and can crash on a damaged file, so it only ever runs here.
"""

import os
import pickle
import sys
import tempfile
from pathlib import Path

MAX_MESSAGE = 200  # characters


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # the native library may print
    try:
        from ncu_topdown.readers import actions, container
    except ImportError as error:  # no fault of the report's, so it must not look like a crash
        pickle.load(sys.stdin.buffer)
        pickle.dump(ImportError(str(error)), replies)
        replies.flush()
        return
    while True:
        try:
            folder, part, wanted, code_of = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        # Named anew each time: on Windows, a report that was loaded stays locked.
        handle, name = tempfile.mkstemp(".ncu-rep", dir=folder)
        reply: object
        try:
            only = actions.launch_metrics(wanted) if code_of is None else None
            with os.fdopen(handle, "wb") as file:
                file.write(container.extract(part, with_code=code_of is not None, only=only))
            if wanted is None:
                actions.start_disassembler(Path(name))
            elif code_of is None:
                reply = actions.read_launches(Path(name), wanted)
            else:
                reply = actions.read_code(Path(name), wanted, code_of)
        except OSError as error:
            reply = error
        except Exception as error:
            from ncu_topdown.readers.pool import Failure

            reply = Failure(f"failed with {type(error).__name__} ({str(error)[:MAX_MESSAGE]})")
        if os.name != "nt":
            os.unlink(name)
        if wanted is not None:  # or the request only warmed it up, and nobody waits
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    serve()

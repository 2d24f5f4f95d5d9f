"""Running a function in a process of its own.

Parsing a large file, or loading a large library, holds Python's lock for long stretches, and would
freeze the window even from a thread. Here only the result comes back, a little at a time.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, TypeVar

from shapestudio.errors import ShapeStudioError
from shapestudio.progress import checkpoint

R = TypeVar("R")


def apart(work: Callable[..., R], *arguments: Any) -> R:
    """The result of ``work(*arguments)``. Cancelling kills the process."""
    home = str(Path(__file__).parents[1])
    start = f"import sys; sys.path.insert(0, {home!r}); import {__name__} as m; m.serve()"
    command, pipe = [sys.executable, "-P", "-c", start], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as child, ThreadPoolExecutor(1) as pool:
        assert child.stdin and child.stdout
        try:
            # This protocol sends arrays without copying them first.
            pickle.dump((work, arguments), child.stdin, protocol=5)
            child.stdin.close()
            answer = pool.submit(pickle.load, child.stdout)
            while not wait([answer], 0.05).done:
                checkpoint()
        finally:
            child.kill()
    if answer.exception():
        raise ShapeStudioError(
            "The work stopped unexpectedly. It may need more memory than is free."
        )
    if isinstance(result := answer.result(), Exception):
        raise result
    return result


def serve() -> None:
    work, arguments = pickle.load(sys.stdin.buffer)
    try:
        result = work(*arguments)
    except Exception as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)

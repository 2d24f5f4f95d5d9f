"""Running array work on all cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from itertools import chain, islice
from threading import Lock, local
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from shapestudio.progress import checkpoint

T = TypeVar("T")
R = TypeVar("R")

_thread = local()
_limit_lock, _limits = Lock(), list[Any]()
_controller = cache(ThreadpoolController)


@contextmanager
def one_core() -> Iterator[None]:
    """Keep BLAS to one thread. On small matrices, or beside other work, more are slower.

    The limit is the whole process's, so the last thread to leave is the one that lifts it.
    """
    with _limit_lock:
        _limits.append(_limits[0] if _limits else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _limit_lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield ``work(item)`` in order. Work that is already in such a thread starts no more."""

    def step(item: T) -> R:
        checkpoint()
        return work(item)

    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2 or getattr(_thread, "busy", False):
        yield from map(step, chain(first, rest))
        return
    context, waiting = copy_context(), deque[Future[R]]()
    pool = ThreadPoolExecutor(_cores(), initializer=setattr, initargs=(_thread, "busy", True))
    with one_core():
        try:
            for item in chain(first, rest):
                waiting.append(pool.submit(context.copy().run, step, item))
                if len(waiting) > 3 * _cores():
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


@cache
def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()


def blocks(rows: int, row_size: int) -> list[slice]:
    """Runs of rows that are small enough to be worked on inside the processor's cache."""
    step = max(1, 100_000 // row_size)
    return [slice(start, start + step) for start in range(0, rows, step)]

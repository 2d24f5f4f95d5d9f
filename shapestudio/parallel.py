"""Running array work on all cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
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


def in_threads(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Yield ``work(item)`` in order. Work that is already in such a thread starts no more."""

    def step(item: T) -> R:
        checkpoint()
        return work(item)

    if len(items) < 2 or getattr(_thread, "busy", False):
        yield from map(step, items)
        return
    from joblib import cpu_count

    context = copy_context()
    pool = ThreadPoolExecutor(cpu_count(), initializer=setattr, initargs=(_thread, "busy", True))
    with one_core():
        try:
            yield from pool.map(lambda item: context.copy().run(step, item), items)
        finally:
            pool.shutdown(cancel_futures=True)

"""Work on many photos: in order, a few at a time, on all cores or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from threading import Event, Lock
from time import monotonic
from typing import Any, TypeVar

from shapestudio.errors import ShapeStudioError
from shapestudio.progress import checkpoint, steps

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Batch:
    """Where the work runs."""

    #: The address of a Dask scheduler, whose workers see the photos at the same paths.
    scheduler: str | None = None
    in_process: bool = False
    #: The most items that one task gets.
    largest: int = 16

    def run(
        self,
        work: Callable[[Any, Sequence[T]], list[R]],
        shared: Any,
        items: Callable[[], Iterable[T]],
    ) -> Iterator[R]:
        """Yield the results of ``work(shared, some_items)``, one for each item.

        The items are gone through once to count them, and again as the work needs them.
        """
        total = sum(1 for _ in items())
        size = self.largest if self.in_process else max(1, min(self.largest, total // 16))
        tasks = _lots(items(), size)
        if self.scheduler:
            done = _on_cluster(self.scheduler, work, shared, tasks)
        elif self.in_process or total < 6:
            done = (work(shared, task) for task in tasks)
        else:
            done = _on_cores(work, shared, tasks)
        return steps(chain.from_iterable(done), total)


def _lots(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


# All batches share one pool of processes, which serves one at a time.
_cores = Lock()


def _on_cores(work: Callable[..., Any], shared: Any, tasks: Iterator[Any]) -> Iterator[Any]:
    from joblib import Parallel, cpu_count, delayed

    while not _cores.acquire(timeout=0.1):
        checkpoint()
    stopped = Event()
    try:
        # joblib does not wait for results to be used, so it gets only so many tasks at a time.
        for lot in _lots(tasks, 64 * cpu_count()):
            wanted = takewhile(lambda _: not stopped.is_set(), lot)
            jobs = (delayed(work)(shared, task) for task in wanted)
            results = Parallel(n_jobs=-1, return_as="generator", batch_size=1)(jobs)
            while (result := next(results, None)) is not None:
                yield result
    except GeneratorExit:
        # Killing the workers can leave the pool broken, so they finish what they have.
        stopped.set()
        deque(results, maxlen=0)
    finally:
        _cores.release()


def _on_cluster(
    address: str, work: Callable[..., Any], shared: Any, tasks: Iterator[Any]
) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise ShapeStudioError("A cluster needs Dask: pip install distributed") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError):
        raise ShapeStudioError(f"No Dask scheduler answers at {address}.") from None
    with client:
        # As a task, unlike scattered data, the shared value is made again if its worker dies.
        common = client.submit(next, iter([shared]), pure=False)
        waiting: deque[Any] = deque()
        for task in tasks:
            waiting.append(client.submit(_unpacked, work, common, _Opaque(task), pure=False))
            if len(waiting) > 4 * max(2, sum(client.nthreads().values())):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


class _Opaque:
    """Keeps Dask from searching a value for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unpacked(work: Callable[..., Any], shared: Any, task: _Opaque) -> Any:
    return work(shared, task.value)


def every(seconds: float, items: Iterable[T]) -> Iterator[list[T]]:
    """Gather items into lists, one for each stretch of time."""
    some, began = [], monotonic()
    for item in items:
        some.append(item)
        if monotonic() - began > seconds:
            yield some
            some, began = [], monotonic()
    if some:
        yield some

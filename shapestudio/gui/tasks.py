"""Slow work, off the window's thread. A worker takes values and returns values."""

import gc
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from math import inf
from pathlib import Path
from threading import Event, RLock
from time import monotonic, sleep
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from shapestudio.errors import ShapeStudioError
from shapestudio.progress import Cancelled, Watcher, checkpoint, watched

#: The modules that opening a study needs, then plots, then work on photos, then everything.
BASIC = (
    "files.exchange",
    "files.homes",
    "gui.workbench",
    "gui.views.digitize",
    "gui.commands.opening",
)
PLOTS = ("gui.views.shapes", "gui.views.density", "gui.views.statistics")
VISION = (*PLOTS, "vision.tracing", "vision.edges", "vision.suggestion.suggester", "study.checks")
ANALYSIS = (*VISION, "gui.views.classify", "gui.report")

_importing = RLock()


def load(modules: tuple[str, ...]) -> None:
    """Import on one thread at a time, since SciPy's circular imports fail when two race."""
    for name in modules:
        _load_one(name)


@cache
def _load_one(name: str) -> None:
    with _importing:
        import_module(f"shapestudio.{name}")
    # Libraries stay for good, and a walk through them would stall the window for 100 ms.
    gc.freeze()


@dataclass(eq=False)
class Run(Watcher):
    """One request. If its task has a title, the status bar shows its progress and can stop it."""

    task: Any = None
    done: int = 0
    total: int = 0
    #: Whether nobody waits for its results any longer.
    dropped: bool = False
    _paused: float = field(default_factory=monotonic)

    def check(self) -> None:
        """Give way to the window now and then."""
        super().check()
        if monotonic() - self._paused > 0.005:
            # Small NumPy calls let go of Python's lock too briefly for another thread to take it.
            sleep(0.0001)
            self.task.workers.free.wait(0.03)
            self._paused = monotonic()


class Workers(QObject):
    """The threads, and everything that runs on them."""

    _arrived = Signal(object)
    failed = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.runs: list[Run] = []
        #: Set unless the window is building or painting something.
        self.free = Event()
        self.free.set()
        self._writing: dict[Path, Task] = {}
        self._pool = ThreadPoolExecutor(16, "window")
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """Have workers wait at their checkpoints, so that the window's own work is done sooner."""
        self.free.clear()
        try:
            yield
        finally:
            self.free.set()

    def _deliver(self, call: Callable[[], None]) -> None:
        with self.held_back():
            call()

    def submit(self, run: Run, job: Callable[[], None]) -> None:
        self.runs.append(run)
        self._pool.submit(job)

    def send(self, call: Callable[[], None]) -> None:
        """Make a call on the window's thread."""
        self._arrived.emit(call)

    def writing(self, path: Path) -> "Task":
        """The slot for writing one file."""
        return self._writing.setdefault(
            path, Task(self, f"Writing {path.name}", ANALYSIS, lasting=True)
        )

    @property
    def unfinished(self) -> bool:
        """Whether anything runs that must not be cut off."""
        return any(run.task.lasting and not run.dropped for run in self.runs)

    def stop(self) -> None:
        for run in self.runs:
            run.task.cancel()
        self._pool.shutdown()


class Task:
    """A slot for one kind of work, in which the newest request cancels the older one.

    A ``patient`` task lets the older one finish first, so that a slider gets a stream of results.
    Of the requests that wait, it keeps the newest about each subject.

    A ``lasting`` task saves the user's work, so the study is not left until it ends.
    """

    def __init__(
        self,
        workers: Workers,
        title: str = "",
        needs: tuple[str, ...] = VISION,
        patient: bool = False,
        lasting: bool = False,
    ) -> None:
        self.workers, self.title, self.needs, self.patient = workers, title, needs, patient
        self.lasting, self.stoppable = lasting, True
        #: When the work began that is going on, in one request or a chain of them, and last ran.
        self.began = self._ran = -inf
        #: Called when the user has stopped it.
        self.on_cancel: Callable[[], None] = lambda: None
        self._run: Run | None = None
        self._waiting: dict[object, tuple[Any, ...]] = {}

    @property
    def busy(self) -> bool:
        return self._run is not None

    def cancel(self) -> None:
        if self._run:
            self._run.cancelled = self._run.dropped = True
        self._run, self._waiting = None, {}

    def stop(self) -> None:
        """Cancel for the user. Lasting work that is past stopping still gives its result."""
        if self.lasting and self._run:
            self._run.cancelled = True
        else:
            self.cancel()
            self.on_cancel()

    def start(
        self,
        work: Callable[[], Any],
        on_result: Callable[[Any], object] | None = None,
        on_error: Callable[[ShapeStudioError], object] | None = None,
        on_finish: Callable[[], object] | None = None,
        subject: object = None,
    ) -> None:
        """Run ``work``. If it returns an iterator, each item is a result."""
        if self.patient and self._run:
            self._waiting.pop(subject, None)
            self._waiting[subject] = work, on_result, on_error, on_finish
            return
        if self._run:
            self.cancel()
        elif monotonic() - self._ran > 0.01:
            self.began = monotonic()
        run = self._run = Run(task=self)
        run.on_progress = lambda done, total: vars(run).update(done=done, total=total)

        def deliver(result: Any) -> None:
            if on_result and not run.dropped:
                on_result(result)

        def finish(error: BaseException | None) -> None:
            self.workers.runs.remove(run)
            if run.dropped:
                return
            self._run, self._ran = None, monotonic()
            if self._waiting:
                self.start(*self._waiting.pop(next(iter(self._waiting))))
            if isinstance(error, Cancelled):
                self.on_cancel()
            elif isinstance(error, ShapeStudioError):
                if on_error:
                    on_error(error)
                else:
                    self.workers.failed.emit(str(error))
            elif error:
                raise error
            elif on_finish:
                on_finish()

        def job() -> None:
            error: BaseException | None = None
            try:
                load(BASIC)
                load(self.needs)
                with watched(run):
                    checkpoint()
                    if isinstance(result := work(), Iterator):
                        for item in result:
                            self.workers.send(partial(deliver, item))
                            checkpoint()
                    else:
                        self.workers.send(partial(deliver, result))
            except Cancelled:
                # A new one has no traceback, so what the work held is let go on this thread.
                error = Cancelled()
            except BaseException as raised:
                error = raised
            self.workers.send(lambda: finish(error))

        self.workers.submit(run, job)

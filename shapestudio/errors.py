"""The errors that bad input raises, and the wording they share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class ShapeStudioError(ValueError):
    """Bad input. The message names the file, line or specimen, and what to do."""


class SpecimenError(ShapeStudioError):
    """A problem with some rows of an array, which callers that know their names can reword."""

    def __init__(self, rows: Iterable[int], problem: str) -> None:
        self.rows = [int(row) for row in rows]
        self.problem = problem
        super().__init__(self.rows, problem)

    def __str__(self) -> str:
        noun = "Specimen" if len(self.rows) == 1 else "Specimens"
        return f"{noun} {listed([row + 1 for row in self.rows])}: {self.problem}"


@contextmanager
def naming(names: Sequence[str]) -> Iterator[None]:
    """Put these names in place of the row numbers of any `SpecimenError` raised inside."""
    try:
        yield
    except SpecimenError as error:
        who = listed([names[row] for row in error.rows])
        raise ShapeStudioError(f"{who}: {error.problem}") from None


def listed(items: Sequence[object], most: int = 6) -> str:
    """Join items as in a sentence: "a, b and c", or "a, b and 12 more"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Give "1 photo" or "1,200 photos"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def one_of(value: object, choices: Iterable[str], name: str) -> None:
    """Refuse a setting that is not among its choices."""
    allowed = list(choices)
    if value not in allowed:
        raise ShapeStudioError(f"{name} must be one of {', '.join(allowed)}; not {value!r}.")

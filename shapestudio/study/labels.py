"""Edits to label columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PureWindowsPath

from shapestudio.errors import ShapeStudioError, counted, listed
from shapestudio.study.values import Specimen, Study
from shapestudio.vision.stamps import SUFFIXES

_ROLES = ("classes", "individual", "average_by")


def set_labels(study: Study, values: Mapping[int, Mapping[str, str]]) -> Study:
    """Set labels by specimen id and column. New columns are added; empty text clears a label."""

    def relabelled(specimen: Specimen) -> Specimen:
        labels = {**specimen.labels, **{c: v.strip() for c, v in values[specimen.id].items()}}
        return specimen.but(labels={column: value for column, value in labels.items() if value})

    named = (column for labels in values.values() for column in labels)
    columns = tuple(dict.fromkeys([*study.columns, *named]))
    return study.updated(map(relabelled, study.each(values))).but(columns=columns)


def set_label(study: Study, ids: Iterable[int], column: str, value: str) -> Study:
    return with_classes(set_labels(study, {id: {column: value} for id in ids}))


def _free_name(study: Study, name: str) -> str:
    if not name.strip() or name.strip() in study.columns:
        raise ShapeStudioError("A label column needs a name that no other column has.")
    return name.strip()


def add_column(study: Study, name: str) -> Study:
    name = _free_name(study, name)
    return study.but(columns=(*study.columns, name)).configured(
        classes=study.settings.classes or name
    )


def rename_column(study: Study, old: str, new: str | None) -> Study:
    """Rename a column, or with None remove it."""
    name = "" if new is None else _free_name(study, new)

    def relabelled(specimen: Specimen) -> Specimen:
        renamed = {name if c == old else c: value for c, value in specimen.labels.items()}
        renamed.pop("", None)
        return specimen.but(labels=renamed)

    columns = tuple(filter(None, (name if column == old else column for column in study.columns)))
    roles = {role: name for role in _ROLES if getattr(study.settings, role) == old}
    changed = study.updated(relabelled(s) for s in study.specimens if old in s.labels)
    return changed.but(columns=columns).configured(**roles)


def with_classes(study: Study) -> Study:
    """Settle the roles of new columns: one named "individual" is that, and the first that could
    hold the classes does."""
    named = [column for column in study.columns if column.casefold() == "individual"]
    if named and not study.settings.individual:
        study = study.configured(individual=named[0])
    if study.settings.classes:
        return study
    for column in (column for column in study.columns if column not in named):
        values = [s.labels[column] for s in study.specimens if column in s.labels]
        if 2 <= len(set(values)) <= max(2, len(values) / 2) and not is_measurement(values):
            return study.configured(classes=column)
    return study


def is_measurement(values: Sequence[str]) -> bool:
    """Whether labels are a quantity and not codes for groups: numbers, with fractions or many."""
    try:
        numbers = {float(value) for value in set(values)}
    except ValueError:
        return False
    return len(numbers) > 2 and (
        any(not number.is_integer() for number in numbers) or len(numbers) > 0.6 * len(values) > 6
    )


def bare_name(name: str) -> str:
    """A name as it is matched: no folder, photo extension or letter case."""
    path = PureWindowsPath(name.strip())
    return (path.stem if path.suffix.lower() in SUFFIXES else name.strip()).casefold()


def join_labels(study: Study, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Study:
    """Add a table's columns, matching its rows by specimen or photo name. Notes list misfits."""
    exact, loose = defaultdict(set), defaultdict(set)
    for specimen in study.specimens:
        photo = specimen.photo
        paths = [photo.name, f"{photo.parent.name}/{photo.name}"] if photo else []
        for name in (specimen.name, *paths):
            exact[name].add(specimen.id)
            loose[bare_name(name)].add(specimen.id)

    def matches(cell: str) -> set[int]:
        tail = "/".join(PureWindowsPath(cell).parts[-2:])
        return exact.get(cell) or exact.get(tail) or loose.get(bare_name(cell), set())

    reach = [len(set().union(*(matches(row[c]) for row in rows))) for c in range(len(header))]
    if not any(reach):
        example = f", such as {study.specimens[0].name}" if study.specimens else ""
        raise ShapeStudioError(f"No column of the label table holds specimen names{example}.")
    key = reach.index(max(reach))
    known = {column.casefold(): column for column in study.columns}
    names = {c: known.get(n.casefold(), n) for c, n in enumerate(header) if c != key and n}
    values: dict[int, dict[str, str]] = {}
    for row in rows:
        labels = {name: row[c] for c, name in names.items() if row[c]}
        for id in matches(row[key]):
            earlier = values.setdefault(id, {})
            if clash := [n for n, value in labels.items() if earlier.setdefault(n, value) != value]:
                raise ShapeStudioError(
                    f"The label table gives {row[key]} two different values of {clash[0]}. "
                    "Keep one row for each specimen."
                )
    notes = [f"Labelled {counted(len(values), 'specimen')} with {listed([*names.values()])}."]
    if strays := [row[key] for row in rows if not matches(row[key])]:
        notes.append(f"No specimen matches {counted(len(strays), 'row')}: {listed(strays)}.")
    if bare := [s.name for s in study.specimens if s.id not in values]:
        notes.append(f"No row matches {counted(len(bare), 'specimen')}: {listed(bare)}.")
    return with_classes(set_labels(study, values)).but(notes=(*study.notes, *notes))


def labels_in_name(pattern: str, name: str) -> dict[str, str] | None:
    """Cut a name by a pattern such as ``{species}_{site}_*``. None if it does not fit."""
    parts = re.split(r"(\{[^{}]+\}|\*)", pattern)
    columns = [part[1:-1] for part in parts[1::2] if part != "*"]
    if not columns or len(parts) > 25:
        raise ShapeStudioError("Name 1 to 12 parts in braces, as in {species}_{site}_*.")
    # Each part ends at the first place where the text after it fits, so matching takes one pass.
    expression = re.escape(parts[0])
    for field, after in zip(parts[1::2], parts[2::2], strict=True):
        body = ".*" if field == "*" else ".+"
        body = f"{body}?" if after else body
        expression += f"(?>{body if field == '*' else f'({body})'}{re.escape(after)})"
    path = PureWindowsPath(name)
    found = re.fullmatch(expression, path.stem if path.suffix.lower() in SUFFIXES else name)
    return dict(zip(columns, found.groups(), strict=True)) if found else None


def cut_labels(study: Study, pattern: str) -> Study:
    """Fill label columns from the parts of photo names, or specimen names where there is none."""
    found = {
        s.id: labels_in_name(pattern, s.photo.name if s.photo else s.name) for s in study.specimens
    }
    misfits = [study.by_id(id).name for id, labels in found.items() if labels is None]
    notes = [f"The pattern does not fit {listed(misfits)}."] if misfits else []
    labelled = set_labels(study, {id: labels for id, labels in found.items() if labels})
    return with_classes(labelled).but(notes=tuple(notes))

"""Morphologika text: sections in square brackets. y points up."""

import re
from collections import defaultdict
from itertools import chain
from pathlib import Path

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import write_lines
from shapestudio.files.formats.records import (
    MOST_IN_ALL,
    assemble,
    count_of,
    each_upward,
    no_landmarks,
    one_line,
    one_word,
    point_lines,
    three_d,
    whole_points,
    with_links,
)
from shapestudio.files.sheets import Line, numbers
from shapestudio.study.values import Specimen, Study


def recognises(text: str) -> bool:
    return bool(re.search(r"(?im)^[ \t]*\[individuals\]", text[:100_000]))


def read(path: Path, text: str, up: bool | None) -> Study:
    sections: dict[str, list[Line]] = defaultdict(list)
    names, section = [], ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if title := re.fullmatch(r"\[(\w+)\]", line):
            section = title[1].lower()
        elif line and line[0] != "'":
            sections[section].append(Line(number, line.split()))
            names += [line] if section == "names" else []

    def words(name: str) -> list[str]:
        return [word for line in sections[name] for word in line.cells]

    def pairs(name: str, start: int) -> list[list[float]]:
        lines = sections[name]
        if odd := [line.number for line in lines if len(line.cells) != start + 2]:
            raise ShapeStudioError(f"{path.name}, line {odd[0]}: {start + 2} numbers are expected.")
        cells = [[cell.replace(",", ".") for cell in line.cells[start:]] for line in lines]
        return numbers(cells, [line.number for line in lines], path.name).tolist()

    if words("dimensions") == ["3"]:
        raise three_d(path)
    n = count_of("".join(words("individuals")), f"{path.name}, [individuals]", MOST_IN_ALL)
    k = count_of("".join(words("landmarks")), f"{path.name}, [landmarks]")
    if not n * k:
        raise no_landmarks(path)
    if len(sections["rawpoints"]) != n * k or len(names) not in (0, n):
        raise ShapeStudioError(
            f"{path.name} announces {n} individuals of {k} landmarks, but has "
            f"{len(sections['rawpoints'])} points and {len(names)} names."
        )
    shapes = whole_points(np.reshape(pairs("rawpoints", 0), (n, k, 2)))
    columns, values = words("labels"), words("labelvalues")
    if len(values) != n * len(columns):
        raise ShapeStudioError(f"{path.name}: [labelvalues] needs {len(columns)} for each of {n}.")
    cells = iter(values)
    labels = [{column: next(cells) for column in columns} for _ in range(n)]
    groups, row = words("groups"), 0
    for group, size in zip(groups[::2], groups[1::2], strict=False):
        for member in labels[row : (row := row + count_of(size, f"{path.name}, [groups]", n))]:
            member["group"] = group
    specimens = [
        Specimen(row + 1, names[row] if names else str(row + 1), None, shapes[row], labelled)
        for row, labelled in enumerate(
            {c: v for c, v in own.items() if v != "NA"} for own in labels
        )
    ]
    return with_links(assemble(specimens, up is not False), pairs("wireframe", 1))


def write(study: Study, path: Path) -> None:
    specimens = study.specimens
    names = [one_line(specimen.name).lstrip("'[ ") or "_" for specimen in specimens]
    counts = {
        "individuals": len(specimens),
        "landmarks": len(study.scheme.landmarks),
        "dimensions": 2,
    }
    lines = [*(f"[{name}]\n{count}" for name, count in counts.items()), "[names]", *names]
    if study.columns:
        rows = [[s.labels.get(column, "") for column in study.columns] for s in specimens]
        words = [
            " ".join(one_word(c).lstrip("'[") or "NA" for c in r) for r in (study.columns, *rows)
        ]
        lines += ["[labels]", words[0], "[labelvalues]", *words[1:]]
    points = (
        "\n".join([f"'{name}", *point_lines(specimen.landmarks, "NA NA")])
        for name, specimen in zip(names, each_upward(study), strict=True)
    )
    links = [f"{n} {a + 1} {b + 1}" for n, (a, b) in enumerate(study.scheme.links, 1)]
    write_lines(path, chain(lines, ["[rawpoints]"], points, ["[wireframe]"] * bool(links), links))

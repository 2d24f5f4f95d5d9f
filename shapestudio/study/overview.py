"""What a study holds, in numbers and in words."""

from collections import Counter
from typing import Any

from shapestudio.errors import counted, listed
from shapestudio.study.values import Study


def _states(study: Study) -> dict[str, list[str]]:
    """The specimens' names by the state of their landmarks."""
    k = len(study.scheme.landmarks)
    states: dict[str, list[str]] = {"complete": [], "incomplete": [], "overlong": [], "blank": []}
    for specimen in study.specimens:
        there = int(specimen.placed.sum())
        state = "blank" if not there else "complete" if there == k else "incomplete"
        states["overlong" if len(specimen.landmarks) > k else state].append(specimen.title)
    return states


def facts(study: Study, states: dict[str, list[str]] | None = None) -> dict[str, Any]:
    specimens, states = study.specimens, states or _states(study)
    return {
        "specimens": len(specimens),
        "landmarks": len(study.scheme.landmarks),
        "landmark_names": study.scheme.names,
        "complete": len(states["complete"]),
        "incomplete": states["incomplete"] + states["overlong"],
        "not_digitized": len(states["blank"]),
        "curves": len(study.scheme.curves),
        "outlines": sum(s.outline is not None for s in specimens),
        "with_suggestions": sum(s.suggested is not None for s in specimens),
        "with_scale": sum(s.scale is not None for s in specimens),
        "excluded": sum(s.excluded for s in specimens),
        "photos": len({s.photo for s in specimens if s.photo}),
        "labels": {
            column: dict(Counter(s.labels[column] for s in specimens if column in s.labels))
            for column in study.columns
        },
    }


def describe(study: Study) -> list[str]:
    """A few sentences: what is there, and what is incomplete."""
    known = facts(study, states := _states(study))
    n, k = known["specimens"], known["landmarks"] * (study.settings.use != "outlines")
    parts = [
        f"{known['complete']:,} with all {k} landmarks" if k else "",
        f"{known['not_digitized']:,} with none yet" if k and known["not_digitized"] else "",
        f"{counted(known['curves'], 'curve')} each" if known["curves"] else "",
        *(
            f"{known[key]:,} {words}" if known[key] else ""
            for key, words in (
                ("outlines", "with an outline"),
                ("with_suggestions", "with suggestions to review"),
                ("with_scale", "with a scale"),
                ("excluded", "excluded"),
            )
        ),
    ]
    details = ", ".join(filter(None, parts))
    lines = [study.settings.about, counted(n, "specimen") + (f": {details}." if details else ".")]
    if k and (names := states["incomplete"]):
        lines.append(f"Incomplete: {listed(names)}.")
    if k and (names := states["overlong"]):
        lines.append(f"With more than {k} landmarks: {listed(names)}.")
    if 0 < known["with_scale"] < n - (known["not_digitized"] if k else 0):
        lines.append("Only some specimens have a scale, so sizes cannot be compared yet.")
    for column, counts in known["labels"].items():
        lines.append(f"{column}: {listed([f'{v} ({c})' for v, c in counts.items()]) or 'empty'}.")
    return [line for line in lines if line]

"""What the window remembers from one run to the next."""

from pathlib import Path

from PySide6.QtCore import QSettings


def preferences() -> QSettings:
    return QSettings(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, "ShapeStudio", "ShapeStudio"
    )


def recent_studies() -> list[Path]:
    return [Path(name) for name in str(preferences().value("recent", "")).split("\n") if name]


def _places() -> dict[str, str]:
    lines = str(preferences().value("places", "")).split("\n")
    return {path: place for place, _, path in (line.partition("\t") for line in lines)}


def remember(path: Path, workspace: str, current: int | None) -> None:
    """Put a study first among the recent ones, with where the user is in it."""
    recent = [*map(str, dict.fromkeys([path, *recent_studies()]))][:12]
    places = _places() | {str(path): f"{workspace} {current or 0}"}
    preferences().setValue("recent", "\n".join(recent))
    preferences().setValue("places", "\n".join(f"{places.get(p, '')}\t{p}" for p in recent))


def place_in(path: Path) -> tuple[str, int]:
    """The workspace and the specimen that a study was left at; empty and 0 if it is new."""
    workspace, _, current = _places().get(str(path), "").partition(" ")
    return workspace, int(current or 0)

"""The user's data folder, where studies live until they are named."""

from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    return user_data_path("ShapeStudio", appauthor=False).resolve()


def unnamed_folder() -> Path:
    return data_folder() / "studies"

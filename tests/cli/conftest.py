import shutil

import pytest

import shapestudio as ss


@pytest.fixture
def folder(example, tmp_path):
    """Eighteen photos in a folder for each species, and one that is damaged."""
    for specimen in ss.read(example).specimens[:18]:
        (into := tmp_path / "leaves" / specimen.labels["species"]).mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(specimen.photo, into)
    (into / "bad.jpg").write_text("not a photo")
    return tmp_path / "leaves"

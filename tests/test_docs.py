"""The manual's samples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys

import pytest
from real_data import ROOT

import shapestudio as ss

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def samples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if samples(page, "python")], ids=lambda page: page.name
)
def test_the_python_samples_run(page, example, monkeypatch):
    monkeypatch.chdir(example.parent)
    names = {}
    exec("\n".join(samples(page, "python")), names)
    assert names["ss"] is ss


@pytest.mark.usefixtures("with_qt")
def test_the_command_samples_run(tmp_path):
    lines = "".join(samples(ROOT / "docs" / "commands.md", "sh")).splitlines()
    assert len(lines) > 8
    for line in lines:
        run = subprocess.run(
            [sys.executable, "-m", *shlex.split(line)], cwd=tmp_path, capture_output=True, text=True
        )
        assert run.returncode == 0, f"{line}\n{run.stderr}"


def test_links_lead_somewhere_and_every_public_name_is_documented():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    manual = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in ss.__all__ if not re.search(rf"\b{name}\b", manual)] == []

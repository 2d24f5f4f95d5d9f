import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from shapestudio.files.homes import write_example

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "quick",
    max_examples=15,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

try:
    import PySide6.QtWidgets  # noqa: F401

    NO_QT = ""
except ImportError as error:
    NO_QT = f"The window's tests are left out: {error}. Run shapestudio to see what to install."
collect_ignore = ["workflows"] if NO_QT else []


def pytest_addoption(pluginmanager):
    if NO_QT:
        pluginmanager.set_blocked("pytest-qt")


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(NO_QT)


@pytest.fixture
def with_qt():
    if NO_QT:
        pytest.skip(NO_QT)


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """No test reads or writes the user's own settings and studies."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def drawn_example(tmp_path_factory):
    return write_example(tmp_path_factory.mktemp("drawn"))


@pytest.fixture
def example(drawn_example, tmp_path):
    """The path of a copy of the example study, with its photos."""
    return shutil.copytree(drawn_example.parent, tmp_path / "example") / drawn_example.name


@pytest.fixture
def driver(qtbot, tmp_path, monkeypatch):
    """An open window, and the means to work it."""
    from driving import Driver

    with Driver(qtbot, tmp_path, monkeypatch) as made:
        yield made

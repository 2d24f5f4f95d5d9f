"""Benchmarks report what they measure. They assert results, and never times."""

import pytest


@pytest.fixture
def record(request):
    """Adds a line to the table that is printed at the end."""

    def add(what, value):
        request.node.user_properties.append((what, str(value)))

    return add


def pytest_terminal_summary(terminalreporter):
    reports = [
        r for kind in ("passed", "failed", "xfailed") for r in terminalreporter.stats.get(kind, [])
    ]
    for report in sorted(reports, key=lambda report: report.start):
        for what, value in report.user_properties:
            terminalreporter.write_line(f"{what:<58} {value}")

"""Where the icons and resources are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "icons").is_dir() else _PACKAGE.parent

ICONS = _ROOT / "icons"
RESOURCES = _ROOT / "resources"

"""The names of the classification methods. This loads nothing, so menus and help can list them."""

METHODS = {
    "auto": "Automatic",
    "lda": "Linear discriminant",
    "normal": "Complex Normal",
    "kent": "Kent's hybrid",
    "bingham": "Complex Bingham",
    "bingham-saddlepoint": "Complex Bingham, saddlepoint",
    "kernel": "Kernel SH",
    "fragments": "Contour fragments",
    "density": "Density",
    "density-affine": "Density, affine",
    "density-projective": "Density, projective",
}


def suitable(closed: bool, points: int) -> list[str]:
    """The methods that work on outlines, or on this many landmarks."""
    ruled_out = {
        "fragments": not closed,
        "density-affine": points < 4,
        "density-projective": closed or points < 5,
    }
    return [name for name in METHODS if not ruled_out.get(name)]

"""How an outline is to be traced: the settings, and a person's corrections."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Stroke:
    """A brush stroke in the photo's pixels, which paints the object in or out."""

    points: tuple[tuple[float, float], ...]
    radius: float
    inside: bool


@dataclass(frozen=True, slots=True)
class Recipe:
    #: From −1 (take in more) to 1 (take in less). At 0 the threshold is automatic.
    threshold: float = 0.0
    #: Smoothing along the outline, in hundredths of its length.
    smoothing: float = 0.0
    #: A point on the object to trace; None for the main one.
    target: tuple[float, float] | None = None
    strokes: tuple[Stroke, ...] = ()

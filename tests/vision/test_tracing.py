import made
import numpy as np
import pytest

import shapestudio as ss
from shapestudio.shape.outlines import signed_areas
from shapestudio.shape.preshapes import to_complex
from shapestudio.vision.edges import smooth_curve, snapped_curve
from shapestudio.vision.foreground import find_foreground
from shapestudio.vision.recipes import Recipe, Stroke
from shapestudio.vision.suggestion.features import Pyramid
from shapestudio.vision.tracing import trace, trace_every

RING = made.outlines(1, 300)[0][0] * 60 + (170, 110)
ANGLES = np.linspace(0, 2 * np.pi, 400, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
MASK = made.filled(RING, (240, 320))
RULER = [[10, 205], [300, 205], [300, 232], [10, 232]]

SCENES = {
    "dark on light": made.picture([RING]),
    "light on dark": made.picture([RING], ink=(220, 210, 190), paper=(20, 20, 25)),
    "colour alone": made.picture([RING], ink=(170, 90, 90), paper=(80, 130, 120)),
    "uneven light": (made.picture([RING]) * np.linspace(0.45, 1, 320)[:, None]).astype(np.uint8),
    "a ruler": made.picture([RING, RULER]),
    "grey": made.picture([RING])[..., 0],
    "floats": made.picture([RING]) / 255,
    "mask": MASK,
    "inverted mask": np.uint8(255) * ~MASK,
    "alpha": np.dstack([made.picture([], noise=40), np.uint8(255) * MASK]),
}


@pytest.mark.parametrize("name", SCENES)
def test_the_object_is_found_with_no_settings(name):
    outline = ss.trace_outline(SCENES[name], 200)
    assert made.overlap(made.filled(outline, MASK.shape), MASK) > 0.98
    assert signed_areas(to_complex(outline)[None]) > 0
    assert (outline == ss.trace_outline(SCENES[name], 200)).all()


def test_the_edge_is_found_to_a_fraction_of_a_pixel():
    outline = ss.trace_outline(made.picture([CIRCLE * 50 + (150.3, 120.6)]))
    assert abs(outline.mean(axis=0) - (150.3, 120.6)).max() < 0.2
    assert abs(np.hypot(*(outline - (150.3, 120.6)).T) - 50).max() < 0.5


def test_an_object_at_the_border_is_closed_and_doubtful():
    traced = trace(find_foreground(made.picture([RING - (130, 0)])))
    assert (
        made.overlap(
            made.filled(traced.points, MASK.shape), made.filled(RING - (130, 0), MASK.shape)
        )
        > 0.97
    )
    assert "border" in traced.cause


def test_a_blank_photo_is_refused():
    with pytest.raises(ss.ShapeStudioError, match="No object"):
        ss.trace_outline(made.picture([], noise=1))


def test_objects_can_be_picked_cut_and_all_taken():
    centres = [(60, 60), (160, 55), (260, 65), (70, 150)]
    scene = find_foreground(made.picture([*(CIRCLE * 30 + centre for centre in centres), RULER]))
    assert abs(trace(scene, Recipe(target=(255, 70))).points.mean(axis=0) - centres[2]).max() < 1
    assert (
        abs(
            np.array([traced.points.mean(axis=0) for _, traced in trace_every(scene, Recipe())])
            - centres
        ).max()
        < 1
    )
    cut = Recipe(target=(50, 60), strokes=(Stroke(((75, 20), (75, 100)), 3, False),))
    assert trace(scene, cut).points[:, 0].max() == pytest.approx(72, abs=1.5)


def test_curves_pass_through_their_clicks_and_snap_to_the_edge():
    clicks = CIRCLE[[0, 70, 140]] * 80 + (160, 120)
    snapped = snapped_curve(Pyramid(made.picture([CIRCLE * 80 + (160, 120)])), clicks)
    assert abs(np.hypot(*(snapped - (160, 120)).T) - 80).max() < 1.5
    np.testing.assert_allclose(smooth_curve(clicks)[::12], clicks)

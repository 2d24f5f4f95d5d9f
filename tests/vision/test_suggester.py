import pickle

import made
import numpy as np
import pytest
from PIL import Image

import shapestudio as ss
from shapestudio.vision.suggestion.examples import example_of


@pytest.fixture(scope="module")
def leaves(drawn_example):
    specimens = ss.read(drawn_example).specimens[:16]
    return [ss.read_photo(s.photo) for s in specimens], np.array([s.landmarks for s in specimens])


@pytest.fixture(scope="module")
def suggester(leaves):
    return ss.LandmarkSuggester().fit(leaves[0][:6], leaves[1][:6])


def errors(found, truth):
    return np.hypot(*(found.points - truth).T) / np.hypot(*(truth[0] - truth[4]))


def test_it_finds_new_specimens_and_is_sure_of_them(leaves, suggester):
    found = [suggester.suggest(photo) for photo in leaves[0][6:]]
    misses = np.array([errors(*pair) for pair in zip(found, leaves[1][6:], strict=True)])
    assert np.median(misses) < 0.005 and misses.mean() < 0.01
    assert min(each.confidence.mean() for each in found) > 0.5


def test_one_example_is_enough(leaves):
    one = ss.LandmarkSuggester().fit(leaves[0][:1], leaves[1][:1])
    assert np.median(errors(one.suggest(leaves[0][3]), leaves[1][3])) < 0.01


def test_any_rotation_size_and_photo(leaves, suggester):
    turned = Image.fromarray(np.rot90(leaves[0][8], 2)).resize((360, 270))
    page = Image.fromarray(made.picture([[[20, 20], [300, 40], [90, 200]]], (900, 640)))
    page.paste(turned, (500, 340))
    truth = ((719.5, 539.5) - leaves[1][8]) / 2 - 0.5 + (500, 340)
    assert np.median(errors(suggester.suggest(np.asarray(page)), truth)) < 0.01


def test_placed_points_stay_and_point_out_a_mirrored_specimen(leaves, suggester):
    truth = leaves[1][9] * (-1, 1) + (719, 0)
    placed = np.full((10, 2), np.nan)
    placed[[0, 2, 4]] = truth[[0, 2, 4]]
    found = suggester.suggest(leaves[0][9][:, ::-1], placed)
    assert (found.points[[0, 2, 4]] == truth[[0, 2, 4]]).all()
    assert errors(found, truth).max() < 0.03


def test_mirrored_examples_make_it_look_for_mirrored_specimens():
    ring = made.outlines(1, 200, noise=0.3, seed=3)[0][0] * 50 + (160, 120)
    photo, points = made.picture([ring]), ring[::25]
    flipped = points * (-1, 1) + (319, 0)
    both = ss.LandmarkSuggester().learn(
        [example_of(photo, points), example_of(photo[:, ::-1], flipped, mirrored=True)]
    )
    found = both.suggest(np.roll(photo[:, ::-1], 15, axis=0))
    assert found.mirrored and not both.suggest(photo).mirrored
    assert abs(found.points - flipped - (0, 15)).max() < 2


def test_a_photo_with_no_specimen_gets_low_confidence(suggester):
    for photo in (
        made.picture([]),
        made.picture([], noise=60),
        made.picture([[[50, 50], [250, 50], [250, 90], [50, 90]]]),
    ):
        assert suggester.suggest(photo).confidence.mean() < 0.2


def test_missing_landmarks_are_not_learned_from_and_workers_get_the_same_suggester(leaves):
    holed = leaves[1][:4].copy()
    holed[:, 9] = holed[1, 2] = np.nan
    fitted = ss.LandmarkSuggester().fit(leaves[0][:4], holed)
    found = fitted.suggest(leaves[0][6])
    assert np.isnan(found.points[9]).all() and errors(found, leaves[1][6])[2] < 0.03
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fitted)).suggest(leaves[0][6]).points, found.points
    )


def test_bad_input(leaves, suggester):
    with pytest.raises(ss.ShapeStudioError, match="Call fit first"):
        ss.LandmarkSuggester().suggest(leaves[0][0])
    with pytest.raises(ss.ShapeStudioError, match="one set of landmarks for each"):
        ss.LandmarkSuggester().fit(leaves[0][:3], leaves[1][:2])
    with pytest.raises(ss.ShapeStudioError, match=r"placed must be \(10, 2\)"):
        suggester.suggest(leaves[0][0], np.zeros((3, 2)))

"""One contract for every classifier, and validation that cannot be fooled."""

import made
import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import shapestudio as ss
from shapestudio.shape.preshapes import spectrum
from shapestudio.stats.classifiers import fragments
from shapestudio.stats.classifiers.auto import classifier
from shapestudio.stats.classifiers.wrappers import SizeCorrected
from shapestudio.stats.methods import suitable

CASES = [(method, closed) for closed in (False, True) for method in suitable(closed, 8)]


@pytest.fixture(scope="module", params=CASES, ids=str)
def case(request):
    method, closed = request.param
    shapes, labels = (
        made.outlines(75, 60, 3, seed=2) if closed else made.landmarks(75, 8, 3, 0.1, 0.03)
    )
    return classifier(method, closed).fit(shapes[:45], labels[:45]), shapes, labels


def test_it_learns_and_gives_probabilities(case):
    fitted, shapes, labels = case
    chances = fitted.predict_proba(shapes[45:])
    assert fitted.score(shapes[45:], labels[45:]) > 0.9
    assert_allclose(chances.sum(axis=1), 1)
    assert chances.max(axis=1).mean() > 0.7
    assert (fitted.nearest(shapes[:5])[:, 0] == range(5)).all()


def test_pose_and_order_change_nothing(case):
    fitted, shapes, labels = case
    order, others = np.random.default_rng(0).permutation(45), made.posed(shapes)
    again = clone(fitted).fit(others[order], labels[order])
    assert_allclose(
        again.predict_proba(made.posed(shapes[45:], 1)),
        fitted.predict_proba(shapes[45:]),
        atol=2e-3,
    )


def test_a_stranger_is_unlike_every_class(case):
    fitted, shapes, _ = case
    outlines = shapes.shape[1] > 8
    stranger = (
        made.outlines(1, 60, noise=0.6, seed=5)[0]
        if outlines
        else shapes[:1, [0, 1, 2, 3, 7, 6, 5, 4]]
    )
    assert fitted.unlike(stranger)[0]
    assert fitted.unlike(shapes[45:]).mean() <= 0.1


def test_both_exports_give_the_same_answers(case, tmp_path):
    fitted, shapes, _ = case
    between = made.posed((shapes[45:-1] + shapes[46:]) / 2 if shapes.shape[1] == 8 else shapes[45:])
    tests = np.vstack([shapes[45:], between]).astype(np.float32)
    expected = fitted.predict_proba(tests)
    for name in ("m.shapemodel", "m.onnx"):
        ss.save_model(fitted, tmp_path / name)
    assert_allclose(
        ss.load_model(tmp_path / "m.shapemodel").predict_proba(tests), expected, atol=1e-12
    )
    (found,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(
        ["probabilities"], {"shapes": tests}
    )
    assert_allclose(found, expected, atol=1e-4)
    assert (found.argmax(axis=1) == expected.argmax(axis=1)).all()


def test_it_works_inside_scikit_learn(case):
    fitted, shapes, labels = case
    pipeline = make_pipeline(FunctionTransformer(), clone(fitted))
    search = GridSearchCV(
        pipeline, {f"{pipeline.steps[1][0]}__priors": ["data"]}, cv=2, refit=False
    )
    assert cross_val_score(clone(fitted), shapes, labels, cv=2, error_score="raise").mean() > 0.85
    assert search.fit(shapes, labels).best_score_ > 0.85


def test_bad_input_is_explained(case):
    fitted, shapes, labels = case
    with pytest.raises(ss.ShapeStudioError, match="not trained"):
        clone(fitted).predict(shapes)
    with pytest.raises(ss.ShapeStudioError, match="class lone has only one specimen"):
        clone(fitted).fit(shapes[:10], [*labels[:9], "lone"])


@pytest.mark.parametrize("method", [*suitable(False, 8), "fragments"])
def test_random_labels_score_at_chance(method):
    closed = method == "fragments"
    shapes = made.outlines(60)[0] if closed else made.landmarks(60, 40, noise=0.01)[0]
    labels = np.random.default_rng(1).permutation(np.arange(60) % 2)
    assert ss.cross_validate(classifier(method, closed), shapes, labels, folds=4).accuracy < 0.67


def test_groups_keep_copies_from_leaking():
    shapes = np.repeat(made.landmarks(24)[0], 3, axis=0) + np.random.default_rng(0).normal(
        0, 1e-3, (72, 8, 2)
    )
    labels, groups = np.repeat(np.arange(24) % 2, 3), np.repeat(np.arange(24), 3)
    assert ss.cross_validate(ss.DensityClassifier(), shapes, labels).accuracy == 1
    honest = ss.cross_validate(ss.DensityClassifier(), shapes, labels, groups)
    assert honest.folds == 24
    assert honest.interval[0] < honest.chance == 0.5
    assert honest.confusion.sum() == 72


def test_solving_by_halves_is_accurate_on_near_copies():
    points = np.random.default_rng(0).normal(size=(601, 5))
    points[1::2] = points[:-1:2] + 1e-4
    distances = np.sum((points[:, None] - points) ** 2, axis=2)
    _, inverse = fragments._solved(distances, 20, np.full(601, 1e-4), np.eye(601))
    assert_allclose(
        inverse @ (np.exp(-distances / 20) + 1e-4 * np.eye(601)), np.eye(601), atol=1e-7
    )


def test_the_closed_form_is_the_same_as_refitting():
    shapes, labels = made.outlines(48, 80, 3, noise=0.25)
    groups = np.arange(48) % 12
    quick = ss.cross_validate(ss.ContourFragments(), shapes, labels, groups)
    slow = ss.cross_validate(make_pipeline(ss.ContourFragments()), shapes, labels, groups)
    assert quick.accuracy < 1
    assert (quick.predicted == slow.predicted).all()


def test_fragments_ignore_start_winding_and_mirroring_and_go_low_rank(monkeypatch):
    shapes, labels = made.outlines(90, 100, 3, noise=0.06)
    fitted = ss.ContourFragments().fit(shapes[:60], labels[:60])
    for others in (np.roll(shapes, 17, axis=1)[:, ::-1], shapes * [-1, 1]):
        assert_allclose(fitted.predict_proba(others), fitted.predict_proba(shapes), atol=1e-3)
    monkeypatch.setattr(fragments, "EXACT_LIMIT", 40)
    monkeypatch.setattr(fragments, "CENTRES", 24)
    low = ss.ContourFragments().fit(shapes[:60], labels[:60])
    assert len(low.exemplars_) == 24
    assert low.score(shapes[60:], labels[60:]) > 0.9


def test_mirrored_or_other_landmarks_are_refused():
    shapes, labels = made.landmarks(30, classes=2)
    fitted = ss.ComplexNormal().fit(shapes, labels)
    with pytest.raises(ss.ShapeStudioError, match="mirrored"):
        fitted.predict(shapes * [1, -1])
    with pytest.raises(ss.ShapeStudioError, match="trained on 8 points"):
        fitted.predict(shapes[:, :6])


def test_a_tiny_sigma_does_not_underflow():
    shapes, labels = made.landmarks(60, classes=3, noise=0.1)
    assert ss.KernelSH(0.001, 1).fit(shapes[:30], labels[:30]).score(shapes[30:], labels[30:]) > 0.8


def test_projective_density_recognises_objects_from_another_angle():
    shapes, labels = made.landmarks(90, 8, 3, 0.08, 0.01)
    others = made.viewed(shapes[45:], tilt=0.15)
    assert (
        ss.DensityClassifier("projective").fit(shapes[:45], labels[:45]).score(others, labels[45:])
        == 1
    )


def test_size_correction_takes_away_classes_that_differ_only_by_growth(tmp_path):
    shapes, _ = made.landmarks(80, noise=0.02)
    growth = np.random.default_rng(0).uniform(0, 1, 80)
    shapes[:, 0, 0] += 0.5 * growth
    shapes = (ss.align(shapes).shapes * np.exp(growth)[:, None, None]).astype(np.float32)
    corrected = SizeCorrected(ss.LinearDiscriminant())
    assert ss.cross_validate(ss.LinearDiscriminant(), shapes, growth > 0.5, folds=5).accuracy > 0.9
    assert ss.cross_validate(corrected, shapes, growth > 0.5, folds=5).accuracy < 0.65
    ss.save_model(corrected.fit(shapes, growth > 0.5), tmp_path / "m.onnx")
    (found,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"shapes": shapes})
    assert_allclose(found, corrected.predict_proba(shapes), atol=1e-4)


def test_canonical_variates_have_unit_spread_within_classes():
    shapes, labels = made.landmarks(300, classes=3)
    scores = ss.LinearDiscriminant(1e-6).fit(shapes, labels).canonical_variates(shapes)
    within = np.vstack(
        [scores[labels == c] - scores[labels == c].mean(axis=0) for c in set(labels)]
    )
    assert_allclose(spectrum(within)[0], 1, atol=0.01)

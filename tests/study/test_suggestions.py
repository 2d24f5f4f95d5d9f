from dataclasses import replace

import numpy as np

import shapestudio as ss
from shapestudio.study import edits, suggestions
from shapestudio.study.values import Curve


def test_of_many_accepted_specimens_the_last_teach_and_earlier_teachers_stay(
    drawn_example, monkeypatch
):
    monkeypatch.setattr(suggestions, "MOST_EXAMPLES", 3)
    study = edits.set_fields(ss.read(drawn_example), range(2, 55), marks="a" * 10)
    assert [specimen.id for specimen in suggestions.teachers(study)] == [1, 54, 53]
    earlier = suggestions.learn(study.but(specimens=study.specimens[:3]))
    assert suggestions.learn(study, earlier) is earlier


def test_accepted_points_do_not_vouch_for_the_suggester(drawn_example):
    study = edits.remove(ss.read(drawn_example), range(7, 61))
    echoed = edits.set_fields(study, range(2, 7), marks="p" + "a" * 9)
    assert suggestions.own_error(echoed, suggestions.learn(echoed)) is None
    assert 0.001 < suggestions.own_error(study, suggestions.learn(study)) < 0.02


def test_curves_are_suggested_too_and_estimates_teach_nothing(drawn_example):
    study = edits.remove(ss.read(drawn_example), range(6, 61))
    truth = study.by_id(5).landmarks
    midribs = (s.but(curves=(s.landmarks[[0, 8, 9, 4]],)) for s in study.specimens[:4])
    study = study.updated(midribs).but(
        scheme=replace(study.scheme, curves=(Curve("midrib", 5, 0, 4),))
    )
    study = edits.place(
        edits.set_fields(study, [5], landmarks=truth * np.nan), 1, 2, np.zeros(2), "e"
    )
    suggester = suggestions.learn(study)
    assert np.isnan(suggester.examples_[0].points[2])
    assert suggestions.learn(study, suggester) is suggester
    done = [specimen for specimen, _ in suggestions.suggest_all([study], suggester)]
    study = suggestions.take_suggestions(study, done)
    assert 5 not in ss.sample_of(study).ids
    (curve,) = suggestions.accept(study, [5]).by_id(5).curves
    along = np.interp(-curve[:, 1], -truth[[0, 8, 9, 4], 1], truth[[0, 8, 9, 4], 0])
    assert len(curve) == 7 and abs(curve[:, 0] - along).max() < 4

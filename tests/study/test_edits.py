from dataclasses import replace
from pathlib import Path

import made
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shapestudio as ss
from shapestudio.study import edits, labels, schemes
from shapestudio.study.checks import find_slip
from shapestudio.study.merging import merge
from shapestudio.study.values import Curve, Landmark

SHAPES, KINDS = made.landmarks(20, classes=2, apart=0.03, noise=0.02)
STUDY = made.study_of(SHAPES, KINDS)


def named(study, names):
    return study.but(scheme=ss.Scheme(tuple(map(Landmark, names))))


def test_an_edit_shares_what_it_does_not_touch():
    edited = edits.place(STUDY, 3, 1, None, "s")
    assert edited.by_id(3).origins[:3] == ["placed", "skipped", "placed"]
    assert edited.specimens[0] is STUDY.specimens[0]
    assert STUDY.by_id(3).placed.all()


def test_reordering_the_scheme_carries_points_marks_and_links():
    study = edits.place(STUDY, 1, 2, np.array([5, 5]), "e").but(
        scheme=replace(STUDY.scheme, links=((0, 2), (1, 2)))
    )
    order = [2, None, 0, 3]
    scheme = schemes.reordered(study.scheme, list(map(Landmark, "abcd")), order)
    first = schemes.set_scheme(study, scheme, order, []).by_id(1)
    assert_array_equal(first.landmarks, [[5, 5], [np.nan] * 2, SHAPES[0, 0], SHAPES[0, 3]])
    assert (first.marks, scheme.links) == ("e-pp", ((2, 0),))


def test_merging_matches_landmarks_by_name_and_keeps_ids_apart():
    theirs = named(made.study_of(SHAPES[:4, ::-1], KINDS), "HGFEDCBA")
    both = merge(named(STUDY, "abcdefgh"), theirs)
    assert len(both.rows) == 24
    assert_array_equal(both.specimens[20].landmarks, SHAPES[0])


def test_merging_refuses_other_landmarks_and_the_other_handedness():
    with pytest.raises(ss.ShapeStudioError, match="no names to match"):
        merge(STUDY, made.study_of(SHAPES[:, :5]))
    with pytest.raises(ss.ShapeStudioError, match="mirror images"):
        merge(STUDY, made.study_of(SHAPES * [1, -1]))


def test_points_join_the_blank_specimen_on_their_photo():
    blank = ss.Study(
        (ss.Specimen(7, "a.jpg", Path("/a.jpg"), labels={"folder": "x"}),), columns=("folder",)
    )
    (only,) = merge(blank, made.study_of(SHAPES[:1], photo=Path("/a.jpg"))).specimens
    assert (only.id, only.labels, only.placed.all()) == (7, {"folder": "x"}, True)


def test_a_label_table_joins_by_name_and_reports_misfits():
    joined = labels.join_labels(STUDY, ["site", "ID"], [["n", "S1.JPG"], ["s", "s2"], ["s", "zz"]])
    assert [s.labels.get("site") for s in joined.specimens[:3]] == ["n", "s", None]
    assert "No specimen matches 1 row: zz." in joined.notes
    with pytest.raises(ss.ShapeStudioError, match="two different values"):
        labels.join_labels(STUDY, ["id", "site"], [["s1", "n"], ["s1", "s"]])


def test_labels_are_cut_from_names():
    assert labels.labels_in_name("{species}_{site}_*", "oak_hill_12_b.JPG") == {
        "species": "oak",
        "site": "hill",
    }
    assert labels.labels_in_name("*-{n}", "a-1.5.png") == {"n": "1.5"}
    assert labels.labels_in_name("{a}_{b}", "oak.jpg") is None


def test_slips_are_found_and_their_fixes_work():
    assert find_slip(STUDY, 4) is None
    slip = find_slip(swapped := edits.swap(STUDY, 4, 1, 6), 4)
    assert slip.landmarks == (1, 6)
    assert_array_equal(slip.fix(swapped).by_id(4).landmarks, SHAPES[3])
    flipped = edits.set_fields(STUDY, [4], landmarks=SHAPES[3] * [-1, 1])
    assert find_slip(find_slip(flipped, 4).fix(flipped), 4) is None
    assert find_slip(edits.place(STUDY, 4, 2, SHAPES[3, 2] + 0.4), 4).landmarks == (2,)


def test_estimates_are_marked_and_near():
    filled = edits.estimate(edits.place(STUDY, 1, 3, None), [1]).by_id(1)
    assert filled.origins[3] == "estimated"
    assert_allclose(filled.landmarks[3], SHAPES[0, 3], atol=0.25)


def test_samples_name_what_they_leave_out_and_apply_mirroring():
    study = edits.mirror(edits.set_fields(edits.place(STUDY, 2, 0, None), [3], excluded=True), [1])
    sample = ss.sample_of(study)
    assert sample.notes == ["Left out, incomplete: s2."]
    assert sample.ids[:2].tolist() == [1, 4]
    assert_array_equal(sample.shapes[0], SHAPES[0] * [-1, 1])


def test_curves_become_semilandmarks_in_the_direction_of_their_ends():
    study = STUDY.but(scheme=replace(STUDY.scheme, curves=(Curve("c", 3, 0, 1),)))
    sample = ss.sample_of(
        study.updated(s.but(curves=(s.landmarks[[1, 0]],)) for s in study.specimens)
    )
    assert_allclose(sample.shapes[0, 8], 0.75 * SHAPES[0, 0] + 0.25 * SHAPES[0, 1])
    assert sample.sliders.tolist() == [[0, 8, 9], [8, 9, 10], [9, 10, 1]]


def test_sizes_never_mix_units():
    scaled = edits.set_scale(STUDY, range(1, 21), 2, "mm")
    assert_allclose(
        ss.sample_of(edits.set_scale(scaled, [5], 0.2, "cm")).sizes()[0], 2 * ss.align(SHAPES).sizes
    )
    with pytest.raises(ss.ShapeStudioError, match=r"no scale \(s5\)"):
        ss.sample_of(edits.set_fields(scaled, [5], scale=None)).sizes()
    with pytest.raises(ss.ShapeStudioError, match="one unit"):
        ss.sample_of(edits.set_scale(scaled, [5], 1, "cubits")).sizes()


def test_repeats_and_individuals_stay_in_one_fold_and_a_class_of_one_is_named():
    study = labels.set_labels(STUDY, {1: {"who": "x"}, 3: {"who": "x"}, 20: {"kind": "lone"}})
    study = edits.set_fields(study, [5], repeat_of=3).configured(individual="who")
    lesson = ss.lesson_of(study)
    assert lesson.units[0] == lesson.units[2] == lesson.units[4] != lesson.units[6]
    assert "class lone: s20" in lesson.sample.notes[0]
    assert ss.validate(lesson, "lda").folds == 17


def test_averaging_gives_one_shape_for_each_label():
    study = labels.set_labels(STUDY, {id: {"who": f"w{id % 4}"} for id in STUDY.rows}).configured(
        average_by="who"
    )
    space = ss.morphospace(study)
    assert space.sample.names == ["w1", "w2", "w3", "w0"]
    assert space.codes.tolist() == [0, 1, 0, 1]
    assert ss.shape_distance(space.alignment.shapes[0], ss.align(SHAPES[::4]).mean) < 1e-4

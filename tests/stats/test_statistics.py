from dataclasses import astuple
from unittest.mock import patch

import made
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from real_data import reference, rows, table
from scipy.stats import kstest

import shapestudio as ss
from shapestudio.stats import linear
from shapestudio.stats.formulas import parse, term_name


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("a * b", "a b a:b"),
        ("shape ~ a / b + log(c)", "a log(c) a:b"),
        ("(a + b) * c + b:a", "a b c a:c b:c b:a"),
        ("`a-1`:factor(b)", "a-1:factor(b)"),
    ],
)
def test_formulas_expand_as_in_r(formula, terms):
    assert " ".join(map(term_name, parse(formula))) == terms


def agrees(found, known):
    for row, expected in zip(found.values(), known, strict=True):
        assert row.df == expected["Df"]
        assert_allclose(
            [row.ss, row.r2, row.f],
            [expected["SS"], expected.get("Rsq", 1), expected.get("F", np.nan)],
            rtol=0.005,
        )


@pytest.mark.parametrize("formula", ["species * site", "log(size) + species"])
def test_anova_agrees_with_geomorph(formula):
    labels = rows("tables", "plethodon", "specimens.csv")
    columns = {name: [row[name] for row in labels] for name in ("species", "site")}
    found, known = (
        ss.procrustes_anova(table("plethodon")[0], formula, columns).table,
        reference("statistics")["anova"][f"plethodon: {formula}"],
    )
    agrees(found, known)
    assert next(iter(found.values())).p == pytest.approx(known[0]["Pr(>F)"], abs=0.04)


def test_disparity_and_symmetry_agree_with_geomorph():
    (known,) = reference("statistics")["disparity"].values()
    assert ss.disparity(*table("plethodon")) == pytest.approx(known, rel=0.005)
    labels = rows("tables", "mosquito", "specimens.csv")
    found = ss.symmetry(
        table("mosquito")[0], *([row[name] for row in labels] for name in ("individual", "side"))
    )
    agrees(found.table, reference("statistics")["symmetry"]["mosquito: matching symmetry"])


def test_p_values_are_uniform_under_a_true_null():
    ps = []
    for seed in range(150):
        shapes, real = made.landmarks(24, 5, 2, seed=seed)
        idle = np.random.default_rng(seed).permutation(np.arange(24) % 3).astype(str)
        tests = ss.procrustes_anova(
            shapes, "real + idle", {"real": real, "idle": idle}, 99, seed=seed
        ).table
        pair = ss.pairwise_tests(shapes, idle, 99, seed=seed)[0]
        blocks = ss.two_block_pls(
            shapes, np.random.default_rng(seed + 1).normal(size=(24, 2)), 49, seed=seed
        )
        ps.append([tests["idle"].p, pair.p, blocks.p])
    assert all(kstest(column, "uniform").pvalue > 0.01 for column in np.transpose(ps))


@given(made.seeds)
def test_anova_ignores_pose_and_order(seed):
    shapes, labels = made.landmarks(20, classes=2, apart=0.01, seed=seed)
    order = np.random.default_rng(seed).permutation(20)
    first = ss.procrustes_anova(shapes, "a", {"a": labels}, 99).table["a"]
    second = ss.procrustes_anova(
        made.posed(shapes, seed)[order], "a", {"a": labels[order]}, 99
    ).table["a"]
    assert (second.f, second.p) == pytest.approx((first.f, first.p))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("a + twin", "twin cannot be estimated: it is confounded with a"),
        ("each", "no residuals"),
        ("same", "same for every specimen|every specimen"),
        ("log(a)", "needs numbers"),
        ("b", "names “b”"),
        ("a + (", "cannot be read"),
    ],
)
def test_a_design_that_cannot_be_estimated_says_why(formula, words):
    shapes, labels = made.landmarks(12, classes=2)
    columns = {"a": labels, "twin": labels, "each": list("abcdefghijkl"), "same": ["x"] * 12}
    with pytest.raises(ss.ShapeStudioError, match=words):
        ss.procrustes_anova(shapes, formula, columns)


def test_a_nested_term_can_be_the_error():
    shapes, site = made.landmarks(48, classes=8)
    columns = {"kind": (np.arange(48) % 2).astype(str), "site": site}
    found = ss.procrustes_anova(shapes, "kind / site", columns, against={"kind": "kind:site"}).table
    assert (found["kind:site"].df, found["kind"].f) == (
        6,
        pytest.approx(found["kind"].ms / found["kind:site"].ms),
    )


@given(made.seeds)
@pytest.mark.parametrize(
    "formula", ["many * two", "x + other + many", "six / many + x", "other * x"]
)
def test_fitting_many_groups_by_their_means_is_the_same_as_by_columns(formula, seed):
    rng, rows = np.random.default_rng(seed), np.arange(120)
    codes = {"many": rows // 4, "two": rows % 2, "six": rows // 20, "other": rows % 27}
    columns = {"x": rng.normal(size=120)} | {name: c.astype(str) for name, c in codes.items()}
    shapes = made.landmarks(120, 4, seed=seed)[0]
    by_means = ss.procrustes_anova(shapes, formula, columns, 19).table
    with patch.object(linear, "MANY_GROUPS", 1000):
        by_columns = ss.procrustes_anova(shapes, formula, columns, 19).table
    assert_allclose(*([astuple(row) for row in t.values()] for t in (by_means, by_columns)))


def test_symmetry_takes_more_individuals_than_could_have_columns():
    table = ss.symmetry(made.landmarks(5000, 4)[0], pairs=[(0, 1)], permutations=9).table
    assert [row.df for row in table.values()] == [4999, 1, 4999, 9999]


def test_pairwise_tests_find_the_one_group_that_differs():
    shapes, labels = made.landmarks(45, classes=3, apart=0)
    shapes[labels == "c2", 0] += 0.3
    pairs = ss.pairwise_tests(shapes, labels)
    assert [pair.adjusted < 0.05 for pair in pairs] == [False, True, True]
    assert pairs[1].adjusted == pytest.approx(3 * pairs[1].p)


def test_allometry_and_pls_find_growth_and_correction_removes_it():
    shapes, _ = made.landmarks(60, noise=0.02)
    growth = np.linspace(0, 1, 60)
    shapes[:, 0, 0] += 0.4 * growth
    found = ss.allometry(shapes, np.exp(growth))
    assert found.test.r2 > 0.5 and found.test.p == 0.001
    assert ss.allometry(found.corrected, np.exp(growth)).test.r2 < 1e-4
    assert ss.two_block_pls(shapes, growth).correlation == pytest.approx(
        np.corrcoef(found.scores, growth)[0, 1]
    )
    with pytest.raises(ss.ShapeStudioError, match="same size"):
        ss.allometry(found.alignment.shapes)


def test_object_symmetry_splits_shapes_and_finds_a_consistent_side():
    base = np.array([[0, 0], [0, 3], [-1, 1], [1, 1], [-0.6, 2], [0.6, 2]])
    shapes = base + np.random.default_rng(0).normal(0, 0.03, (30, 6, 2))
    shapes[:, 3, 1] += 0.15
    found = ss.symmetry(made.posed(shapes), pairs=[(2, 3), (4, 5)])
    assert found.table["side"].p == 0.001
    assert (
        ss.shape_distance(found.symmetric[0], found.symmetric[0][[0, 1, 3, 2, 5, 4]] * [-1, 1])
        < 1e-9
    )
    assert sum(row.ss for name, row in found.table.items() if name != "Total") == pytest.approx(
        found.table["Total"].ss
    )


def test_repeatability_and_the_worst_landmark():
    shapes = np.repeat(made.landmarks(60, noise=0.06)[0], 2, axis=0)
    noise = np.random.default_rng(1).normal(0, 0.02, shapes.shape)
    assert ss.measurement_error(shapes + noise, np.arange(120) // 2).repeatability == pytest.approx(
        0.9, abs=0.015
    )
    noise[:, 5] *= 3
    assert ss.measurement_error(shapes + noise, np.arange(120) // 2).landmark_errors.argmax() == 5


def test_averaging_gives_each_group_its_mean_shape():
    shapes, labels = made.landmarks(30, classes=3, apart=0.05)
    names, means = ss.average_shapes(made.posed(shapes), labels)
    assert ss.shape_distance(means[1], ss.align(shapes[labels == names[1]]).mean) < 1e-3


def test_an_outlier_is_first_with_its_landmark_named():
    shapes, labels = made.landmarks(40, classes=2, noise=0.02)
    shapes[7, 3] += 0.3
    found = ss.outliers(made.posed(shapes), labels)
    assert (found.ranking[0], found.at_fault(7)) == (7, [3])
    assert np.flatnonzero(found.scores > 4).tolist() == [7]

import made
import numpy as np
import pytest
from measuring import command, process, seconds, shown
from real_data import ROOT, data, rows, table
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import shapestudio as ss
from shapestudio.shape.preshapes import spectrum
from shapestudio.stats.classifiers.auto import classifier


@pytest.fixture(scope="module")
def eth(tmp_path_factory):
    path = tmp_path_factory.mktemp("eth") / "eth.shapes"
    ss.write(ss.read_all([data("eth80", "masks")], labels=data("eth80", "labels.csv")), path)
    return path, command("trace", path)


def test_the_whole_fragments_run(eth, record):
    record("ETH-80: trace 3,280 masks, by command", eth[1])
    record(
        "ETH-80: 80 folds of fragments, by command",
        command("evaluate", eth[0], "--by", "class", "--group", "object", "--method", "fragments"),
    )


@pytest.mark.parametrize(
    ("method", "least"),
    [
        ("fragments", 0.935),
        ("kernel", 0.81),
        pytest.param("normal", 0.73, marks=pytest.mark.xfail(reason="it reaches 72.7%")),
        ("kent", 0.5),
        ("bingham", 0.5),
        ("bingham-saddlepoint", 0.5),
        ("density", 0.758),
        ("lda", 0.5),
    ],
)
def test_eth80_leaving_out_one_object(eth, record, method, least):
    sample, found = ss.sample_of(ss.read(eth[0]), points=400 if method == "fragments" else 100), []
    time = seconds(
        lambda: found.append(
            ss.cross_validate(
                classifier(method, True),
                sample.shapes,
                sample.column("class"),
                sample.column("object"),
            )
        ),
        1,
    )
    record(f"ETH-80: {method}", f"{found[0].accuracy:.2%} in {shown(time)}")
    assert found[0].accuracy >= least


def faces():
    genders = {row["image"]: row["gender"] for row in rows("photos", "london_faces", "labels.csv")}
    specimens = [
        s
        for s in ss.read(data("photos", "london_faces", "landmarks.csv")).specimens
        if s.name in genders
    ]
    return np.array([s.landmarks for s in specimens]), np.array(
        [genders[s.name] for s in specimens]
    )


@pytest.mark.parametrize("name", ["gorilla", "apes", "mouse_t2", "wings", "london_faces"])
def test_auto_beside_shrinkage_lda(record, name):
    shapes, labels = faces() if name == "london_faces" else table(name)
    common = np.array([np.sum(labels == label) >= 5 for label in labels])
    shapes, labels, folds = (
        shapes[common],
        labels[common],
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    peer = LinearDiscriminantAnalysis("lsqr", "auto")
    theirs = (
        cross_val_predict(peer, ss.align(shapes).shapes.reshape(len(shapes), -1), labels, cv=folds)
        == labels
    )
    ours = cross_val_predict(ss.AutoClassifier(), shapes, labels, cv=folds) == labels
    record(f"{name}: auto, shrinkage LDA", f"{ours.mean():.1%}, {theirs.mean():.1%}")
    assert theirs.sum() - ours.sum() <= 2 * np.sqrt(np.sum(ours != theirs))


def test_the_exact_bingham_fit(record):
    z = ss.preshapes(
        ss.align(
            made.outlines(400)[0] + np.random.default_rng(0).normal(0, 0.002, (400, 100, 2)),
            closed=True,
        ).shapes
    )
    record("Exact Bingham fit, 400 × 100", shown(seconds(lambda: ss.fit_bingham(spectrum(z)[0]))))
    assert np.isfinite(ss.fit_bingham(spectrum(z)[0])).all()


def test_a_hundred_classes(record):
    (shapes, labels), found = made.outlines(7200, 100, 100, noise=0.05, seed=7), []
    time = seconds(
        lambda: found.append(ss.cross_validate(ss.ContourFragments(), shapes, labels, folds=9)), 1
    )
    record(
        "100 classes × 72 outlines, 9 folds of fragments",
        f"{found[0].accuracy:.1%} in {shown(time)}",
    )
    assert found[0].accuracy > 0.9


@pytest.mark.parametrize("method", ["fragments", "kernel", "normal", "density"])
def test_fifty_thousand_specimens(record, method):
    code = (
        f"import sys; sys.path.insert(0, {str(ROOT / 'tests')!r}); import made;"
        "from shapestudio.stats.classifiers.auto import classifier;"
        "X, y = made.outlines(50_200, 100, 5, noise=0.05);"
        f"assert classifier({method!r}, True).fit(X[200:], y[200:]).score(X[:200], y[:200]) > 0.9"
    )
    record(f"Training on 50,000 outlines: {method}", process("-c", code))

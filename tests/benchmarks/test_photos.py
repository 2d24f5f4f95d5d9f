import made
import numpy as np
import pytest
from measuring import seconds, shown
from PIL import Image
from real_data import data, photo_set, rows
from scipy.ndimage import binary_fill_holes

import shapestudio as ss
from shapestudio.vision.suggestion.examples import example_of
from shapestudio.vision.suggestion.features import Pyramid


def test_tracing_the_eth80_photos(record):
    classes, scores = (
        {row["photo"].rpartition(".")[0]: row["class"] for row in rows("eth80", "labels.csv")},
        [],
    )
    for photo in data("eth80", "photos").iterdir():
        mask = (
            np.asarray(
                Image.open(
                    data("eth80", "masks", classes[photo.stem], f"{photo.stem}.png")
                ).convert("L")
            )
            > 127
        )
        scores.append(
            made.overlap(
                made.filled(ss.trace_outline(ss.read_photo(photo)), mask.shape),
                binary_fill_holes(mask),
            )
        )
    record(
        "ETH-80 photos: mean IoU, share above 0.9",
        f"{np.mean(scores):.4f}, {np.mean(np.greater(scores, 0.9)):.1%}",
    )
    assert np.mean(scores) >= 0.975 and np.mean(np.greater(scores, 0.9)) >= 0.97


def three_clicks(points):
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    a, b = np.unravel_index(apart.argmax(), apart.shape)
    along, to = points[b] - points[a], points - points[a]
    return [a, b, abs(along[0] * to[:, 1] - along[1] * to[:, 0]).argmax()]


def misses(found, truth):
    return (
        100
        * np.linalg.norm(found - truth, axis=1)
        / np.linalg.norm(truth[:, None] - truth, axis=2).max()
    )


def dlib_misses(train, test):
    """dlib's shape predictor with ml-morph's settings, given each specimen's true box."""
    dlib = pytest.importorskip("dlib")

    def box(points):
        return dlib.rectangle(
            *points.min(axis=0).astype(int).tolist(), *points.max(axis=0).astype(int).tolist()
        )

    options = dlib.shape_predictor_training_options()
    options.tree_depth, options.cascade_depth, options.nu, options.oversampling_amount = (
        4,
        15,
        0.1,
        10,
    )
    options.num_test_splits, options.feature_pool_size, options.num_threads = 20, 500, 2
    shapes = [
        [
            dlib.full_object_detection(
                box(s.landmarks), [dlib.point(*p) for p in s.landmarks.round().astype(int).tolist()]
            )
        ]
        for s in train
    ]
    predictor = dlib.train_shape_predictor([ss.read_photo(s.photo) for s in train], shapes, options)
    found = (predictor(ss.read_photo(s.photo), box(s.landmarks)).parts() for s in test)
    return np.array(
        [
            misses(np.array([(p.x, p.y) for p in parts]), s.landmarks)
            for parts, s in zip(found, test, strict=True)
        ]
    )


@pytest.mark.parametrize("name", ["fly_wings", "london_faces", "grape_leaves", "heliconius_wings"])
def test_suggestions_beside_dlib(record, name):
    train, test = photo_set(name, "train"), photo_set(name, "test")
    given, errors = three_clicks(train[0].landmarks) if name == "heliconius_wings" else [], {}
    for count in (1, 5, 40):
        suggester = ss.LandmarkSuggester().fit(
            (ss.read_photo(s.photo) for s in train[:count]), [s.landmarks for s in train[:count]]
        )
        results = []
        for specimen in test:
            placed = np.full_like(specimen.landmarks, np.nan)
            placed[given] = specimen.landmarks[given]
            found = suggester.suggest(ss.read_photo(specimen.photo), placed)
            results.append(
                np.delete(
                    [misses(found.points, specimen.landmarks), found.confidence], given, axis=1
                )
            )
        errors[count], confidence = np.concatenate(results, axis=1)
        caught = (
            np.mean(confidence[errors[count] > 2] <= np.quantile(confidence, 0.2))
            if (errors[count] > 2).any()
            else 1
        )
        record(
            f"{name}, {count}: median, mean, share of misses in last fifth",
            f"{np.median(errors[count]):.3f}%, {errors[count].mean():.2f}%, {caught:.0%}",
        )
    peer = dlib_misses(train[:40], test)
    record(f"{name}, dlib with 40 and the true box", f"{np.median(peer):.3f}%, {peer.mean():.2f}%")
    assert max(errors[5].mean(), errors[40].mean()) < peer.mean()
    # More examples are no worse, beyond the noise between specimens.
    changes = (errors[40] - errors[5]).reshape(len(test), -1).mean(axis=1)
    assert changes.mean() < 2 * changes.std() / len(test) ** 0.5
    assert np.median(errors[40]) < np.median(errors[5])


@pytest.mark.parametrize("megapixels", [2, 24])
def test_speed_on_large_photos(record, megapixels):
    leaves = photo_set("grape_leaves", "train")[:7]
    images = [Image.open(leaf.photo) for leaf in leaves]
    scales = [(megapixels * 1e6 / (image.width * image.height)) ** 0.5 for image in images]
    photos = [
        np.asarray(i.resize((round(i.width * s), round(i.height * s))))
        for i, s in zip(images, scales, strict=True)
    ]
    points = [leaf.landmarks * scale for leaf, scale in zip(leaves, scales, strict=True)]
    examples = []

    def learn_one_more():
        examples.append(example_of(photos[len(examples)], points[len(examples)]))
        ss.LandmarkSuggester().learn(examples)

    times = [seconds(learn_one_more, 1) for _ in range(6)]
    suggester, pyramid = ss.LandmarkSuggester().learn(examples), Pyramid(photos[6])
    first, placed = suggester.suggest(pyramid), np.full((24, 2), np.nan)
    placed[3] = points[6][3]
    record(f"{megapixels} MP: learn one more, at worst", shown(max(times)))
    record(
        f"{megapixels} MP: suggest 24 landmarks",
        shown(seconds(lambda: suggester.suggest(photos[6]))),
    )
    record(
        f"{megapixels} MP: refit after a click",
        shown(seconds(lambda: suggester.suggest(pyramid, placed, first.points))),
    )
    record(f"{megapixels} MP: trace", shown(seconds(lambda: ss.trace_outline(photos[6]))))
    assert np.median(misses(first.points, points[6])) < 2

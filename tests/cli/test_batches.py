"""Work on many photos: interrupted, given up, and on a cluster that loses a worker."""

import os
import shutil

import numpy as np
import pytest
from commanding import run, table
from numpy.testing import assert_allclose

import shapestudio as ss
from shapestudio.files import parts
from shapestudio.study import batches, edits
from shapestudio.study.outlining import trace_all


def test_a_batch_that_is_given_up_leaves_the_workers_ready(folder):
    study = ss.read(folder)
    abandoned = trace_all([study])
    next(abandoned)
    del abandoned
    assert sum(specimen.outline is not None for specimen, _ in trace_all([study])) == 18


def test_an_interrupted_trace_goes_on_from_where_it_stopped(folder, tmp_path, monkeypatch):
    def interrupted(seconds, outcomes):
        yield [next(outcomes) for _ in range(7)]
        raise KeyboardInterrupt

    run("import", folder, "-o", study := tmp_path / "s.shapes")
    monkeypatch.setattr(parts, "PART", 4)
    with monkeypatch.context() as patch:
        patch.setattr(batches, "every", interrupted)
        run("trace", study, code=1)
    assert "Traced 11 outlines" in run("trace", study).stdout
    assert sum(specimen.outline is not None for specimen in ss.read(study).specimens) == 18


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as made:
        yield made


@pytest.fixture
def on_cluster(cluster, monkeypatch):
    """Runs a command on the cluster, and kills a worker when the first result is in."""

    def go(*words):
        killed, work = [], batches._on_cluster

        def sabotaged(*given):
            results = work(*given)
            yield next(results)
            killed.append(cluster.workers[0].pid)
            os.kill(killed[0], 9)
            yield from results

        cluster.wait_for_workers(2)
        monkeypatch.setattr(batches, "_on_cluster", sabotaged)
        result = run(*words, "--scheduler", cluster.scheduler_address)
        assert killed
        return result

    return go


def test_a_cluster_traces_the_same(on_cluster, folder, tmp_path):
    run("import", folder, "-o", here := tmp_path / "here.shapes")
    shutil.copy(here, there := tmp_path / "there.shapes")
    assert "bad.jpg" in on_cluster("trace", there).stderr
    run("trace", here)
    assert_allclose(*(ss.sample_of(ss.read(path)).shapes for path in (here, there)), atol=1e-3)


def test_a_cluster_suggests_the_same(on_cluster, example):
    study = edits.remove(ss.read(example), range(4, 55))
    ss.write(study, example)
    ss.write(study, there := example.with_name("there.shapes"))
    on_cluster("suggest", there, "--accept")
    run("suggest", example, "--accept")
    own, theirs = (ss.sample_of(ss.read(path)).shapes for path in (example, there))
    assert len(own) == 9 and np.allclose(own, theirs, atol=1e-2)


def test_a_cluster_predicts_the_same(on_cluster, folder, tmp_path):
    run(
        "train",
        folder,
        "--by",
        "folder",
        "--method",
        "lda",
        "-o",
        model := tmp_path / "m.shapemodel",
    )
    own, theirs = (table(how("predict", model, folder)) for how in (run, on_cluster))
    assert len(own) == 19
    for one, other in zip(own, theirs, strict=True):
        assert (one["predicted"], one["note"]) == (other["predicted"], other["note"])
        assert float(one["probability"] or 0) == pytest.approx(
            float(other["probability"] or 0), abs=1e-4
        )

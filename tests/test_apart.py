import os
import time

import pytest

import shapestudio as ss
from shapestudio.apart import apart
from shapestudio.progress import Cancelled, Watcher, watched


def test_results_and_errors_come_back_from_another_process(drawn_example):
    assert apart(os.getpid) != os.getpid()
    assert apart(ss.read, drawn_example).by_id(3).labels == ss.read(drawn_example).by_id(3).labels
    with pytest.raises(ss.ShapeStudioError, match="nowhere cannot be read"):
        apart(ss.read, "nowhere")
    with pytest.raises(ss.ShapeStudioError, match="stopped unexpectedly"):
        apart(os._exit, 1)


def test_cancelling_ends_the_process():
    with watched(Watcher(cancelled=True)), pytest.raises(Cancelled):
        apart(time.sleep, 3600)

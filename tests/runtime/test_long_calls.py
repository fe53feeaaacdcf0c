import threading

import pytest

from coterie.runtime.long_calls import call_with_checkpoints
from coterie.runtime.progress import Progress, listening


def test_the_result_or_the_error_reaches_the_caller():
    assert call_with_checkpoints(lambda: 42) == 42
    with pytest.raises(ZeroDivisionError):
        call_with_checkpoints(lambda: 1 / 0)


def test_cancelling_does_not_wait_for_the_call():
    released, ended = threading.Event(), threading.Event()

    def cancel(*_):
        raise KeyboardInterrupt

    with listening(cancel), Progress("Solving"), pytest.raises(KeyboardInterrupt):
        call_with_checkpoints(lambda: (released.wait(30), ended.set()))
    assert not ended.is_set()
    released.set()

import io
import sys
from types import SimpleNamespace

import pytest

from coterie.runtime import progress


def closed_stream():
    stream = io.StringIO()
    stream.close()
    return stream


@pytest.mark.parametrize("stream", [None, SimpleNamespace(write=len), closed_stream()])
def test_long_work_draws_no_bar_where_standard_error_is_no_open_file(stream, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", -1)
    monkeypatch.setattr(sys, "stderr", stream)
    with progress.Progress("Working") as work:
        work.advance()
    assert work._bar is None

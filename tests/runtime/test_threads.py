import numpy as np
import pytest

from coterie.runtime.threads import allowed_threads, allowing_threads


@pytest.mark.parametrize(("threads", "allowed"), [(1, 1), (np.int64(1), 1), (None, 3)])
def test_an_inner_block_narrows_the_threads_until_it_ends(threads, allowed):
    with allowing_threads(3):
        with allowing_threads(threads):
            assert allowed_threads() == allowed
        assert allowed_threads() == 3

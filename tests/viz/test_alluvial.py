import numpy as np
import pytest
from matplotlib.figure import Figure

from coterie import InputError, TemporalClustering, viz

HISTORY = TemporalClustering(
    {"$a$": [[1, 2, 3], [4, 5], [6]], "b": [[1, 2, 3, 4, 5]], "c": [], "d": [[1, 2]]}
)


def test_blocks_have_their_sizes_and_bands_the_shared_nodes():
    ax = viz.plot_alluvial(HISTORY, ax=Figure().add_subplot())
    assert [block.get_height() for block in ax.patches] == pytest.approx([3, 2, 5, 2])
    assert ax.patches[0].get_facecolor() == ax.patches[2].get_facecolor() != ax.patches[1].get_facecolor()
    merged = ax.patches[2]
    outlines = [path.vertices for path in ax.collections[0].get_paths()]
    arrivals = sorted(tuple(np.sort(each[np.isclose(each[:, 0], merged.get_x()), 1])) for each in outlines)
    np.testing.assert_allclose(np.subtract(arrivals, merged.get_y()), [(0, 3), (3, 5)], atol=1e-9)
    tick = ax.get_xticklabels()[0]
    assert (tick.get_text(), tick.get_parse_math()) == ("$a$", False)
    assert any("1 small block left out" in text.get_text().replace("\n", " ") for text in ax.texts)


def test_a_long_history_is_written_to_a_file(tmp_path):
    ax = TemporalClustering([[[1, 2], [3, 4]]] * 70).plot(path=tmp_path / "flows.svg")
    assert [text.get_text() for text in ax.get_xticklabels()] == [str(int(tick)) for tick in ax.get_xticks()]
    assert "<svg" in (tmp_path / "flows.svg").read_text()


@pytest.mark.parametrize(
    ("history", "options", "reason"),
    [
        ([[1, 2]], {}, "no times or layers"),
        (HISTORY, {"min_size": 9}, "nothing"),
        (HISTORY, {"top_k": 0}, "top_k"),
    ],
)
def test_what_cannot_be_drawn_is_refused(history, options, reason):
    with pytest.raises(InputError, match=reason):
        viz.plot_alluvial(history, **options)

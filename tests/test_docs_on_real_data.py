"""The manual's `py` blocks read networks that belong to others, so they run only where those are."""

from pathlib import Path

import pytest

from tests.support import shared_rows
from tests.test_docs import ROOT, blocks, run_block

FILES = {
    "aucs.csv": ("aucs/edges", "source,target,layer"),
    "school.csv": ("primary-school/edges", "source,target,time"),
    "tribes.csv": ("gahuku-gama/edges", "source,target,weight"),
    "cora.csv": ("cora/edges", "source,target"),
    "topics.csv": ("cora/truth", "node,topic"),
}


@pytest.mark.parametrize("name", ["layers.md", "sides-signs-attributes.md"])
def test_the_examples_of_a_page(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file, (source, header) in FILES.items():
        rows = map(",".join, shared_rows(f"networks/{source}.tsv.gz"))
        Path(file).write_text("\n".join([header, *rows]))
    page, names = ROOT / "docs" / name, {}
    examples = blocks(page, "py")
    assert examples
    for code in examples:
        run_block(code, page, names)

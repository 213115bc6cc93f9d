import os

import saxpy


def test_it_was_compiled_by_the_rows_toolkit():
    assert os.environ["CIMATRIX_CTK_MINOR"] == saxpy.COMPILED_BY

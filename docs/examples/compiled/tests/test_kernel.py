from saxpy import saxpy


def test_saxpy():
    x = list(range(1000))
    assert saxpy(2, x, [1] * 1000) == [2 * one + 1 for one in x]

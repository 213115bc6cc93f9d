import myext
import torch


def test_twice():
    values = torch.arange(1000.0, device="cuda")
    assert torch.equal(myext.twice(values), values * 2)

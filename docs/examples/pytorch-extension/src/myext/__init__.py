from importlib.util import find_spec

import torch

torch.ops.load_library(find_spec("myext._native").origin)
twice = torch.ops.myext.twice

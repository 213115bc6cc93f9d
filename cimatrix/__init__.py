"""A CI matrix generator and GitHub Actions toolkit for CUDA Python libraries."""

__version__ = "0.2.0"

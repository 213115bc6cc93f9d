"""How a difference between a row and what was found is put."""

from ..report.errors import Diagnostic


def difference(what: str, wanted: str, found: str, way_out: str) -> Diagnostic:
    return Diagnostic(f"{what}: wanted {wanted}, found {found}", help=way_out)

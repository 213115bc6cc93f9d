import subprocess
import sys

SCRIPT = """
import sys
from cimatrix.config import plugins
plugins.switch_off()
from cimatrix.config.model import Matrix
Matrix.model_validate({"version": "1"})
assert "importlib.metadata._adapters" not in sys.modules
from importlib.metadata import entry_points, version
assert version("pydantic") == sys.modules["pydantic"].VERSION
assert "cimatrix" in entry_points(group="console_scripts").names
"""


def test_validating_does_not_import_metadata_which_still_works_for_others():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)

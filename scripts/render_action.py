"""Renders the repository's own action.yml from its template. With --check, it only tells whether that is current."""

import sys
from pathlib import Path

from cimatrix.render import workflows
from cimatrix.render.actions import keep_bumps

NOTE = "# Rendered from templates/action.yml.j2 by scripts/render_action.py. Edit the template.\n"


def main() -> None:
    file = Path(__file__).parents[1] / "action.yml"
    old = file.read_text(encoding="utf-8")
    new = keep_bumps(NOTE + workflows.action("cimatrix/runtime"), old, [])
    if "--check" not in sys.argv:
        file.write_bytes(new.encode())
    elif new != old:
        sys.exit("action.yml is stale: run `python scripts/render_action.py`")


if __name__ == "__main__":
    main()

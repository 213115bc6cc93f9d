"""Draws the README's picture. Usage: cimatrix gate ... | python scripts/draw_summary.py > docs/gate.svg"""

import re
import sys
from xml.sax.saxutils import escape

COLUMN = 7.25  # of a 12 px monospace font
LINE = 17
MARGIN = 16


def drawn(line, number):
    text = re.sub(r"\bpassed\b", '<tspan fill="#3fb950">passed</tspan>', escape(line))
    return f'<text x="{MARGIN}" y="{MARGIN + LINE * number}" xml:space="preserve">{text}</text>'


lines = sys.stdin.read().splitlines()
width = round(2 * MARGIN + COLUMN * max(map(len, lines)))
height = 2 * MARGIN + LINE * len(lines)
font = 'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="12" fill="#e6edf3"'
print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {font}>')
print(f'<rect width="{width}" height="{height}" rx="6" fill="#0d1117"/>')
print(*(drawn(line, number) for number, line in enumerate(lines, 1) if line), sep="\n")
print("</svg>")

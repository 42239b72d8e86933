"""Compiles paper.typ, which reads results/. Usage: build.py [OUT.pdf]"""

import sys
from pathlib import Path

import typst

paper = Path(__file__).resolve().parent
typst.compile(
    paper / "paper.typ",
    output=Path(sys.argv[1]) if len(sys.argv) > 1 else paper / "paper.pdf",
    root=paper.parent,
    font_paths=[paper.parent / "src/plot/font"],
    ignore_system_fonts=True,
)

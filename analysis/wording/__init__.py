"""How names, numbers and citations are written, alike in findings, figures and methods."""

"""Numbers as they stand in a sentence."""


def p_text(p: float) -> str:
    text = "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def rounded(value: float, digits: int = 3) -> str:
    """To a few significant digits, with separators in place of an exponent."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"

"""The works that a methods paragraph can cite."""

# By the short form that stands in the text.
WORKS = {
    "Cassidente et al., 2000": "Cassidente E, Yan X, Lee TS (2000). A Bayesian decision approach to evaluate "
    "local and contextual information in spike trains. Neurocomputing 32–33, 1013–1020.",
    "Harris, 2020": "Harris KD (2020). Nonsense correlations in neuroscience. bioRxiv 2020.11.29.402719.",
    "Holm, 1979": "Holm S (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65–70.",
    "Houck, 2012": "Houck KC (2012). Automatically identifying stimuli from firing patterns in the auditory "
    "cortex of rat. Master's thesis, University of Oklahoma.",
    "Hung and Fithian, 2019": "Hung K, Fithian W (2019). Rank verification for exponential families. "
    "Annals of Statistics 47, 758–782.",
    "Martšenko, 2014": "Martšenko K (2014). Using machine learning to analyze brain activity during a "
    "short-term memory task. Bachelor's thesis, University of Tartu.",
    "Nichols and Holmes, 2002": "Nichols TE, Holmes AP (2002). Nonparametric permutation tests for "
    "functional neuroimaging: a primer with examples. Human Brain Mapping 15, 1–25.",
    "Phipson and Smyth, 2010": "Phipson B, Smyth GK (2010). Permutation p-values should never be zero. "
    "Statistical Applications in Genetics and Molecular Biology 9, article 39.",
}


def cite(*works: str) -> str:
    """A citation in parentheses. Each work is a key of `WORKS`."""
    if unknown := set(works) - set(WORKS):
        raise KeyError(f"Add {sorted(unknown)} to WORKS.")
    return f"({'; '.join(works)})"


def references_in(text: str) -> list[str]:
    """The full references of the works that a text cites, by author."""
    return [reference for short, reference in sorted(WORKS.items()) if short in text]

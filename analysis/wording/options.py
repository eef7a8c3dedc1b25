"""How our own names and options are written for a reader."""

from ..text import as_text

# Words that have one spelling wherever they stand, even in the name of a user's column.
SPELLINGS = {
    **{initials: initials.upper() for initials in ("lda", "lfp", "pca", "rbf", "rt", "svm", "svr")},
    **{name: name.capitalize() for name in ("euclidean", "fourier", "gaussian", "poisson")},
    "fastica": "FastICA",
    "knn": "k-NN",
    "r2": "R²",
    "zscore": "z-score",
}
_OPTIONS = {
    **SPELLINGS,
    "change": "change from baseline",
    "houck": "Houck 2012",
    "peirce": "Peirce skill score",
    "poly": "polynomial",
    "potts": "PottsICA",
    "roc_auc": "ROC area",
    "scalespace": "scale-space",
    "thesis": "Martšenko 2014",
    "timecourse": "time course",
    "van_rossum": "van Rossum",
    "ward": "Ward",
    **{f"gamma{low}": f"gamma {low}–{low + 10} Hz" for low in range(30, 100, 10)},
}


def written(option: object) -> str:
    """For our own words, such as options and the names of fields; names in a user's data stay as typed."""
    text = as_text(option)
    return _OPTIONS.get(text) or text.removesuffix("_ms").replace("_", " ")


def words(name: str) -> str:
    """A column or option's name as it starts a sentence."""
    first, space, rest = name.replace("_", " ").partition(" ")
    return SPELLINGS.get(first, first[:1].upper() + first[1:]) + space + rest

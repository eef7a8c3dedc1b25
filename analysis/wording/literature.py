"""The works that a methods paragraph can cite."""

# By the short form that stands in the text.
WORKS = {
    "Benjamini and Hochberg, 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a "
    "practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, "
    "289–300.",
    "Hennig, 2007": "Hennig C (2007). Cluster-wise assessment of cluster stability. Computational Statistics "
    "and Data Analysis 52, 258–271.",
    "van Rossum, 2001": "van Rossum MCW (2001). A novel spike distance. Neural Computation 13, 751–763.",
    "Ward, 1963": "Ward JH (1963). Hierarchical grouping to optimize an objective function. Journal of the "
    "American Statistical Association 58, 236–244.",
    "Welch, 1967": "Welch PD (1967). The use of fast Fourier transform for the estimation of power spectra. "
    "IEEE Transactions on Audio and Electroacoustics 15, 70–73.",
    "Besag and Clifford, 1991": "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. "
    "Biometrika 78, 301–304.",
    "Bernardi et al., 2020": "Bernardi S, Benna MK, Rigotti M, Munuera J, Fusi S, Salzman CD (2020). The "
    "geometry of abstraction in the hippocampus and prefrontal cortex. Cell 183, 954–967.",
    "Britten et al., 1996": "Britten KH, Newsome WT, Shadlen MN, Celebrini S, Movshon JA (1996). A "
    "relationship between behavioral choice and the visual responses of neurons in macaque MT. Visual "
    "Neuroscience 13, 87–100.",
    "Cassidente et al., 2000": "Cassidente E, Yan X, Lee TS (2000). A Bayesian decision approach to evaluate "
    "local and contextual information in spike trains. Neurocomputing 32–33, 1013–1020.",
    "Efron and Stein, 1981": "Efron B, Stein C (1981). The jackknife estimate of variance. Annals of "
    "Statistics 9, 586–596.",
    "Efron and Tibshirani, 1993": "Efron B, Tibshirani RJ (1993). An Introduction to the Bootstrap. Chapman "
    "and Hall, New York.",
    "Hochberg, 1988": "Hochberg Y (1988). A sharper Bonferroni procedure for multiple tests of significance. "
    "Biometrika 75, 800–802.",
    "Hyvärinen, 1999": "Hyvärinen A (1999). Fast and robust fixed-point algorithms for independent component "
    "analysis. IEEE Transactions on Neural Networks 10, 626–634.",
    "Roy, 1953": "Roy SN (1953). On a heuristic method of test construction and its use in multivariate "
    "analysis. Annals of Mathematical Statistics 24, 220–238.",
    "Wu and Chiu, 2001": "Wu JM, Chiu SJ (2001). Independent component analysis using Potts models. IEEE "
    "Transactions on Neural Networks 12, 202–211.",
    "Greenhouse and Geisser, 1959": "Greenhouse SW, Geisser S (1959). On methods in the analysis of profile "
    "data. Psychometrika 24, 95–112.",
    "Harris, 2020": "Harris KD (2020). Nonsense correlations in neuroscience. bioRxiv 2020.11.29.402719.",
    "Haufe et al., 2014": "Haufe S, Meinecke F, Görgen K, Dähne S, Haynes JD, Blankertz B, Bießmann F "
    "(2014). On the interpretation of weight vectors of linear models in multivariate neuroimaging. "
    "NeuroImage 87, 96–110.",
    "Holm, 1979": "Holm S (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65–70.",
    "Houck, 2012": "Houck KC (2012). Automatically identifying stimuli from firing patterns in the auditory "
    "cortex of rat. Master's thesis, University of Oklahoma.",
    "Hung and Fithian, 2019": "Hung K, Fithian W (2019). Rank verification for exponential families. "
    "Annals of Statistics 47, 758–782.",
    "King and Dehaene, 2014": "King JR, Dehaene S (2014). Characterizing the dynamics of mental "
    "representations: the temporal generalization method. Trends in Cognitive Sciences 18, 203–210.",
    "Martšenko, 2014": "Martšenko K (2014). Using machine learning to analyze brain activity during a "
    "short-term memory task. Bachelor's thesis, University of Tartu.",
    "McCarthy, 1969": "McCarthy PJ (1969). Pseudo-replication: half samples. Review of the International "
    "Statistical Institute 37, 239–264.",
    "Meyers, 2013": "Meyers EM (2013). The neural decoding toolbox. Frontiers in Neuroinformatics 7, 8.",
    "Nadeau and Bengio, 2003": "Nadeau C, Bengio Y (2003). Inference for the generalization error. "
    "Machine Learning 52, 239–281.",
    "Nichols and Holmes, 2002": "Nichols TE, Holmes AP (2002). Nonparametric permutation tests for "
    "functional neuroimaging: a primer with examples. Human Brain Mapping 15, 1–25.",
    "Olejnik and Algina, 2003": "Olejnik S, Algina J (2003). Generalized eta and omega squared statistics: "
    "measures of effect size for some common research designs. Psychological Methods 8, 434–447.",
    "Phipson and Smyth, 2010": "Phipson B, Smyth GK (2010). Permutation p-values should never be zero. "
    "Statistical Applications in Genetics and Molecular Biology 9, article 39.",
    "Saravanan et al., 2020": "Saravanan V, Berman GJ, Sober SJ (2020). Application of the hierarchical "
    "bootstrap to multi-level data in neuroscience. Neurons, Behavior, Data Analysis, and Theory 3(5).",
    "Walther et al., 2016": "Walther A, Nili H, Ejaz N, Alink A, Kriegeskorte N, Diedrichsen J (2016). "
    "Reliability of dissimilarity measures for multi-voxel pattern analysis. NeuroImage 137, 188–200.",
    "Kanitscheider et al., 2015": "Kanitscheider I, Coen-Cagli R, Kohn A, Pouget A (2015). Measuring Fisher "
    "information accurately in correlated neural populations. PLoS Computational Biology 11, e1004218.",
    "Mazurek et al., 2014": "Mazurek M, Kager M, Van Hooser SD (2014). Robust quantification of orientation "
    "selectivity and direction selectivity. Frontiers in Neural Circuits 8, 92.",
    "Salinas and Abbott, 1994": "Salinas E, Abbott LF (1994). Vector reconstruction from firing rates. "
    "Journal of Computational Neuroscience 1, 89–107.",
    "Seung and Sompolinsky, 1993": "Seung HS, Sompolinsky H (1993). Simple models for reading neuronal "
    "population codes. Proceedings of the National Academy of Sciences 90, 10749–10753.",
    "Swindale, 1998": "Swindale NV (1998). Orientation tuning curves: empirical description and estimation "
    "of parameters. Biological Cybernetics 78, 45–56.",
}


def cite(*works: str) -> str:
    """A citation in parentheses. Each work is a key of `WORKS`."""
    if unknown := set(works) - set(WORKS):
        raise KeyError(f"Add {sorted(unknown)} to WORKS.")
    return f"({'; '.join(works)})"


def references_in(text: str) -> list[str]:
    """The full references of the works that a text cites, by author."""
    return [reference for short, reference in sorted(WORKS.items()) if short in text]

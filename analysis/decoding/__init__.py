"""Cross-validated decoding on plain arrays. `spikelens.decode_timecourse` is its public face.

A design (`design`, `pseudo`) turns labels and `folds` into Plans (`plan`), which list the trials that train
and are tested. `validation` gives each training set (`training`, with its sums from `block`) to one of the
`classifiers`, and `tally` scores the decision values by one of the `metrics`.

Arrays have these axes:

window
    A set of features that gets a classifier of its own, usually one window in time.
permutation
    One arrangement of the labels. The real labels are passed as a single permutation.
split
    One training set with its test trials.
test
    The test trials of a split.
"""

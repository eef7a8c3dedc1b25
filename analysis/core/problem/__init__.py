"""From a decoding Request to a Problem that the engine can run.

`defaults` resolves the Request. `prepare` then joins its `trials`, their features (`reading`), the `design`
of the cross-validation and the `decoder`; for a study, `pooling` makes a pseudo-population.
"""

"""Each cell's classifier, tested on the held-out trials of every cell."""

from dataclasses import dataclass, replace

import numpy as np

from spikelens.analysis.decoding.plan import Plan
from spikelens.analysis.decoding.probing import affine_form, evidence_for_each
from spikelens.analysis.decoding.tally import Tally
from spikelens.analysis.decoding.training import Training
from spikelens.analysis.decoding.validation import Decoder
from spikelens.analysis.work import THREADS, chunks

_EVIDENCE_VALUES = 20_000_000  # over all the splits of one cross-validation
_PROBE_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class Generaliser:
    features: np.ndarray  # [cell, trial, feature]
    decoder: Decoder
    linear: bool  # the evidence is a weighted sum of the features, plus an offset

    def row_chunks(self) -> list[slice]:
        """Training cells for one task of the thread pool."""
        cells = len(self.features)
        return chunks(cells, 1 if self.decoder.iterative else -(-cells // (4 * THREADS)))

    def scores(self, rows: slice, plan: Plan) -> np.ndarray:
        """[training cell of `rows`, test cell, labelling]"""
        arranged, training = plan.arrange(self.features), self.features[rows]
        held_out = [np.ascontiguousarray(arranged[:, split.test_index]) for split in plan.splits]
        cells, trials, width = arranged.shape
        maps = max(1, _EVIDENCE_VALUES // (cells * max(plan.classes, 1) * trials))
        scores = np.empty((len(training), cells, len(plan.labels)))
        for batch in chunks(len(plan.labels), maps):
            own = replace(
                plan, labels=plan.labels[batch], truth=None if plan.truth is None else plan.truth[batch]
            )
            for part in chunks(len(training), min(maps // len(own.labels), _PROBE_VALUES // width**2)):
                tally = Tally(own, (part.stop - part.start) * cells, self.decoder.metric)
                for fit, test in zip(self.decoder.trainings(training[part], own), held_out, strict=True):
                    evidence = self._evidence(fit, test)
                    tally.add(fit.index, evidence.reshape(-1, *evidence.shape[2:]))
                scores[part, :, batch] = tally.scores().reshape(-1, cells, len(own.labels))
        return scores

    def _evidence(self, fit: Training, test: np.ndarray) -> np.ndarray:
        """[training cell, test cell, labelling, class, test], for `test` [test cell, test, feature]."""
        cells, trials, width = test.shape
        if not self.linear or 2 * width > cells * trials:  # probing would cost more than it saves
            return evidence_for_each(self.decoder.classifier, fit, cells, test.__getitem__)
        weights, at_mean = affine_form(self.decoder.classifier, fit)
        rule = np.concatenate([weights, at_mean - weights @ fit.mean.mT[:, None]], axis=3)
        columns = np.concatenate([test.mT, np.ones((cells, 1, trials), test.dtype)], axis=1)
        shape = (len(rule), cells, *rule.shape[1:3], trials)
        if fit.classes != 2:
            return np.reshape(rule.reshape(len(rule), 1, -1, width + 1) @ columns, shape)
        # Only the difference between two classes counts, which halves the work.
        evidence = np.zeros(shape, rule.dtype)
        np.matmul((rule[:, :, 1] - rule[:, :, 0])[:, None], columns, out=evidence[:, :, :, 1])
        return evidence

"""The linear protocol of Section 4.2: an SVM on frozen features, with kNN on the same ones beside it."""

import numpy as np
from numpy.typing import NDArray

from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.evaluation.protocols.knn import NearestNeighbours
from bcn_mm.evaluation.svm import linear_svm


class Linear(FeatureProtocol):
    def scores(
        self, train: NDArray[np.floating], labels: NDArray[np.integer], test: NDArray[np.floating]
    ) -> NDArray[np.float64]:
        return linear_svm(train, labels, test, cost=self.settings.cost)

    def twin(self) -> FeatureProtocol | None:
        return NearestNeighbours("knn", self.settings)

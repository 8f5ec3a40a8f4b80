"""A weighted vote of the nearest training clips."""

import numpy as np
from numpy.typing import NDArray

from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.evaluation.knn import knn


class NearestNeighbours(FeatureProtocol):
    def scores(
        self, train: NDArray[np.floating], labels: NDArray[np.integer], test: NDArray[np.floating]
    ) -> NDArray[np.float64]:
        return knn(train, labels, test, neighbours=self.settings.neighbours)

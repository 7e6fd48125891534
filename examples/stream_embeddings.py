"""Learn 1000 classes from a stream of embeddings, save, resume, and add a class."""

import tempfile
from pathlib import Path

import numpy as np

import pylda

CLASSES, FEATURES = 1000, 256
rng = np.random.default_rng(0)
centres = 0.4 * rng.standard_normal((CLASSES + 1, FEATURES), dtype=np.float32)


def embed(labels: np.ndarray) -> np.ndarray:
    """Stands in for a neural network."""
    return centres[labels] + rng.standard_normal((len(labels), FEATURES), dtype=np.float32)


model = pylda.LDA()
for _ in range(50):
    labels = rng.integers(CLASSES, size=1000)
    model.partial_fit(embed(labels), labels)

test_labels = np.arange(CLASSES)
print(f"{len(model.classes_)} classes: {model.score(embed(test_labels), test_labels):.1%} right")

with tempfile.TemporaryDirectory() as folder:
    pylda.save(model, Path(folder, "model.npz"), resumable=True)
    model = pylda.load(Path(folder, "model.npz"))

newcomer = np.full(50, CLASSES)
model.partial_fit(embed(newcomer), newcomer)
score = model.score(embed(newcomer), newcomer)
print(f"{len(model.classes_)} classes: {score:.1%} right on the new one")

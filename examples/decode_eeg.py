"""Tells alcoholic from control subjects at each moment of their EEG, on people it has not seen.

Usage: python examples/decode_eeg.py eeg.npz [figure.png]

The file holds X (trials × channels × time points), y and groups. Begleiter's EEG Database at UCI
has one second of 64 channels at 256 Hz for each trial.
"""

import sys

import numpy as np

import pylda

with np.load(sys.argv[1]) as file:
    X, y, people = file["X"], file["y"], file["groups"]

# One person's trials resemble each other, so they stay in one fold and are shuffled as one.
result = pylda.evaluate(
    pylda.LDA("lsqr", 0.1), X, y, groups=people, scoring="roc_auc", permutations=1000
)
times = np.arange(X.shape[2]) / 256
best = result.score.argmax()
print(f"Best at {times[best]:.3f} s: AUC {result.score[best]:.2f}, p = {result.p_values[best]:.3f}")
print(f"{np.count_nonzero(result.p_values <= 0.05)} of {len(times)} time points are significant")

pattern = pylda.LDA().fit(X[:, :, best], y).patterns_[0]
print("The difference shows most in channels", *np.argsort(-abs(pattern))[:5])

if len(sys.argv) > 2:
    pylda.plot.decoding(result, times=times).figure.savefig(sys.argv[2])

"""The manual's recipe for ONNX."""

import re
from contextlib import chdir

import numpy as np
import onnxruntime
import pytest
import skl2onnx
from helpers import ROOT, TALL, WIDE, blobs, close

import pylda


@pytest.fixture(scope="module", autouse=True)
def follow_the_recipe(tmp_path_factory):
    page = (ROOT / "docs/scikit-learn.md").read_text(encoding="utf-8")
    with chdir(tmp_path_factory.mktemp("recipe")):
        exec(re.search(r"## ONNX.*?```python\n(.*?)```", page, re.DOTALL)[1], {})


@pytest.mark.parametrize("kind", [pylda.LDA, pylda.LinearDiscriminantAnalysisCV])
@pytest.mark.parametrize("shape", [TALL, WIDE, (300, 5, 2), (20, 50, 2)])
@pytest.mark.parametrize("labels", [[3, 5, 7], ["a", "b", "c"]])
def test_onnx_runtime_gives_our_posteriors(kind, shape, labels):
    n, d, c = shape
    X, y = blobs(n + 50, d, c)
    model, probes = kind().fit(X[:n], np.array(labels)[y[:n]]), X[n:].astype(np.float32)
    graph = skl2onnx.to_onnx(model, probes[:1], options={"zipmap": False})
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    predicted, posteriors = session.run(None, {"X": probes})
    close(posteriors, model.predict_proba(probes), 1e-4)
    assert predicted.tolist() == model.predict(probes).tolist()

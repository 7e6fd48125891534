"""Dask DataFrames whose row order differs between computations, and lazy output."""

import dask.array as da
import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from helpers import blobs, close
from sklearn import clone, config_context
from sklearn.pipeline import make_pipeline

import pylda
from pylda import LDA, DiscriminantProjection, Eigenfaces, LinearDiscriminantAnalysisCV, Scatter

FEATURES = list("abcde")
X, y = blobs(600, gap=3)
TABLE = pd.DataFrame(X, columns=FEATURES).assign(
    y=np.array(list("uvw"))[y], weight=1 + np.arange(600) % 4, key=np.arange(600) * 7 % 5
)
REORDERINGS = {
    "shuffle": lambda table: table.shuffle("key"),
    "sort_values": lambda table: table.sort_values("key"),
    "set_index": lambda table: table.set_index("key", drop=False),
    "merge": lambda table: table.merge(
        dd.from_pandas(pd.DataFrame({"key": range(5), "other": 0}), 2), on="key", broadcast=False
    ),
}


@pytest.fixture(params=REORDERINGS)
def table(request):
    return REORDERINGS[request.param](dd.from_pandas(TABLE, npartitions=6))


@pytest.mark.parametrize(
    "model",
    [
        LDA(),
        LDA("lsqr", "auto"),
        LinearDiscriminantAnalysisCV([0.1]),
        DiscriminantProjection(priors=[0.5, 0.3, 0.2]),
    ],
    ids=str,
)
def test_fit_pairs_each_sample_with_its_label_and_weight(table, model):
    actual = clone(model).fit(table[FEATURES], table.y, table.weight)
    expected = clone(model).fit(TABLE[FEATURES], TABLE.y, TABLE.weight)
    close(actual.transform(TABLE[FEATURES]), expected.transform(TABLE[FEATURES]), 1e-6)


def test_streams_and_scores_pair_each_sample_with_its_label(table):
    lazy, eager = (table[FEATURES], table.y), (TABLE[FEATURES], TABLE.y)
    model = LDA().partial_fit(*lazy)
    close(model.means_, Scatter(*eager).means)
    close(Scatter(*lazy).within, Scatter(*eager).within)
    close(model.score(*lazy, table.weight), model.score(*eager, TABLE.weight))
    close(model.accuracy_by_axes(*lazy), model.accuracy_by_axes(*eager))
    close(Eigenfaces().fit(*lazy).score(*lazy), 1)


def test_analyses_pair_each_sample_with_its_label(table):
    lazy, eager = (table[FEATURES], table.y), (TABLE[FEATURES], TABLE.y)
    model = LDA().fit(*eager)
    expected = pylda.evaluate(model, *eager, cv="loo", groups=TABLE.weight)
    close(pylda.evaluate(model, *lazy, cv="loo", groups=table.weight).scores, expected.scores)
    close(pylda.crossnobis(*lazy, table.weight), pylda.crossnobis(*eager, TABLE.weight))
    assert model.summary(*lazy).leave_one_out == model.summary(*eager).leave_one_out
    assert pylda.validate(model, *lazy).ok


def test_a_figure_colors_each_sample_by_its_label(table):
    model = LDA().fit(TABLE[FEATURES], TABLE.y)

    def get_colors(source):
        points = pylda.plot.projection(model, source[FEATURES], source.y).collections[0]
        return points.get_facecolors()[points.get_offsets()[:, 0].argsort()]

    np.testing.assert_array_equal(get_colors(table), get_colors(TABLE))
    plt.close("all")


@pytest.mark.parametrize("estimator_class", [LDA, DiscriminantProjection])
@pytest.mark.parametrize("method", ["transform", "fit_transform"])
def test_pandas_output_is_a_lazy_table(estimator_class, method):
    eager, labels = TABLE[FEATURES].set_axis(np.arange(600) * 2), TABLE.y.to_numpy()
    model = estimator_class().set_output(transform="pandas")
    expected, arguments = model.fit_transform(eager, labels), [labels] * (method != "transform")
    actual = getattr(model, method)(dd.from_pandas(eager, npartitions=3), *arguments)
    assert isinstance(actual, dd.DataFrame)
    pd.testing.assert_frame_equal(actual.compute(), expected, check_column_type=False)


def test_pandas_output_of_an_array_reads_no_chunk():
    reads = []
    lazy = da.from_array(X, (70, 5)).map_blocks(lambda b: reads.append(len(b)) or b, meta=X[:0])
    model = LDA().fit(X, y)
    with config_context(transform_output="pandas"):
        actual = model.transform(lazy)
    assert not reads
    assert list(actual.columns) == model.get_feature_names_out().tolist()
    close(actual.compute(), model.transform(X))
    with pytest.raises(ValueError, match="set to 'polars', but Dask"):
        model.set_output(transform="polars").transform(lazy)


def test_a_timestamp_column_is_rejected():
    table = dd.from_pandas(TABLE.assign(time=np.arange(600).astype("M8[ns]")), npartitions=2)
    with pytest.raises(ValueError, match="Column 'time' of X has dtype datetime64"):
        LDA().fit(table[[*FEATURES, "time"]], table.y)


@pytest.mark.parametrize(
    "classifier", [LDA(), LDA("lsqr", "auto"), LinearDiscriminantAnalysisCV(2)]
)
def test_a_pipeline_pairs_transformed_samples_with_their_labels(table, classifier):
    pipeline = make_pipeline(DiscriminantProjection(), classifier)
    expected = clone(pipeline).fit(TABLE[FEATURES], TABLE.y).predict(TABLE[FEATURES])
    actual = clone(pipeline).fit(table[FEATURES], table.y).predict(TABLE[FEATURES])
    np.testing.assert_array_equal(actual, expected)


def test_partitions_that_change_in_length_are_rejected():
    row_counts = iter([100, 100, 90])
    table = dd.from_pandas(TABLE, npartitions=1)
    table = table.map_partitions(lambda partition: partition[: next(row_counts)], meta=TABLE[:0])
    with pytest.raises(ValueError, match=r"had 100 rows and now has 90.*persist"):
        LDA().fit(table[FEATURES], table.y)

"""The statistician's report, and how it prints."""

import html
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypedDict

from pylda._model.confusion import confusion_table
from pylda._runtime.text import format_table, printable

# Printed tables stop here; `to_dict` has everything.
_SHOWN_ROWS, _SHOWN_COLUMNS = 40, 10

#: A title, and rows of cells of which the first is the header.
type _Table = tuple[str, list[list[str]]]


class FeatureTest(TypedDict):
    wilks_lambda: float
    f: float
    degrees_of_freedom: list[float]
    p_value: float | None


class BoxM(TypedDict):
    m: float
    chi_square: float
    degrees_of_freedom: int
    p_value: float


@dataclass(frozen=True, repr=False)
class Summary:
    """The report of :meth:`LinearDiscriminantAnalysis.summary`.

    What does not apply is None or empty, and ``notes`` says why.

    Attributes
    ----------
    axes, groups : list of str
        The other lists have an entry per axis, or per group.
    eigenvalues : list of float
        Between-class over within-class sums of squares.
    variance_shares, canonical_correlations : list of float
    wilks_lambda, p_values : list of float
        The test that this axis and all later ones separate nothing. Fractional sample weights
        give no p-values.
    f_values, degrees_of_freedom, denominator_degrees_of_freedom : list
        Rao's F for that test.
    chi_square : list of float
        Bartlett's statistic for that test, on ``degrees_of_freedom``.
    raw_coefficients : dict of str to list of float
        By feature: the axes, scaled as R and SPSS scale them.
    constants : list of float
        What centres the scores that those coefficients give.
    standardised_coefficients : dict of str to list of float
        By feature: the axes, for features with unit within-class variance.
    structure_loadings : dict of str to list of float
        By feature: its within-class correlation with each axis.
    group_sizes, priors : list of float
    group_means : dict of str to list of float
        By feature.
    group_distances : list of list of float
        Squared Mahalanobis distances between the groups' means.
    feature_tests : dict of str to dict
        By feature: ``wilks_lambda``, ``f``, ``degrees_of_freedom`` and ``p_value``.
    box_m : dict
        The test of equal covariances: ``m``, ``chi_square``, ``degrees_of_freedom``, ``p_value``.
    leave_one_out : list of list of int
        How many rows of each group are assigned to each, when they are held out in turn.
    notes : list of str

    Examples
    --------
    >>> import pylda
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> summary = pylda.LDA().fit(X, y).summary(X, y)
    >>> round(summary.wilks_lambda[0], 4)
    0.0234
    """

    axes: list[str]
    eigenvalues: list[float]
    variance_shares: list[float]
    canonical_correlations: list[float]
    raw_coefficients: dict[str, list[float]]
    constants: list[float]
    groups: list[str]
    priors: list[float]
    group_means: dict[str, list[float]]
    group_distances: list[list[float]] | None
    notes: list[str]
    standardised_coefficients: dict[str, list[float]] = field(default_factory=dict)
    structure_loadings: dict[str, list[float]] = field(default_factory=dict)
    group_sizes: list[float] | None = None
    feature_tests: dict[str, FeatureTest] = field(default_factory=dict)
    wilks_lambda: list[float] | None = None
    chi_square: list[float] | None = None
    degrees_of_freedom: list[int] | None = None
    f_values: list[float] | None = None
    denominator_degrees_of_freedom: list[float] | None = None
    p_values: list[float] | None = None
    box_m: BoxM | None = None
    leave_one_out: list[list[int]] | None = None

    def to_dict(self) -> dict[str, Any]:
        """Convert to plain dicts, lists and numbers, as JSON takes them.

        Returns
        -------
        dict
        """
        return asdict(self)

    def _axis_table(self) -> _Table:
        columns = {
            "eigenvalue": self.eigenvalues,
            "share": self.variance_shares,
            "canonical corr.": self.canonical_correlations,
            "Wilks' lambda": self.wilks_lambda,
            "chi-square": self.chi_square,
            "F": self.f_values,
            "df1": self.degrees_of_freedom,
            "df2": self.denominator_degrees_of_freedom,
            "p-value": self.p_values,
        }
        return _table("Discriminant axes", "axis", list(columns), _across(self.axes, columns))

    def _feature_tables(self) -> Iterator[_Table]:
        shown, cut = list(self.raw_coefficients), ""
        if len(shown) > _SHOWN_ROWS:
            cut = f" (the first {_SHOWN_ROWS} of {len(shown)} features)"
            if self.structure_loadings:
                shown.sort(key=lambda name: -abs(self.structure_loadings[name][0]))
                cut = f" (the {_SHOWN_ROWS} of {len(shown)} features that load most on LD1)"
        tests: dict[str, list[Any]] = {
            name: [test["wilks_lambda"], test["f"], *test["degrees_of_freedom"], test["p_value"]]
            for name, test in self.feature_tests.items()
        }
        for title, header, values, style in [
            ("Group means", self.groups, self.group_means, ".6g"),
            ("Tests of equal means", ["Wilks' lambda", "F", "df1", "df2", "p-value"], tests, ".5g"),
            ("Raw coefficients", self.axes, self.raw_coefficients, ".5g"),
            ("Standardised coefficients", self.axes, self.standardised_coefficients, ".4f"),
            ("Structure loadings", self.axes, self.structure_loadings, ".4f"),
        ]:
            rows = [(name, values[name]) for name in shown[:_SHOWN_ROWS] if name in values]
            if values is self.raw_coefficients:
                rows.append(("(constant)", self.constants))
            if rows:
                yield _table(title + cut, "feature", header, rows, style)

    def _tables(self) -> Iterator[_Table]:
        yield self._axis_table()
        groups = {"rows": self.group_sizes, "prior": self.priors}
        yield _table("Groups", "group", list(groups), _across(self.groups, groups))
        yield from self._feature_tables()
        if self.group_distances:
            rows = list(zip(self.groups, self.group_distances, strict=True))
            yield _table("Squared Mahalanobis distances", "group", self.groups, rows)
        if box := self.box_m:
            test = [box["m"], box["chi_square"], box["degrees_of_freedom"], box["p_value"]]
            header = ["M", "chi-square", "df", "p-value"]
            yield _table("Test of equal covariances", "test", header, [("Box's M", test)])
        if self.leave_one_out:
            title, cells = confusion_table(self.groups, self.leave_one_out)
            yield f"Leave-one-out classification: {title}", cells

    def __repr__(self) -> str:
        first, *more = (
            f"{title}\n{format_table(rows)}" if rows else title for title, rows in self._tables()
        )
        return "\n\n".join([first, *map(printable, self.notes), *more])

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

        tables = [
            f"<table><caption>{title}</caption>"
            f"{''.join(row(cells, 'td' if i else 'th') for i, cells in enumerate(rows))}</table>"
            for title, rows in self._tables()
        ]
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        # These classes stop notebooks from typesetting a name such as $x$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(tables)}{notes}</div>'


def _across(
    names: list[str], columns: Mapping[str, Sequence[float] | None]
) -> list[tuple[str, list[float | None]]]:
    """Columns as named rows."""
    return [
        (name, [column[i] if column and i < len(column) else None for column in columns.values()])
        for i, name in enumerate(names)
    ]


def _table(
    title: str,
    corner: str,
    header: list[str],
    rows: Sequence[tuple[str, Sequence[float | None]]],
    style: str = ".5g",
) -> _Table:
    def cell(value: float | None) -> str:
        if value is None:
            return "n/a"
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e12 else format(value, style)

    most = _SHOWN_ROWS + 1  # A closing row, such as the constants, may follow.
    cells = [[corner, *header[:_SHOWN_COLUMNS]]]
    cells += [[name, *map(cell, values[:_SHOWN_COLUMNS])] for name, values in rows[:most]]
    if len(header) > _SHOWN_COLUMNS:
        cells = [[*row, "…"] for row in cells]
    return title, cells + [["…"] * len(cells[0])] * (len(rows) > most)

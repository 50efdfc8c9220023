"""Evaluate every equation, in every edition, in one query.

Frames here describe figures: `figure` (a key), `edition`, and `value`, `low`, `high` in base units,
one-way. The empty edition holds for all. A labelled edition has rows only where it differs, and
falls back on the empty one, so a thousand editions cost no more than their own claims.
"""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from nvspec.catalog.equations import Equation, Form
from nvspec.catalog.vocabulary import Vocabulary
from nvspec.core.intervals import SLACK, IntervalExpr
from nvspec.relations.formula import Term, evaluate

ENDS = ("value", "low", "high")
IS_COMMON = pl.col("edition") == ""

# `rows` are the claims that a figure rests on, and `through` the figures between them and it.
FIGURE_COLUMNS = ("figure", "edition", *ENDS, "rows", "through", "equation")


class Solver:
    def __init__(self, equations: Sequence[Equation], vocabulary: Vocabulary) -> None:
        self.equations = equations
        forms = {equation.form.shape: equation.form for equation in equations}
        self._most_inputs = max((len(form.terms) for form in forms.values()), default=0)
        self._results = _results_by_shape(list(forms.values()))
        counts = {m.id for m in vocabulary.metrics.values() if m.dimension == "count"}
        self._heads = pl.DataFrame(
            [
                (
                    *(str(e.target), e.form.shape, e.form.rule, e.form.comparison, e.form.inverted),
                    *(bool(e.target.baseline), e.target.metric in counts, len(e.inputs)),
                )
                for e in equations
            ],
            schema={
                **dict.fromkeys(("figure", "shape", "rule", "comparison"), pl.String),
                **dict.fromkeys(("inverted", "is_ratio", "is_count"), pl.Boolean),
                "arity": pl.UInt32,
            },
            orient="row",
        ).with_row_index("equation")
        self._slots = pl.DataFrame(
            [
                (n, slot, str(key))
                for n, e in enumerate(equations)
                for slot, key in enumerate(e.inputs)
            ],
            schema={"equation": pl.UInt32, "slot": pl.UInt32, "figure": pl.String},
            orient="row",
        )

    def expectations(self, figures: pl.DataFrame) -> pl.DataFrame:
        """What each equation says of its target, wherever all its inputs are known."""
        return self._evaluate(self._heads.lazy(), figures.lazy()).collect(engine=_engine(figures))

    def derive(self, stated: pl.DataFrame) -> pl.DataFrame:
        """The stated figures and all that follow from them.

        A factor is recovered from its total only when nothing else is left to derive, because
        totals are the figures that vendors round.
        """
        figures = stated.select(FIGURE_COLUMNS)
        equalities = self._heads.lazy().filter(pl.col("comparison") == "=", ~pl.col("is_ratio"))
        while True:
            known = figures.lazy()
            unsolved = equalities.join(known.filter(IS_COMMON), on="figure", how="anti")
            found = (
                _in_whole_numbers(self._evaluate(unsolved, known))
                .join(known, on=["figure", "edition"], how="anti")
                .filter(pl.col("inverted") == pl.col("inverted").min())
                .sort(pl.col("through").list.len(), pl.col("rows").list.len(), "equation")
                .unique(["figure", "edition"], keep="first", maintain_order=True)
                .select(FIGURE_COLUMNS)
                .collect(engine=_engine(figures))
            )
            if found.is_empty():
                return figures
            figures = pl.concat([figures, found])

    def _evaluate(self, heads: pl.LazyFrame, figures: pl.LazyFrame) -> pl.LazyFrame:
        slots = self._slots.lazy().join(heads, on="equation", how="semi")
        inputs = slots.join(figures.drop("equation"), on="figure")
        labelled_cases = inputs.filter(~IS_COMMON).select("equation", "edition").unique()
        fallbacks = (
            inputs.filter(IS_COMMON)
            .drop("edition")
            .join(labelled_cases, on="equation")
            .join(inputs, on=["equation", "slot", "edition"], how="anti")
        )
        return (
            pl.concat([inputs, fallbacks], how="diagonal")
            .group_by("equation", "edition")
            .agg(
                pl.col(*ENDS).sort_by("slot"),
                rows=pl.col("rows").explode(empty_as_null=False).unique(),
                through=pl.col("through").explode(empty_as_null=False),
                inputs=pl.col("figure"),
            )
            .join(heads, on="equation")
            .with_columns(through=pl.concat_list("inputs", "through"))
            .filter(pl.col("inputs").list.len() == pl.col("arity"))
            # An equation that leans on its own target can only agree with it.
            .filter(~pl.col("through").list.contains(pl.col("figure")))
            .with_columns(
                pl.col(end).list.get(slot, null_on_oob=True).alias(f"{slot}_{end}")
                for end in ENDS
                for slot in range(self._most_inputs)
            )
            .with_columns(self._results)
            # One GPU has no peers and no other half.
            .filter(pl.col("value").is_finite(), pl.col("value") > 0)
            .select(*FIGURE_COLUMNS, "rule", "comparison", "inverted", "is_count")
        )


def _engine(figures: pl.DataFrame) -> Literal["in-memory", "streaming"]:
    """The streaming engine is slower to start, and quicker on hundreds of editions."""
    return "streaming" if figures.height > 10_000 else "in-memory"


def _results_by_shape(forms: Sequence[Form]) -> list[pl.Expr]:
    def result(form: Form) -> IntervalExpr:
        def read(term: Term) -> IntervalExpr:
            return IntervalExpr.columns(f"{form.terms.index(term)}_")

        return evaluate(form.formula, read)

    results = {form.shape: result(form) for form in forms}
    return [
        pl.coalesce(
            *(pl.when(pl.col("shape") == s).then(getattr(r, end)) for s, r in results.items()),
            pl.lit(None, pl.Float64),
        ).alias(end)
        for end in ENDS
    ]


def _in_whole_numbers(figures: pl.LazyFrame) -> pl.LazyFrame:
    """A count that comes out of a division is the whole number within its interval, if any."""
    divided = pl.col("is_count") & pl.col("inverted")
    low, high = (pl.col("low") / SLACK).ceil(), (pl.col("high") * SLACK).floor()
    return figures.filter(~divided | (low <= high)).with_columns(
        pl.when(divided).then(whole).otherwise(end).alias(end)
        for end, whole in zip(ENDS, (pl.col("value").round(), low, high), strict=True)
    )

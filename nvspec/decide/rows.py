"""A scenario's variants as rows, one for each option, and the engine's outcomes for such rows."""

from collections.abc import Iterable

import polars as pl

from nvspec.catalog.specset import SpecSet
from nvspec.decide.scenario import Key, Option, Scenario
from nvspec.engine.bulk import evaluate
from nvspec.engine.cases import CASE_COLUMNS
from nvspec.engine.counting import is_fraction
from nvspec.engine.inputs import Number
from nvspec.engine.workloads import WORKLOADS
from nvspec.tables.read import Table, table_of

c = pl.col

# How far an option's true time is from the model's, in standard deviations.
LUCK = "luck"
BAND_END = 1.2816
ONE_VARIANT = pl.DataFrame({"variant": [0]})


def rows_of(scenario: Scenario, variants: pl.DataFrame) -> pl.DataFrame:
    """`variants` has `variant` and a column for each key that varies, null where it does not."""

    def column(option: Option, name: str, dtype: type[pl.DataType], default: object) -> pl.Expr:
        keys = (str(Key(owner, name)) for owner in (option.id, ""))
        varied = [c(key).cast(dtype) for key in keys if key in variants.columns]
        return pl.coalesce(*varied, pl.lit(option.inputs.get(name, default), dtype)).alias(name)

    def rows(option: Option) -> pl.DataFrame:
        inputs = (
            column(
                option,
                name,
                pl.Float64 if isinstance(each, Number) else pl.String,
                getattr(each, "default", None),
            )
            for name, each in scenario.kind.inputs.items()
        )
        return variants.select(
            "variant", *inputs, column(option, LUCK, pl.Float64, 0.0), option=pl.lit(option.id)
        )

    return pl.concat(map(rows, scenario.options)).with_row_index("row")


def outcomes(
    workload: str, rows: pl.DataFrame, specs: SpecSet, wanted: Iterable[str] = ()
) -> pl.DataFrame:
    """The wanted columns and `problem`, in the order of the rows."""
    return evaluate(as_table(workload, rows), WORKLOADS[workload], specs, tuple(wanted))


def as_table(workload: str, rows: pl.DataFrame) -> Table:
    names = [each.name for each in WORKLOADS[workload].inputs if each.name in rows.columns]
    given = [name for name in names if name == "system" or rows[name].count()]
    return table_of(rows.select(*given, workload=pl.lit(workload)), CASE_COLUMNS, "the scenario")


def slowdown() -> pl.Expr:
    """The true time over the model's. At ±BAND_END it is at the ends of the band."""
    end = pl.when(c(LUCK) > 0).then("time_high_s").otherwise("time_low_s")
    return (end / c("time_s")) ** (c(LUCK).abs() / BAND_END)


def with_setups(rows: pl.DataFrame, names: Iterable[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows with a key `setup` for their values of these inputs, and each setup once."""
    columns = list(names)
    keyed = rows.with_columns(setup=rows.select(columns).hash_rows())
    return keyed, keyed.select("setup", *columns).unique("setup", maintain_order=True)


def crossed(
    candidates: pl.DataFrame,
    name: str,
    values: Iterable[float | str],
    is_sensible: pl.Expr | bool = True,
) -> pl.DataFrame:
    """Try each sensible value where the scenario leaves the input open."""
    choices = pl.LazyFrame({name: [v if isinstance(v, str) else float(v) for v in values]})
    still_open = candidates.lazy().filter(c(name).is_null()).drop(name)
    tried = still_open.join(choices, how="cross").filter(is_sensible).collect()
    return pl.concat([candidates.drop_nulls(name), tried], how="diagonal")


def divides(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """Whatever is chosen later, 1 stays a candidate, so that the engine can say what is wrong."""
    return ~is_fraction(whole / part) | (part == 1)

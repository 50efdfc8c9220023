"""Each case's model, and the sizes that follow from its shape. Those of a layer are averages."""

from pathlib import Path

import polars as pl

from nvspec.catalog.model_config import read_model_config
from nvspec.catalog.models import PRECISION_BITS, SIZES, Model
from nvspec.catalog.specset import SpecSet
from nvspec.core.errors import NvspecError
from nvspec.core.names import did_you_mean, fold
from nvspec.engine.counting import is_fraction
from nvspec.engine.sheet import Sheet, at_least
from nvspec.engine.workload import Problem, problem

c = pl.col

_NUMBERS = (*SIZES, "gated", "tied")
_SCHEMA = {
    **dict.fromkeys(("model_text", "model_problem", "own_precision"), pl.String),
    **dict.fromkeys(_NUMBERS, pl.Float64),
}
PROBLEMS = (
    problem(c("hbm_bytes").is_null(), "The spec set has no hbm_capacity for the GPU of {}."),
    problem(c("hbm_bytes_per_s").is_null(), "The spec set has no hbm_bandwidth for the GPU of {}."),
    problem(
        c("peak_flops").is_null() | c("flops_16").is_null(),
        "The spec set has no dense FLOPS at {} bits for the GPU of {}."
        " For decode on weights that are only stored so, give weight_bits.",
        c("bits").cast(pl.Int8),
        "system_text",
    ),
)


def uneven_heads(tp: pl.Expr) -> Problem:
    reason = "tp does not divide the {} attention heads of {}."
    return problem(is_fraction(c("heads") / tp), reason, c("heads").cast(pl.Int64), "model_text")


def no_experts(ep: pl.Expr) -> Problem:
    return problem(
        (c("experts") == 0) & (ep > 1), "ep is above 1, but {} has no experts.", "model_text"
    )


def find_model(name: str, specs: SpecSet, folder: Path) -> Model:
    """A row of models.csv, or a config.json, whose path starts at `folder` or the working one."""
    if name.lower().endswith(".json"):
        return read_model_config(folder / name if (folder / name).exists() else Path(name))
    by_name = {
        fold(each): model for model in specs.models.values() for each in (model.name, model.id)
    }
    if model := specs.models.get(name) or by_name.get(fold(name)):
        return model
    if not name:
        raise NvspecError("model is missing: name a row of models.csv, or a config.json.")
    raise NvspecError(
        "There is no model"
        f" '{name}'.{did_you_mean(name, specs.models) or ' Give the path of its config.json.'}"
    )


def with_models(cases: pl.DataFrame, specs: SpecSet) -> pl.DataFrame:
    def cells(name: str) -> dict[str, object]:
        try:
            model = find_model(name, specs, Path(cases["file"][0]).parent)
        except NvspecError as error:
            faults = [f"{f.file}: {f.message} {f.remedy}" for f in error.findings]
            return {"model_problem": " ".join(faults) or error.message}
        return {"own_precision": model.precision, **{n: float(getattr(model, n)) for n in _NUMBERS}}

    rows = [{"model_text": name} | cells(name) for name in cases["model_text"].unique()]
    return cases.join(
        pl.DataFrame(rows, schema=_SCHEMA), on="model_text", how="left", maintain_order="left"
    )


def with_shapes(setups: pl.DataFrame, specs: SpecSet) -> pl.DataFrame:
    """For rows that name their `model` and are no table of cases."""
    return with_models(
        setups.with_columns(model_text=c("model").fill_null(""), file=pl.lit("")), specs
    )


def bits_of(precision: pl.Expr) -> pl.Expr:
    return precision.replace_strict(PRECISION_BITS, default=None, return_dtype=pl.Float64)


def flops_at(bits: pl.Expr) -> pl.Expr:
    return pl.when(bits == 4).then("flops_4").when(bits == 8).then("flops_8").otherwise("flops_16")


def add_shape(sheet: Sheet, precision: pl.Expr) -> None:
    hidden, heads, head_dim = c("hidden"), c("heads"), c("head_dim")
    sheet.let("peak_flops", flops_at(sheet.let("bits", bits_of(precision))))
    is_latent = sheet.let("is_latent", c("kv_rank") > 0)
    query = sheet.let("query_width", heads * (head_dim + c("rope_dim")))
    output = sheet.let("output_width", heads * head_dim)
    cached = (
        pl.when(is_latent)
        .then(c("kv_rank") + c("rope_dim"))
        .otherwise(2 * c("kv_heads") * head_dim)
    )
    cached = sheet.let("cached_width", cached)
    to_query = (
        pl.when(c("q_rank") > 0).then(c("q_rank") * (hidden + query)).otherwise(hidden * query)
    )
    attention = to_query + hidden * (cached + output) + c("kv_rank") * 2 * output

    matrices = sheet.let("mlp_matrices", 2 + c("gated"))
    moe = sheet.let("moe_share", (c("experts") > 0) * (1 - c("dense_layers") / c("layers")))
    expert = sheet.let("expert_params", matrices * hidden * c("expert_ffn"))
    mlp = (1 - moe) * matrices * hidden * c("ffn") + moe * (
        c("shared_experts") * expert + hidden * c("experts")
    )
    common = sheet.let("common_params", attention + mlp)
    routed = sheet.let("routed_params", moe * c("experts") * expert)
    sheet.let("active_params", common + moe * c("top_k") * expert)
    head = sheet.let("head_params", c("vocab") * hidden)
    both_ends = sheet.let("both_ends_params", (2 - c("tied")) * head)
    sheet.let("parameters", c("layers") * (common + routed) + both_ends)
    sheet.let("window_share", c("window_layers") / c("layers"))


def attended(tokens: pl.Expr, window: pl.Expr) -> pl.Expr:
    """How many of these tokens the average layer sees."""
    return tokens - c("window_share") * at_least(tokens - window, 0)

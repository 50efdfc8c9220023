"""How far each model was from measurements, as specs/accuracy.csv records it."""

from dataclasses import dataclass
from pathlib import Path

from nvspec.core.files import bundled
from nvspec.engine.shapes import find_model
from nvspec.report.decision.case import Case
from nvspec.report.decision.labels import rounded
from nvspec.report.decision.model import Cell, Row, Section, Table
from nvspec.report.decision.traced import Origin, Text, Topic, Traced, Working, say
from nvspec.tables.header import Columns
from nvspec.tables.read import read_table

TABLE = "accuracy.csv"
_ERRORS = {
    "points": "Measurements",
    "median": "Median error, as fitted",
    "left_out_median": "Median error, source left out",
    "left_out_p90": "Nine in ten are within",
    "left_out_in_band": "Inside the 80% band",
}
_COLUMNS = Columns(("group", "label", *_ERRORS, "measured_by"))
_ERROR = Topic(
    "The model’s error",
    "|predicted ÷ measured − 1| of the time. With a source left out, its runs are predicted by"
    " constants that were fitted on the others’.",
)


@dataclass(frozen=True)
class _Record:
    label: str
    figures: dict[str, Traced]


def headline(case: Case) -> Text:
    worst = _records(case)[-1]
    return say(
        "Times are modelled: on {} published {}, the median error is {} with their source left"
        " out.",
        worst.figures["points"],
        worst.label,
        worst.figures["left_out_median"],
    )


def section(case: Case) -> Section:
    formulas = "Every formula stands in the notes, with the values that went into it."
    if case.kind == "ownership":
        return Section(
            ((f"No performance model is used: the costs are sums of prices. {formulas}",),)
        )
    rows = (
        Row(
            (each.label.capitalize() if each.label[1].islower() else each.label,),
            tuple(Cell((each.figures[name],)) for name in _ERRORS),
        )
        for each in _records(case)
    )
    table = Table(
        (("Fitted on",), *((title,) for title in _ERRORS.values())), tuple(rows), "figures"
    )
    use = (
        "The ranking rests on a model whose constants were fitted on published measurements."
        if case.basis == "modelled"
        else "The ranking uses no model. The error below is that of the model’s split of the time."
    )
    by_basis: dict[str, list[str]] = {}
    for option in case.ranked:
        by_basis.setdefault(option.result.basis, []).append(option.short)
    bases = (say("{}: {}", ", ".join(names), basis) for basis, names in by_basis.items() if basis)
    caveat = (
        "These errors are those of the bundled constants. The model’s form was chosen with all"
        " the measurements in view, so they are somewhat optimistic."
    )
    if any(each.values.get("via") == "pcie" for each in case.ranked):
        caveat += " They do not cover the host path, which was fitted on PCIe cards as stand-ins."
    return Section(((f"{use} {formulas}",),), tables=(table,), remarks=(*bases, (caveat,)))


def _groups(case: Case) -> set[str]:
    options = case.ranked or case.options
    if case.kind == "training":
        models = (find_model(str(each.values["model"]), case.specs, Path()) for each in options)
        return {"moe" if model.experts else "dense" for model in models}
    if case.kind == "collective":
        spans = (each.amount("gpus") > each.amount("gpus_per_domain") for each in options)
        return {"network" if each else "domain" for each in spans}
    return {"dispatch" if case.kind == "dispatch" else "decode"}


def _records(case: Case) -> list[_Record]:
    """The table lists a model's groups from the best known to the worst."""
    cells = read_table(bundled("specs") / TABLE, _COLUMNS).text(_COLUMNS.required).to_dicts()
    groups = _groups(case)

    def record(row: dict[str, str]) -> _Record:
        words = f"{row['points']} {row['label']}, by {row['measured_by']}."
        working = Working(_ERROR, "", (words,), (Origin(f"{TABLE}:{row['line']}"),))
        texts = {name: f"{rounded(float(row[name]), 2)}%" for name in _ERRORS}
        texts["points"] = f"{int(row['points']):,}"
        return _Record(row["label"], {n: Traced(t, "measured", working) for n, t in texts.items()})

    return [record(row) for row in cells if row["group"] in groups]

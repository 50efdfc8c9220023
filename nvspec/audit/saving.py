"""An audit's claims as a table that a spec set can keep on record."""

import re
from pathlib import PurePath

import polars as pl

from nvspec.audit.report import AuditReport
from nvspec.catalog.vocabulary import Vocabulary

_COLUMNS = (
    *("subject", "metric", "value", "unit", "direction", "kind", "edition", "as_of", "source"),
    *("locator", "note", "baseline_subject", "baseline_metric"),
)
# A table has no place for these doubts, and would turn each into an alarm or hide it.
_JUDGED_ALIKE = (None, "kind", "rounding", "dimension", "assumption", "mixed_directions")


def source_id(file: str) -> str:
    return re.sub(r"[^a-z0-9._]+", "-", PurePath(file).stem.lower()).strip("-._") or "document"


def reported_rows(report: AuditReport, vocabulary: Vocabulary) -> pl.DataFrame:
    """Those of documents whose subject and metric are known and not in doubt."""
    rows = []
    for judged in report.documents:
        document = judged.extract.document
        for each in judged.claims:
            claim, judgement, cells = each.entry.claim, each.entry.judgement, each.entry.cells
            is_sure = judgement.verdict != "ambiguous" or judgement.gap in _JUDGED_ALIKE
            if (
                claim
                and claim.subject.id in vocabulary.subjects
                and is_sure
                and each.statement.doubt != "usable"
            ):
                rows.append(
                    {name: cells.get(name) or "" for name in _COLUMNS}
                    | {"value": cells["printed"], "source": source_id(document.file)}
                    | {
                        "locator": document.locator(each.statement.span[0]),
                        "note": "Read by nvspec audit",
                    }
                )
    return pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String))

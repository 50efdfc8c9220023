"""Judge documents, each on its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from nvspec.audit.comparisons import with_mixed_directions
from nvspec.audit.prose import Row, Settled, as_table, settle
from nvspec.audit.sums import judged_sums
from nvspec.audit.tables import judge_tables
from nvspec.catalog.specset import SpecSet
from nvspec.extract.document import Document
from nvspec.extract.readings import Statement
from nvspec.extract.statements import Extract, Reader


@dataclass(frozen=True)
class JudgedDocument:
    extract: Extract
    claims: tuple[Settled, ...]


def judge_documents(documents: Sequence[Document], specs: SpecSet) -> list[JudgedDocument]:
    reader = Reader(specs.evidence)
    extracts = [reader.read(document) for document in documents]
    settled = iter(settle([each for extract in extracts for each in extract.statements], specs))
    judged = [_completed(each, list(islice(settled, len(each.statements)))) for each in extracts]
    return _with_own_arithmetic(judged, specs)


def _completed(extract: Extract, settled: Sequence[Settled | None]) -> JudgedDocument:
    claims = list(with_mixed_directions([each for each in settled if each]))
    by_place = {each.statement.span: each for each in (*claims, *judged_sums(extract.sums, claims))}
    by_place |= {each.statement.span: each for each in _echoes(extract.statements, by_place)}
    return JudgedDocument(extract, tuple(by_place[span] for span in sorted(by_place)))


def _echoes(
    statements: Sequence[Statement], claims: dict[tuple[int, int], Settled]
) -> Iterator[Settled]:
    """A wrong ratio or time that the text repeats without its subject is the same claim."""
    wrong: dict[tuple[object, ...], Settled] = {}
    for statement in statements:
        quantity, claim = statement.quantity, claims.get(statement.span)
        if quantity.dimension in ("ratio", "time"):
            key = quantity.number, quantity.units
            if claim and claim.entry.judgement.verdict == "wrong":
                wrong[key] = claim
            elif claim and claim.entry.judgement.verdict != "ambiguous":
                wrong.pop(key, None)
            elif key in wrong and (quantity.dimension == "time" or (quantity.number or 0) > 4):
                yield replace(wrong[key], statement=statement)


def _with_own_arithmetic(documents: list[JudgedDocument], specs: SpecSet) -> list[JudgedDocument]:
    """Say so where a text's other figures give a wrong one away. No verdict changes by that."""

    def row(claim: Settled) -> Row:
        cells = claim.entry.cells
        names = (
            "subject",
            "metric",
            "printed",
            "unit",
            "direction",
            "kind",
            "baseline_subject_text",
            "baseline_metric_text",
        )
        return Row(*(cells[name] for name in names))

    def rows(judged: JudgedDocument) -> dict[Row, int]:
        known = [
            c
            for c in judged.claims
            if c.entry.claim and c.entry.judgement.verdict in ("confirmed", "wrong")
        ]
        if len(known) < 3 or all(each.entry.judgement.verdict != "wrong" for each in known):
            return {}
        return {
            row(each): judged.extract.document.line(each.statement.span[0]) for each in known[::-1]
        }

    tables = {n: found for n, each in enumerate(documents) if (found := rows(each))}
    if not tables:
        return documents
    entries = iter(
        judge_tables([as_table(list(t), "", list(t.values())) for t in tables.values()], specs)[0]
    )
    amended = list(documents)
    for n, table in tables.items():
        own = {each: next(entries).judgement.own_arithmetic for each in table}

        def told(claim: Settled, own: dict[Row, str] = own) -> Settled:
            judgement = claim.entry.judgement
            if not (claim.entry.claim and judgement.verdict == "wrong" and own.get(row(claim))):
                return claim
            reasons = (*judgement.reasons, f"By the text's own figures, {own[row(claim)]}.")
            return replace(
                claim, entry=replace(claim.entry, judgement=replace(judgement, reasons=reasons))
            )

        amended[n] = replace(documents[n], claims=tuple(map(told, documents[n].claims)))
    return amended

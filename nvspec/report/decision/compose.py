"""Work out every section of a scenario's briefing, and number its notes and sources."""

from nvspec.audit.tables import judge_files
from nvspec.core.errors import NvspecError
from nvspec.report.decision import accuracy, demand, grounds, hearsay, swings, timing
from nvspec.report.decision.case import Case
from nvspec.report.decision.cash import cash_section
from nvspec.report.decision.model import Decision, Details
from nvspec.report.decision.summary import summary
from nvspec.report.decision.topology import topologies
from nvspec.report.decision.traced import notes_for
from nvspec.report.imprint import Imprint
from nvspec.report.settings import read_unverified


def compose_decision(case: Case, imprint: Imprint) -> Decision:
    specs = case.specs
    reported = specs.reported_files(with_inherited=True)
    entries, unreadable = judge_files(reported, specs, cross_check=False)
    if unreadable:
        raise NvspecError("No briefing was written: it would leave claims out.", unreadable)
    first_page = summary(case, hearsay.corrections(case, entries))
    behind = Details(
        outcomes=timing.outcomes_section(case),
        time=timing.time_section(case),
        demand=demand.demand_section(case),
        sensitivity=swings.sensitivity_section(case),
        topology=topologies(case),
        cash=cash_section(case),
        assumptions=grounds.assumptions_section(case),
        accuracy=accuracy.section(case),
        unverified=hearsay.unverified_section(case, entries, read_unverified(specs.path)),
        checklist=grounds.checklist_section(case),
    )
    notes = notes_for((first_page, behind), [each.short for each in case.ranked or case.options])
    origins = (origin for note in notes for entry in note.entries for origin in entry.origins)
    return Decision(
        imprint=imprint,
        title=case.report.title,
        question=case.report.question or "Which option should we choose?",
        summary=first_page,
        details=behind,
        notes=notes,
        note_numbers={note.topic: number for number, note in enumerate(notes, start=1)},
        sources=tuple(dict.fromkeys(origin.source for origin in origins if origin.source)),
    )

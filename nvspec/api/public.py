"""The public API."""

from nvspec.api.cases import run_cases, write_cases
from nvspec.api.claims import audit_claims, audit_text, diff_revisions, diff_subjects, save_claims
from nvspec.api.documents import (
    BriefingFiles,
    write_briefing,
    write_diff_briefing,
    write_fact_checks,
    write_health_report,
    write_scenario_briefing,
)
from nvspec.api.machines import calibrate_site, measure_logs
from nvspec.api.scenarios import run_scenario, write_sweep
from nvspec.api.sets import check_specs, list_subjects, load_specs, show_subject
from nvspec.api.starting import init_scenario, init_specs
from nvspec.audit.report import AuditedClaim, AuditReport
from nvspec.catalog.profile import Citation, Fact, Profile
from nvspec.catalog.specset import SpecSet
from nvspec.catalog.vocabulary import Source, Subject
from nvspec.core.errors import FailedCheckError, NvspecError
from nvspec.core.findings import Finding, Location
from nvspec.decide.study import OptionResult, ScenarioReport
from nvspec.diff.change import Change
from nvspec.diff.revisions import RevisionDiff
from nvspec.diff.subjects import SubjectDiff
from nvspec.engine.streaming import WrittenRows
from nvspec.measure.calibrate import CalibrationReport
from nvspec.measure.readings import HealthReport, Reading, RunReading
from nvspec.rules.check import CheckReport
from nvspec.rules.coverage import WeakClaim
from nvspec.rules.reference import Rule, list_rules
from nvspec.rules.waivers import Waiver
from nvspec.scaffold.starter import StarterFiles

__all__ = [
    "AuditReport",
    "AuditedClaim",
    "BriefingFiles",
    "CalibrationReport",
    "Change",
    "CheckReport",
    "Citation",
    "Fact",
    "FailedCheckError",
    "Finding",
    "HealthReport",
    "Location",
    "NvspecError",
    "OptionResult",
    "Profile",
    "Reading",
    "RevisionDiff",
    "Rule",
    "RunReading",
    "ScenarioReport",
    "Source",
    "SpecSet",
    "StarterFiles",
    "Subject",
    "SubjectDiff",
    "Waiver",
    "WeakClaim",
    "WrittenRows",
    "audit_claims",
    "audit_text",
    "calibrate_site",
    "check_specs",
    "diff_revisions",
    "diff_subjects",
    "init_scenario",
    "init_specs",
    "list_rules",
    "list_subjects",
    "load_specs",
    "measure_logs",
    "run_cases",
    "run_scenario",
    "save_claims",
    "show_subject",
    "write_briefing",
    "write_cases",
    "write_diff_briefing",
    "write_fact_checks",
    "write_health_report",
    "write_scenario_briefing",
    "write_sweep",
]

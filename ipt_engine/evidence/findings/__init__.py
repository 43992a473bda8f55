"""Facts about a table's columns that the user can check, in plain sentences and in the columns' own units."""

from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.survey import Survey

__all__ = ["Finding", "Survey"]

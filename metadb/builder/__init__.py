"""Builds and extends a meta-database: studies a corpus in worker processes, then learns from it."""

from metadb.builder.building import Report, build
from metadb.builder.planning import BuildSettings
from metadb.builder.procedures import Procedures
from metadb.builder.remembered_searches import remember
from metadb.builder.workers import Workers, open_workers

__all__ = ["BuildSettings", "Procedures", "Report", "Workers", "build", "open_workers", "remember"]

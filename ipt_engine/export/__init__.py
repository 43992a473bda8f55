"""A sequence as a scikit-learn script that runs without this project."""

from ipt_engine.export.script import export_script

__all__ = ["export_script"]

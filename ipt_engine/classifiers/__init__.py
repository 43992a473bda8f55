"""The classifiers known by name, and the family whose knowledge serves any other."""

from ipt_engine.classifiers.catalogue import CLASSIFIERS, FAMILIES, Model, make_classifier, resolve_model

__all__ = ["CLASSIFIERS", "FAMILIES", "Model", "make_classifier", "resolve_model"]

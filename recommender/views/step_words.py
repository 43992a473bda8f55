"""A step as a colleague would say it: a few words, with no settings but a multiplier."""

import re
from collections.abc import Iterable

from ipt_engine.methods.step import Step

# Any other method, such as a user's own, is told by the first clause of its summary.
_WORDS = {
    "add_codes": "add it as categories too",
    "add_frequency": "add each level's count",
    "add_target": "add its target encoding",
    "add_text_components": "add principal components of its text",
    "add_text_ngrams": "add TF-IDF of its text",
    "against_group": "add the gap to its group's mean",
    "best_k": "keep only the most telling columns",
    "clip": "clip the extremes",
    "codes": "treat as categories",
    "condensed_neighbours": "train only on rows near the borders between classes",
    "date_parts": "add the time of year, week and day",
    "days_between": "add the days between",
    "difference": "add the difference",
    "drop": "leave it out",
    "drop_rows": "leave out training rows with many gaps",
    "equal_frequency": "cut into quantile bins",
    "equal_width": "cut into equal bins",
    "frequency": "encode by frequency",
    "hour": "add the hour",
    "kernel_discriminants": "add kernel discriminants",
    "kernel_features": "add kernel features",
    "latest_level": "give each period its own level",
    "leaf_shares": "add the class shares of tree leaves",
    "log": "take its logarithm",
    "log_target": "learn its logarithm",
    "missing_indicator": "flag the gaps",
    "monotone_bins": "cut into monotone bins",
    "month": "add the month",
    "number_in_text": "add the number in it",
    "one_hot": "one-hot encode",
    "ordered_words": "rank the levels in their order",
    "pair": "add the combination",
    "pairwise": "add arithmetic on pairs of columns",
    "pca": "rotate to principal components",
    "places": "cut the map into places",
    "product": "add the product",
    "products": "add products of columns",
    "quantile": "replace by its rank",
    "rank_product": "add the product of their ranks",
    "ratio": "add the ratio",
    "relevance_weighting": "weight each column by what it tells",
    "ridge_discriminants": "add ridge discriminants",
    "root_target": "learn its square root",
    "rotation": "add a slanted axis",
    "sentinel": "treat as missing, flag it",
    "sentinel_flag": "flag the code",
    "signed_log": "take its signed logarithm",
    "smote": "add rows to the small classes with SMOTE",
    "smote_categorical": "add rows to the small classes with SMOTE",
    "softmax": "squash the tails",
    "spike_flag": "flag that value",
    "splines": "let it bend (splines)",
    "sum": "add the sum",
    "tags": "flag the common items",
    "target": "target-encode",
    "text_components": "reduce its text to principal components",
    "text_ngrams": "encode its text by TF-IDF",
    "tomek_links": "leave out rows that touch a smaller class",
    "tree_leaves": "add the leaves of small trees",
    "trend": "keep it as a trend",
    "weekday": "add the weekday",
    "weight_of_evidence": "encode by weight of evidence",
    "yeo_johnson": "make it nearly normal (Yeo-Johnson)",
    "yeo_johnson_target": "learn a nearly normal power of it",
    "z_score": "standardise",
    "z_score_target": "learn it standardised",
}
_MULTIPLIERS = {
    "weight": ("weight it down", "weight it up"),
    "scale": ("scale all features down", "scale all features up"),
}


def in_words(step: Step) -> str:
    if step.method in _MULTIPLIERS:
        return _MULTIPLIERS[step.method][_factor(step) > 1]
    clause = re.split(r"[,:.;](?:\s|$)", step.declaration.summary)[0] or step.method.replace("_", " ")
    return _WORDS.get(step.method) or clause[0].lower() + clause[1:]


def with_multiplier(alike: Iterable[Step]) -> str:
    """Steps that have the same words, and the multiplier or multipliers that they come with."""
    first, *_ = alike = list(alike)
    if first.method not in _MULTIPLIERS:
        return in_words(first)
    ends = dict.fromkeys(f"×{end(map(_factor, alike)):.3g}" for end in (min, max))
    return f"{in_words(first)} ({' to '.join(ends)})"


def _factor(step: Step) -> float:
    return float(dict(step.parameters)["factor"])

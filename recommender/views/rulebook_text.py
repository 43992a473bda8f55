"""The learned rules in sentences."""

from collections.abc import Iterator
from itertools import groupby

from ipt_engine.messages.gains import with_unit
from ipt_engine.messages.phrases import counted
from recommender.views.rulebook import FAR, KINDS, TYPICAL_ROWS, Rulebook, RuleCase


def verdict(case: RuleCase) -> str:
    needed = case["evidence"]
    if not case["accepted"]:
        return f"Leave it. In {counted(case['claims'], 'case')} the evidence was never strong enough."
    advice = (
        f"Take it from {needed:.1f} standard errors" if needed > 0 else "Take it unless it measures worse"
    )
    if needed < 0:
        advice += f" by {-needed:.1f} standard errors"
    if abs(needed) > FAR:
        advice = (
            "Take it only on overwhelming evidence" if needed > 0 else "Take it, if the final check agrees"
        )
    return (
        f"{advice}. Of {counted(case['accepted'], 'such case')} {case['helps']:.0%} helped; "
        f"the mean gain was {case['gain']:.1%}."
    )


def rulebook_text(book: Rulebook, stacked: bool) -> str:
    lines = [
        f"Rules for {book['model']}. A gain is the share of the squared error removed on unseen rows.",
        "",
        "What has paid on each kind of column, on average",
    ]
    for name, gains in book["clusters"].items():
        paid = ", ".join(f"{method} {gain:.1%}" for method, gain in gains.items())
        lines += [f"  {name}: {paid}"] if gains else []
    for kind, lot in groupby(book["rules"], key=lambda line: line["kind"]):
        lines += ["", f"{KINDS[kind]}: how much evidence a step needs"]
        for line in lot:
            lines.append(f"  {line['method']}")
            for case in line["cases"]:
                if case["when"] != "always":
                    lines.append(f"    If {case['when']}:")
                lines.append(f"      {verdict(case)}")
    if book["ordinary"]:
        lines += ["", f"Judged much like any other step: {', '.join(book['ordinary'])}."]
    return "\n".join([*lines, *(_recipe_lines(book) if stacked and book["recipes"] else ())])


def _recipe_lines(book: Rulebook) -> Iterator[str]:
    yield from (
        "",
        f"Stacked recipes for classes, by their mean gain, with their steps for {TYPICAL_ROWS:,} rows",
    )
    for line in book["recipes"]:
        yield f"  {with_unit(line['mean_gain'], book['metric'])}  {line['recipe']}"
        yield from (f"      {step}" for step in line["steps"])
        yield (
            f"      helps {line['helps']:.0%} of tables; "
            f"on families left out the rules tell whether it will for {line['called_rightly']:.0%}"
        )
        for word, features in (("rises", line["rises_with"]), ("falls", line["falls_with"])):
            yield from [f"      {word} with: {'; '.join(features)}"] if features else []

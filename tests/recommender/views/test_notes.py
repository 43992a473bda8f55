"""How an answer reads: its opening, each step beside its finding, and the other findings once."""

import re
from dataclasses import replace

import pytest

from ipt_engine.evidence.findings import Finding
from ipt_engine.question import pose
from ipt_engine.sequences.reasons import Reason
from metadb.advice.proposals import Advice
from recommender import Derived, Sequence, Step, Suggestion, Suggestions
from recommender.views.remarks import Remark, grouped, remarks
from recommender.views.terminal import as_text, suggestions_view
from tests.recommender.views.samples import HOSTILE, customers
from tests.recommender.views.test_report import Parsed

X = customers().drop(columns="customer_id")
y = X.pop("left")
QUESTION = pose(X, y)
DEFAULT = Sequence(QUESTION.table.schema)
LOG, RATIO = Step.of("log"), Derived.of("ratio", "income", "age")
SKEW, PAIR = Finding(("income",), "skew", "Skewed."), Finding(RATIO.inputs, "interaction", "Tells more.")
LEAK = Finding(("calls",), "leak", "Gives it away.")
BEST = Suggestion(
    "log + ratio",
    DEFAULT.with_derived(RATIO).with_steps({"income": [LOG]}),
    0.05,
    (0.02, 0.08),
    (
        Reason(("income",), LOG, f"Skewed. {LOG.declaration.summary}"),
        Reason((RATIO.name,), RATIO.step, "Tells more."),
    ),
    9,
    1.0,
    "accuracy",
    0.141,
)
PLAIN = Suggestion("default", DEFAULT, 0.0, (0.0, 0.0), (), 8, 1.0, "accuracy", 0.0)


def answer(*proposals, findings=(SKEW, PAIR, LEAK), question=QUESTION):
    return Suggestions(Advice(question, proposals, findings=findings))


@pytest.mark.parametrize(
    ("best", "claim"),
    [
        (BEST, "2 changes remove about 14% of the default's squared error."),
        (replace(BEST, expected_skill=None), "2 changes should give +5.0 points of accuracy (likely +2.0 to"),
        (replace(BEST, expected_skill=-0.2), "2 changes should give +5.0 points of accuracy (likely +2.0 to"),
        (PLAIN, "the default is already right."),
    ],
)
def test_an_answer_opens_with_what_the_changes_are_worth(best, claim):
    opening = f"Predicting left with logistic regression: {claim}"
    assert str(answer(best)).startswith(opening)
    assert opening in Parsed(answer(best).to_html()).text


def test_pinned_steps_are_not_counted_as_changes():
    pinned = pose(X, y, pin={"income": [LOG]})
    assert "1 change removes" in str(answer(BEST, question=pinned))
    only = replace(PLAIN, sequence=DEFAULT.with_steps({"income": [LOG]}))
    assert "the pinned steps are enough" in str(answer(only, question=pinned))


def test_steps_come_first_then_other_findings_then_the_ranking_and_each_text_once():
    other = replace(BEST, name="runner-up", reasons=(Reason(("income",), LOG, "By precedent."),))
    ranked = answer(BEST, other, PLAIN)
    parts = [
        r"income +Skewed\. .* log",
        "income ÷ age +Tells more. +ratio",
        "calls +Gives it",
        "2 +runner-up",
    ]
    assert re.search(".*".join(parts), str(ranked), re.S)
    for view in (str(ranked), Parsed(answer(BEST).to_html()).text):
        assert [view.count(each.text) for each in ranked.findings] == [1, 1, 1]
    assert "By precedent." not in str(ranked)
    assert "By precedent." in as_text(suggestions_view(ranked.advice, in_full=True))


def test_a_finding_behind_two_steps_of_a_column_is_said_once():
    steps = [LOG, Step.of("missing_indicator")]
    reasons = tuple(Reason(("income",), step, f"Skewed. {step.declaration.summary}") for step in steps)
    best = replace(BEST, sequence=DEFAULT.with_steps({"income": steps}), reasons=reasons)
    assert str(answer(best)).count("Skewed.") == 1


def test_the_same_words_about_another_column_are_still_shown():
    twin = replace(SKEW, columns=("noise",))
    assert remarks([SKEW, twin], BEST.sequence, BEST.reasons) == [Remark("noise", "Skewed.")]


def test_common_kinds_are_cut_short_but_leaks_never():
    found = [
        Finding((f"{kind[0]}{number}",), kind, f"{kind} {number}")
        for kind in ("uninformative", "skew", "leak")
        for number in range(6)
    ]
    assert [each.about for each in grouped(found)] == [
        *("l0", "l1", "l2", "l3", "l4", "l5"),
        *("s0", "s1", "s2", "s3, s4, s5"),
        "u0, u1, u2, u3, u4, u5",
    ]
    assert len(grouped(found, in_full=True)) == len(found)


def test_a_derived_column_is_pictured_beside_its_inputs():
    ratios = (X["income"] / X["age"]).dropna()
    text = Parsed(answer(BEST).to_html()).text
    shown = re.search(r"income ÷ age derived · numeric income age → After. Values from (\S+) to", text)
    assert float(shown[1]) == pytest.approx(ratios.min(), rel=0.01)


def test_findings_stay_text():
    findings = tuple(Finding((text,), "drift", f"{text} \x1b[2J") for text in HOSTILE[:2])
    report = Parsed(answer(PLAIN, findings=findings).to_html())
    assert set(HOSTILE[:2]) <= set(report.texts)
    assert not report.tags & {"script", "img"}
    assert "\x1b" not in str(answer(PLAIN, findings=findings))

"""How an answer reads: its opening, each step beside its finding and its worth, and the rest once."""

import re
from dataclasses import replace

import pytest

from ipt_engine.evidence.findings import Finding
from ipt_engine.methods import all_methods
from ipt_engine.question import pose
from ipt_engine.sequences.reasons import Reason, Worth
from metadb.advice.proposals import Advice
from recommender import Derived, SearchResult, Sequence, Step, Suggestion, Suggestions
from recommender.views.lines import Line, rows
from recommender.views.notes import finding_lines, search_notes, suggestion_notes
from recommender.views.step_words import with_multiplier
from recommender.views.terminal import as_text, suggestions_view
from tests.recommender.views.samples import HOSTILE, Parsed, customers, wide

X = customers().drop(columns="customer_id")
y = X.pop("left")
QUESTION = pose(X, y)
DEFAULT = Sequence(QUESTION.table.schema)
LOG, FLAG, RATIO = Step.of("log"), Step.of("missing_indicator"), Derived.of("ratio", "income", "age")
SKEW, PAIR = Finding(("income",), "skew", "Skewed."), Finding(RATIO.inputs, "interaction", "Tells more.")
LEAK, DRIFT = Finding(("calls",), "leak", "Gives it away."), Finding(("plan",), "drift", "Drifts.")


def because(column, step, finding, share=None, part=0, remark="", **measured):
    text = f"{finding} {step.declaration.summary} {remark}".strip()
    return Reason((column,), step, text, worth=None if share is None else Worth(share, part), **measured)


BEST = Suggestion(
    "all changes",
    DEFAULT.with_derived(RATIO).with_steps({"income": [LOG]}),
    0.05,
    (0.02, 0.08),
    (because("income", LOG, "Skewed.", 0.04), because(RATIO.name, RATIO.step, "Tells more.", 0.101, 1)),
    9,
    1.0,
    "accuracy",
    0.141,
    (0.09, 0.19),
)
PLAIN = Suggestion("default", DEFAULT, 0.0, (0.0, 0.0), (), 8, 1.0, "accuracy", 0.0)
GENES = Sequence(pose(wide(40).iloc[:, :-1], wide(40).label).table.schema)


def answer(*proposals, findings=(SKEW, PAIR, LEAK, DRIFT), question=QUESTION):
    return Suggestions(Advice(question, proposals, findings=findings))


def views(answer):
    return " ".join(str(answer).split()), Parsed(answer.to_html().partition("<pre")[0]).text


def of(reasons, start=GENES):
    steps = {}
    for reason in reasons:
        for column in reason.columns:
            steps.setdefault(column, []).append(reason.step)
    return replace(BEST, sequence=start.with_steps(steps), reasons=tuple(reasons))


def worths(notes):
    return [(row.columns, worth) for row in notes.rows for _, worth in row.lines]


def searched(reasons, score=0.85, error=0.01, question=QUESTION, **more):
    best = of(reasons, DEFAULT)
    return SearchResult(
        question, best.sequence, score, 0.8, error, best.reasons, 9, (), 5, 1.0, False, (), **more
    )


@pytest.mark.parametrize(
    ("best", "claim"),
    [
        (BEST, "2 changes remove about 14% of the default's error (likely 9% to 19%). Expect +5.0 points"),
        (
            replace(BEST, gain_range=(-0.01, 0.1)),
            "2 changes remove about 14% of the default's error (likely 9% to 19%). In accuracy there",
        ),
        (replace(BEST, expected_skill=None), "2 changes should give +5.0 points of accuracy (likely +2.0 to"),
        (replace(BEST, expected_skill=-0.2), "2 changes should give +5.0 points of accuracy (likely +2.0 to"),
        (replace(BEST, skill_range=(-0.02, 0.3)), "2 changes may help, but show no clear gain."),
        (replace(BEST, expected_skill=0.003), "2 changes may help, but show no clear gain."),
        (PLAIN, "the default is already right."),
    ],
)
def test_an_answer_opens_with_what_the_changes_are_worth(best, claim):
    opening, (text, report) = f"Predicting left with logistic regression: {claim}", views(answer(best))
    assert text.startswith(opening)
    assert opening in report


def test_the_parts_of_a_gain_within_the_noise_get_no_figures():
    assert [worth for _, worth in worths(suggestion_notes(replace(BEST, skill_range=(-0.02, 0.3))))] == [
        "",
        "",
    ]


def test_pinned_steps_are_not_counted_as_changes():
    pinned = pose(X, y, pin={"income": [LOG]})
    assert "1 change removes" in str(answer(BEST, question=pinned))
    only = replace(PLAIN, sequence=DEFAULT.with_steps({"income": [LOG]}))
    assert "the pinned steps are enough" in str(answer(only, question=pinned))


def test_leaks_come_first_then_steps_by_worth_then_the_rest_and_each_text_once():
    other = of([because("income", LOG, "By precedent.", 0.1)], DEFAULT)
    ranked = answer(BEST, replace(other, name="main changes", expected_skill=0.1), PLAIN)
    parts = [
        "Check calls first. Gives it away.",
        "income ÷ age +Tells more. +add the ratio +10%",
        "income +Skewed. +take its logarithm +4%",
        "plan +Drifts.",
        "3 other columns need only the default: age, plan, noise.",
        "2 +only the main change +10% less error",
        "3 +the default +no change",
    ]
    assert re.search(".*".join(parts), str(ranked), re.S)
    for view in views(answer(BEST)):
        assert [view.count(each.text) for each in ranked.findings] == [1, 1, 1, 1]
        assert view.count("The default is median imputation") == 1
    assert "By precedent." not in str(ranked)
    assert "By precedent." in as_text(suggestions_view(ranked.advice, in_full=True))


def test_alternatives_share_one_unit():
    stacked = replace(BEST, name="tree leaves", expected_gain=0.06, expected_skill=None, skill_range=None)
    assert re.findall(r"\+\d\.0 points of accuracy +about|less error", str(answer(stacked, BEST, PLAIN))) == [
        "+6.0 points of accuracy  about",
        "+5.0 points of accuracy  about",
    ]


def test_a_finding_behind_two_steps_of_a_column_is_said_once():
    best = of([because("income", step, "Skewed.") for step in (LOG, FLAG)], DEFAULT)
    assert str(answer(best)).count("Skewed.") == 1


def test_the_same_words_about_another_column_are_still_shown():
    others = suggestion_notes(BEST, [SKEW, replace(SKEW, columns=("noise",))]).others
    assert [(line.columns, line.why) for line in others] == [(("noise",), "Skewed.")]


def test_many_like_columns_fold_into_one_row_with_their_sum_but_a_valuable_one_stands_out():
    shares = [0.001] * 30 + [0.05]
    best = of([because(f"gene_{n}", FLAG, f"Missing in {n} rows.", each, n) for n, each in enumerate(shares)])
    assert worths(suggestion_notes(best)) == [(("gene_30",), "5%"), (tuple(GENES.kinds)[:30], "3%")]
    assert len(suggestion_notes(best, in_full=True).rows) == 31
    assert "Missing in 0 rows. (That is for 'gene_0'.)" in str(best)


def test_steps_that_were_weighed_together_share_one_figure():
    reasons = [
        because("gene_0", LOG, "Skewed.", 0.1, 0),
        because("gene_1", FLAG, "Gaps.", 0.04, 1),
        because("gene_2", Step.of("drop"), "Idle.", 0.1, 0),
    ]
    assert worths(suggestion_notes(of(reasons))) == [
        (("gene_0",), "10% jointly"),
        (("gene_2",), "with the above"),
        (("gene_1",), "4%"),
    ]


def test_common_kinds_of_finding_fold_but_leaks_never():
    found = [
        Finding((f"{kind[0]}{number}",), kind, f"{kind} {number}")
        for kind in ("uninformative", "skew", "leak")
        for number in range(4)
    ]
    assert [" ".join(line.columns) for line in finding_lines(found, in_full=False)] == [
        *("l0", "l1", "l2", "l3"),
        "s0 s1 s2 s3",
        "u0 u1 u2 u3",
    ]
    assert len(finding_lines(found, in_full=True)) == len(found)


def test_cleaning_and_idle_columns_take_a_line_each():
    found = [Finding((name,), "cleaning", f"Read as {name}.") for name in ("age", "plan")]
    for view in views(answer(PLAIN, findings=(*found, Finding(("noise",), "uninformative", "Nothing.")))):
        assert "Cleaning of age: read as age; plan: read as plan." in view
        assert "plan, noise. Of those, noise adds nothing measurable." in view


@pytest.mark.parametrize(
    ("score", "error", "scoring", "claim"),
    [
        (0.85, 0.01, None, "1 change removes 25% of the default's error (± 5%)."),
        (0.805, 0.01, None, "1 change shows no clear gain over the default."),
        (0.8026, 0.002, None, "1 change shows no clear gain over the default."),
        (0.7, 0.0, None, "1 change scores worse than the default."),
        (0.85, 0.01, lambda *_: 0, "1 change gives +0.050 in <lambda> (custom) (± 0.010)."),
    ],
)
def test_a_search_opens_with_what_it_measured(score, error, scoring, claim):
    result = searched([because("income", LOG, "")], score, error, pose(X, y, scoring=scoring))
    assert all(claim in view for view in views(result))


def test_a_searchs_worths_are_what_is_lost_without_each_step_and_are_never_added():
    def measured(column, step, lost):
        return because(column, step, "", remark="Measured.", contribution=lost, contribution_error=0.005)

    logged = replace(measured("income", LOG, 0.04), columns=("age", "income"))
    reasons = [measured("calls", FLAG, 0.004), measured("noise", Step.of("drop"), 0.01), logged]
    result = searched(reasons, advice=answer(BEST).advice)
    assert worths(search_notes(result)) == [
        (("age",), "20% jointly"),
        (("income",), "with the above"),
        (("noise",), "5%"),
        (("calls",), "no clear gain"),
    ]
    assert "income Skewed. Measured. take its logarithm" in views(result)[1]
    assert "noise Measured. leave it out 5%" in views(result)[0]


@pytest.mark.parametrize("method", all_methods(), ids=lambda method: method.name)
def test_every_method_is_said_in_a_few_plain_words(method):
    words = with_multiplier([Step.of(method.name)])
    assert re.fullmatch(r"[a-z][^_=`]{4,75}", words)


def test_findings_stay_text():
    kinds = ("drift", "leak", "cleaning")
    findings = tuple(
        Finding((name,), kind, f"{HOSTILE[0]} \x1b[2J") for name, kind in zip(X, kinds, strict=False)
    )
    report = Parsed(answer(PLAIN, findings=findings).to_html())
    assert report.text.count(HOSTILE[0]) == 3
    assert not report.tags & {"script", "img"}
    assert "\x1b" not in str(answer(PLAIN, findings=findings))


def test_columns_that_are_idle_only_in_a_sample_are_said_to_be():
    idle = Finding(("noise",), "uninformative", "In a sample of 4,000 rows it adds nothing measurable.")
    for view in views(answer(PLAIN, findings=(idle,))):
        assert "noise adds nothing measurable in a sample of 4,000 rows." in view


def test_a_finding_behind_two_steps_of_one_column_is_said_once():
    lines = [Line(("income",), "skew", "Skewed.", (step,)) for step in (LOG, FLAG)]
    (row,) = rows(lines)
    assert [line.why for line, _ in row.lines] == ["Skewed.", FLAG.declaration.summary]

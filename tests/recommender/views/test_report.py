import json
import re
from dataclasses import replace

import pytest
from sklearn.naive_bayes import GaussianNB

from ipt_engine.export import export_script
from ipt_engine.messages.gains import signed
from ipt_engine.methods.step import Step
from ipt_engine.search.outcome import Evaluation
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from recommender import suggest
from recommender.report import render_report
from recommender.results import SearchResult, Suggestions
from recommender.views.html.progress_chart import draw_course
from recommender.views.html.rendering import render_progress, stylesheet
from tests.ipt_engine.shops import loaded
from tests.recommender.views.samples import HOSTILE, Parsed, customers, hostile, suggestions, wide


def searched(ranked, **changes):
    best = ranked[0]
    history = (
        Evaluation(ranked[-1].sequence, "complete", 0.5, 0.7, 0.7, leads=True),
        Evaluation(ranked[1].sequence, "failed", 1.0, failure="It was too slow."),
        Evaluation(best.sequence, "complete", 2.0, 0.8, 0.7, leads=True),
    )
    scores = 0.782, 0.7, 0.011
    result = SearchResult(
        ranked.advice.question,
        best.sequence,
        *scores,
        best.reasons,
        12,
        history,
        3,
        4.0,
        False,
        (),
        ranked.advice,
    )
    return replace(result, **changes)


@pytest.fixture(scope="module")
def ranked():
    return suggestions(customers())


def test_suggestions_show_gains_findings_steps_and_places(ranked):
    report = Parsed(render_report(ranked))
    for words in (
        "400 rows 5 features classification (2 classes) scored by accuracy logistic regression",
        "3 changes should give +3.4 points of accuracy (likely +1.1 to +6.1)",
        "Rules +3.4 points of accuracy about 12 output columns",
        "about 250 output columns, 9.2× the time to fit, hard to interpret",
        "Logarithm no clear gain",
        "income It has a long upper tail (skewness 2.9). take its logarithm",
        "The whole table A small tree beats a linear model here, so columns interact. add the leaves",
        "income like nothing seen before",
        "age like age in heart, A2 in credit",
        "Cluster 0 age, plan",
        "1 column not used as a feature customer_id",
    ):
        assert words in report.text


def test_the_map_and_the_code_are_one_click_away_and_no_setting_is_shown(ranked):
    body = render_report(ranked).partition("<body")[2]
    seen = Parsed(re.sub(r"</summary>.*?</details>", "", body, flags=re.S)).text
    assert not re.search("Cluster|heart|sklearn|offset|pieces|tree_leaves", seen)
    assert seen.count("The default is median imputation") == 1


def test_the_markup_names_each_suggestion_and_step():
    frame = hostile()
    elements = Parsed(render_report(suggestions(frame))).elements
    steps = [
        (each["data-method"], json.loads(each["data-columns"])) for each in elements if "data-method" in each
    ]
    assert steps[:3] == [("splines", [HOSTILE[0]]), ("log", [HOSTILE[1]]), ("drop", [HOSTILE[4]])]
    assert ("tree_leaves", []) in steps
    frame = customers()
    answer = suggest(frame.drop(columns="left"), frame.left, pin={"calls": ["log"]})
    assert re.findall(r'data-suggestion="(.*?)"', answer.to_html()) == ["best", "default"]


def test_each_suggestion_offers_its_script_whatever_the_names():
    ranked = suggestions(hostile())
    scripts = [text for text in Parsed(render_report(ranked)).texts if text.startswith("# Needs:")]
    assert scripts == [export_script(each.sequence, "logistic") for each in ranked]
    assert type(loaded(scripts[0]).build_pipeline()[-1]).__name__ == "LogisticRegression"


def test_a_search_shows_its_score_beside_the_defaults(ranked):
    report = Parsed(render_report(searched(ranked)))
    for words in (
        "Best preprocessing found",
        "3 changes remove 27% of the default's error (± 4%).",
        "Expected accuracy on new rows is 78.2%, against the default's 70.0%.",
        "Error means the share of wrong predictions",
        "Tried 3 candidates in 4.0 s",
    ):
        assert words in report.text
    assert export_script(ranked[0].sequence, "logistic") in report.texts


def test_a_cold_unmeasured_search_claims_no_score(ranked):
    result = searched(ranked, score=None, baseline_score=None, gain_error=None, history=(), advice=None)
    text = Parsed(render_report(result)).text
    assert "nothing was measured" in text
    assert not re.search("Best preprocessing|% of the default|How the search went|the precedents", text)


def test_hostile_names_stay_text_and_nothing_is_loaded():
    ranked = suggestions(hostile())
    for answer in (ranked, searched(ranked, notices=tuple(HOSTILE))):
        report = Parsed(render_report(answer))
        assert set(HOSTILE) <= set(report.texts)
        assert not report.tags & {"script", "img", "link", "iframe"}
        assert not [name for name, _ in report.attributes if name == "src" or name.startswith("on")]
        assert all(value.startswith("#") for name, value in report.attributes if name == "href")


def test_the_style_stays_inside_the_report():
    rules = re.sub(r"/\*.*?\*/|\([^()]*\)", "", stylesheet(), flags=re.S)
    selectors = [each for group in re.findall(r"([^{};]+)\{", rules) for each in group.split(",")]
    assert all(each.strip().startswith((".ipt", "body.ipt", "@")) for each in selectors)
    assert not re.search(r"url\(|@import", stylesheet())


def test_ones_own_classifier_and_metric_can_be_reported():
    frame = customers(100)
    text = Parsed(render_report(suggest(frame[["age", "plan"]], frame.left, GaussianNB(), "f1_macro"))).text
    assert "scored by f1 macro GaussianNB" in text
    assert "so they are given in balanced_accuracy" in text


def test_a_wide_table_folds_like_columns_and_still_names_every_one():
    ranked = suggestions(wide(200))
    names, log = list(ranked.advice.question.table.schema.kinds), Step.of("log")
    reasons = tuple(Reason((name,), log, f"Skewness {number}.") for number, name in enumerate(names[:100]))
    sequence = Sequence(ranked[0].sequence.schema).with_steps({name: [log] for name in names[:100]})
    best = replace(ranked[0], sequence=sequence, reasons=reasons)
    html = Suggestions(replace(ranked.advice, proposals=(best,), placements=())).to_html()
    report = Parsed(html)
    assert html.count('class="row"') == 1
    assert "and 96 more Skewness 0. (That is for 'gene_0'.) take its logarithm" in report.text
    assert "gene_99 Skewness 99." in report.text
    assert set(names) <= set(report.texts)
    assert html.count('class="chart"') < 20


def test_the_course_steps_up_from_the_default():
    course = draw_course([(1, 0.0), (4, 0.04)], 8, 10, 0.2)
    heights = {label: y for y, label in course.gains}
    assert course.line == f"M10.0 {course.zero}H40.0V{heights['20%']}H80.0"
    assert [label for _, label in course.times] == ["0 s", "2 s", "4 s", "6 s", "8 s", "10 s"]
    assert "No candidate has been measured yet" in render_progress(None, [], 10, "accuracy")
    progress = {"score": 0.85, "baseline_score": 0.8, "evaluations": 7, "seconds": 2.0}
    progress["sequence"] = {"local": {"age": [{}]}, "derived": [{"name": "a × b"}], "global": [{}]}
    text = Parsed(render_progress(progress, [(1, 0.05)], 10, "accuracy")).text
    assert "85.0% Default 80.0% Error removed 25%" in text
    assert "changes to age, a × b, and to the table as a whole" in text


def test_numbers_read_well():
    assert [signed(gain, "accuracy") for gain in (0.034, -0.012, -0.0001)] == ["+3.4", "−1.2", "0.0"]
    assert signed(0.034, "neg_log_loss") == "+0.034"

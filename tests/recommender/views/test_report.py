import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from ipt_engine.export import export_script
from ipt_engine.messages.gains import signed
from ipt_engine.methods import all_methods
from ipt_engine.methods.step import Step
from ipt_engine.search.outcome import Evaluation
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from recommender import suggest
from recommender.report import render_report
from recommender.results import SearchResult
from recommender.views.html.distributions import HEIGHT, Distributions, brief
from recommender.views.html.panels import PICTURED, make_panel
from recommender.views.html.progress_chart import draw_course
from recommender.views.html.rendering import render_progress, stylesheet
from tests.ipt_engine.shops import loaded
from tests.recommender.views.samples import HOSTILE, customers, hostile, suggestions, wide


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)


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


@pytest.fixture(scope="module")
def every_kind():
    random = np.random.default_rng(0)
    frame = customers(200).drop(columns="customer_id")
    frame["joined"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(200) % 70 * 9, "D")
    frame["remark"] = [
        " ".join(random.choice(["slow", "kind", "dear", "late", "fine"], 9)) for _ in range(200)
    ]
    frame["member"] = random.random(200) < 0.3
    return make_table(frame.drop(columns="left"), random.integers(0, 8, 200))


def test_suggestions_show_gains_steps_reasons_and_places(ranked):
    report = Parsed(render_report(ranked))
    for words in (
        "400 rows 5 features 2 classes logistic regression accuracy",
        "1. rules +3.4 points likely +1.1 to +6.1 12 columns, 1.4× the time",
        "2. splines and tree leaves hard to interpret",
        "log offset=0.1 It has a long upper tail (skewness 2.9).",
        "The whole table tree_leaves",
        "numeric · 24 missing",
        "Cluster 4 like nothing seen before",
        "Cluster 0 age, plan",
        "Not used customer_id",
    ):
        assert words in report.text


def test_each_suggestion_offers_its_script_whatever_the_names():
    ranked = suggestions(hostile())
    scripts = [text for text in Parsed(render_report(ranked)).texts if text.startswith("# A scikit-learn")]
    assert scripts == [export_script(each.sequence, "logistic") for each in ranked]
    assert type(loaded(scripts[0]).build_pipeline()[-1]).__name__ == "LogisticRegression"


def test_a_search_shows_its_score_beside_the_defaults(ranked):
    report = Parsed(render_report(searched(ranked)))
    assert "Result 78.2% Default 70.0% Gain, in points +8.2 ± 1.1 Candidates 3 in 4.0 s" in report.text
    assert export_script(ranked[0].sequence, "logistic") in report.texts


def test_a_cold_unmeasured_search_claims_no_score(ranked):
    result = searched(ranked, score=None, baseline_score=None, gain_error=None, history=(), advice=None)
    text = Parsed(render_report(result)).text
    assert "nothing was measured" in text
    assert "Gain" not in text
    assert "on the map" not in text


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
    assert "GaussianNB f1 macro" in text
    assert "Expected gain in balanced accuracy" in text


def test_bars_are_the_rows_of_each_class():
    table = make_table(pd.DataFrame({"plan": list("aaaaaabbb")}), list("xxxxyyxyy"))
    pictures = Distributions(table)
    heights = [
        [float(each) for each in re.findall(r"v-([\d.]+)", path)] for path in pictures.before("plan").bars
    ]
    assert pictures.legend == ["x", "y"]
    assert [[round(6 * height / HEIGHT) for height in each] for each in heights] == [
        [4, 1],
        [2, 2],
        [],
        [],
        [],
    ]


def test_the_picture_after_is_of_what_the_pipeline_gives():
    frame = customers()
    table = make_table(frame[["income"]], frame.left)
    sequence = Sequence(table.schema).with_steps({"income": [Step.of("log")]})
    output = sequence.to_pipeline().fit_transform(table.raw, table.y)
    picture = Distributions(table).after(sequence, ["income"])["income"]
    assert picture.ends == (brief(output.min()), brief(output.max()))


def test_every_local_method_gives_a_picture_on_every_kind(every_kind):
    pictures, kinds = Distributions(every_kind), every_kind.schema.kinds
    assert len(set(kinds.values())) == 5
    assert pictures.before("joined").ends == ("2020-01", "2021-09")
    assert pictures.legend[-1] == "4 others"
    assert all(map(pictures.before, kinds))
    for method in all_methods():
        if method.is_local and method.name != "drop":
            names = [name for name in kinds if kinds[name] in method.kinds]
            sequence = Sequence(every_kind.schema).with_steps(
                {name: [Step.of(method.name)] for name in names}
            )
            after = pictures.after(sequence, names)
            assert all(after[name] and "nan" not in str(after[name]) for name in names), method.name


def test_a_wide_table_pictures_the_changed_columns_and_lists_the_rest():
    question = suggestions(wide(200)).advice.question
    names, log = list(question.table.schema.kinds), Step.of("log")
    steps = {**{name: [log] for name in names[:100]}, names[-1]: [Step.of("drop")]}
    reasons = [Reason((name,), log, f"Skewness {number // 2}.") for number, name in enumerate(names[40:100])]
    sequence = Sequence(question.table.schema).with_steps(steps)
    panel = make_panel(sequence, reasons, (), question.table, Distributions(question.table))
    assert len(panel.rows) == PICTURED
    assert [row.column.name for row in panel.rows if row.dropped] == names[-1:]
    assert [(len(group.columns), [each.reason for each in group.steps]) for group in panel.rest] == [
        (61, [log.declaration.summary]),
        (99, []),
    ]


def test_the_course_steps_up_from_the_default():
    course = draw_course([(1, 0.0), (4, 0.04)], 8, 10, "accuracy")
    heights = {label: y for y, label in course.gains}
    assert course.line == f"M10.0 {course.zero}H40.0V{heights['+4']}H80.0"
    assert [label for _, label in course.times] == ["0 s", "2 s", "4 s", "6 s", "8 s", "10 s"]
    assert "No candidate has been measured yet" in render_progress(None, [], 10, "accuracy")


def test_numbers_read_well():
    assert [signed(gain, "accuracy") for gain in (0.034, -0.012, -0.0001)] == ["+3.4", "−1.2", "0.0"]
    assert signed(0.034, "neg_log_loss") == "+0.034"
    assert [brief(value) for value in (-0.0, 1453.2, 238_400, -0.01234, 3e20)] == [
        "0",
        "1450",
        "238k",
        "−0.0123",
        "3e+20",
    ]

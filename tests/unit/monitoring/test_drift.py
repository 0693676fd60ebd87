"""The drift test on made-up scores. `make drift` runs it on real texts."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.meta_analysis import combine_effects

from affectbench.monitoring import statistics
from affectbench.monitoring.comparison import BatchSummary, compare_batches, summarise_features
from affectbench.monitoring.features import Feature, text_features

ANGER = Feature("score", "anger")


def alert_days(shares, size=500, seed=0, tweak=lambda day, scores, authors: None):
    random, history, days = np.random.default_rng(seed), [], []
    for day, share in enumerate(shares):
        scores, authors = (random.random(size) < share).astype(float), np.arange(size)
        tweak(day, scores, authors)
        new = summarise_features({ANGER: scores}, authors)
        tests = compare_batches(new, history[-statistics.EARLIER_BATCHES :])
        history.append(BatchSummary(new, {key: test.direction for key, test in tests.items()}))
        days += [day for test in tests.values() if test.is_new]
    return days


def test_a_change_alerts_once_and_again_only_if_it_grows_or_ends_after_it_became_usual():
    assert alert_days([0.1] * 5 + [0.3] + [0.1] * 5) == [5]
    assert alert_days([0.1] * 5 + [0.3] * 40 + [0.1] * 5) == [5, 45]
    assert alert_days([0.1] * 5 + [0.3, 0.6, 0.6]) == [5, 6]
    assert alert_days([0, 0, 0, 0.1]) == [3]


@pytest.mark.parametrize(("share", "size"), [(0.1, 500), (0.005, 60), (0.02, 500), (0, 50)])
def test_a_steady_stream_rarely_alerts_even_for_a_rare_emotion(share, size):
    assert len(alert_days([share] * 1095, size)) <= 3


def test_the_usual_swing_between_days_is_learned(monkeypatch):
    shares = np.random.default_rng(0).normal(0.3, 0.05, 730)
    learned = len(alert_days(shares, 2000))
    monkeypatch.setattr(statistics, "_variance_between", lambda *_: 0.0)
    assert learned * 10 < len(alert_days(shares, 2000))


def test_one_prolific_author_is_not_taken_for_many():
    def flood(day, scores, authors, is_known):
        if day == 3:
            scores[:150] = 1
            authors[:150] *= not is_known

    assert alert_days([0.1] * 5, tweak=lambda *day: flood(*day, True)) == []
    assert alert_days([0.1] * 5, tweak=lambda *day: flood(*day, False)) == [3]


@given(st.integers(0, 1000))
def test_the_variances_are_those_of_statsmodels(seed):
    random = np.random.default_rng(seed)
    authors = np.repeat(np.arange(30), 4)
    values = 3 * random.normal(size=30)[authors] + random.normal(size=120)
    summary = statistics.summarise(np.append(values, np.nan), np.append(authors, 0))
    robust = sm.OLS(values, np.ones(120)).fit(cov_type="cluster", cov_kwds={"groups": authors})
    assert summary.variance / summary.effective_texts == pytest.approx(robust.bse[0] ** 2, rel=0.01)

    means, sizes = random.normal(size=6), random.integers(50, 500, 6)
    expected = max(combine_effects(means, 2 / sizes, method_re="dl").tau2, 0)
    assert statistics._variance_between(means, sizes, 2) == pytest.approx(expected)


def test_the_language_feature_falls_for_foreign_texts_and_ignores_links():
    texts = pl.Series(
        ["Não gostei da entrega @xqz https://t.co/xqz", "Worst delivery ever", "123 !"]
    )
    own, foreign, wordless = text_features(texts, "pt")[Feature("language")]
    assert own == 1 and foreign < 0.5 and np.isnan(wordless)
    assert list(text_features(texts, "zz")) == [Feature("length")]

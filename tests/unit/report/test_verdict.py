"""Random leaderboards, and each sentence of their verdict checked against them."""

import re
from itertools import combinations
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from affectbench.core.detections import BASELINES
from affectbench.report.chapter import Chapter
from affectbench.report.language import Words
from affectbench.report.verdict import verdict

SCORES = st.sampled_from([0.1, 0.25, 0.4, 0.55, 0.7])


@st.composite
def leaderboards(draw):
    """As the views give them. The tests' p-values are free, since they need not follow the gaps."""
    board = []
    for name in (*(f"d{n}" for n in range(draw(st.integers(1, 5)))), *BASELINES):
        flaw = (
            ""
            if name in BASELINES
            else draw(st.sampled_from(["", "", "", "", "sample", "narrow", "mute"]))
        )
        score, leaked = (
            draw(SCORES),
            0 if name in BASELINES else draw(st.sampled_from([0, 0, None, 18])),
        )
        speed, tokens, dollars = draw(
            st.sampled_from(
                [
                    (None,) * 3,
                    (9.0, None, None),
                    (900.0, None, None),
                    (5.0, 99, None),
                    (2.0, 99, 1.5),
                    (7.0, 99, 0.5),
                ]
            )
        )
        has_ends = draw(st.booleans())
        board.append(
            {
                "detector": name,
                "n": 50 if flaw == "sample" else 200,
                "sampled": flaw == "sample",
                "flaw": flaw,
            }
            | {
                "macro_f1": score,
                "macro_f1_low": score - 0.05 if has_ends else None,
                "macro_f1_high": score + 0.05 if has_ends else None,
            }
            | {
                "names_all_emotions": flaw != "narrow",
                "named_emotions": ["joy"],
                "baseline_macro_f1": draw(SCORES),
                "coverage": 0.2 if flaw == "mute" else 1.0,
            }
            | {
                "leaked_texts": leaked,
                "macro_f1_without_leaks": draw(st.none() | SCORES) if leaked else None,
            }
            | {
                "texts_per_second": speed,
                "tokens_per_text": tokens,
                "dollars_per_1000_texts": dollars,
            }
        )
    for row in board:
        row["rank"] = (
            None
            if row["flaw"]
            else 1 + sum(r["macro_f1"] > row["macro_f1"] for r in board if not r["flaw"])
        )
    board.sort(key=lambda row: (-row["n"], row["rank"] or 99, row["detector"]))
    tests = []
    for a, b in combinations(board, 2):
        gap = a["macro_f1"] - b["macro_f1"]
        p_value = draw(st.sampled_from([0.0001, 0.0001, 0.0496, 0.05, 0.6])) if gap else 1.0
        for first, second, own in ((a, b, gap), (b, a, -gap)) if a["n"] == b["n"] else ():
            names = {"detector_a": first["detector"], "detector_b": second["detector"]}
            tests.append(
                names
                | {
                    "metric": "macro_f1",
                    "difference": own,
                    "low": own - 0.1,
                    "high": own + 0.1,
                    "p_value": p_value,
                }
            )
    return {"leaderboard": board, "comparisons": tests}


def checks_for(data):
    """For each form of sentence, what has to hold. It shares no code with the answer."""
    rows = {row["detector"]: SimpleNamespace(**row) for row in data["leaderboard"]}
    tests = {(t["detector_a"], t["detector_b"]): SimpleNamespace(**t) for t in data["comparisons"]}
    real = [name for name in rows if name not in BASELINES]
    ranked = [name for name in real if rows[name].rank]

    def beats(a, b):
        return (a, b) in tests and tests[a, b].difference > 0 and tests[a, b].p_value < 0.05

    def is_useful(name):
        return all(beats(name, baseline) for baseline in BASELINES)

    def is_weak(name):
        return (name, "prior") in tests and not is_useful(name)

    def has(name, score):
        row = rows[name]
        ends = (
            "too few"
            if row.macro_f1_low is None
            else f"{row.macro_f1_low:.3f} to {row.macro_f1_high:.3f}"
        )
        return score == f"{row.macro_f1:.3f} ({ends})"

    def level_with(name):
        return [
            other
            for other in ranked
            if other != name and rows[other].macro_f1 >= rows[name].macro_f1
        ]

    def gap(name, value, side, kind, other, score, p):
        rivals = BASELINES if kind == "best baseline" else [each for each in ranked if each != name]
        test = tests[name, other] if side == "above" else tests[other, name]
        shown = float(p.split()[-1])
        return (
            other in rivals
            and test.difference >= 0
            and float(score) == rows[other].macro_f1 == max(rows[each].macro_f1 for each in rivals)
            and value == f"{test.difference:z.3f} ({test.low:z.3f} to {test.high:z.3f})"
            and (test.p_value < shown if "<" in p else test.p_value == shown)
        )

    def cost(name):
        row = rows[name]
        is_known = row.texts_per_second and (
            row.tokens_per_text is None or row.dollars_per_1000_texts
        )
        return (row.dollars_per_1000_texts or 0, -row.texts_per_second) if is_known else None

    def cheapest(among, name, fee, speed):
        own = names_in(among)
        dollars = rows[name].dollars_per_1000_texts
        return (
            all(map(cost, own))
            and all(map(is_useful, own))
            and not any(beats(ranked[0], each) for each in own)
            and cost(name) == min(map(cost, own))
            and float(speed) == rows[name].texts_per_second
            and fee == (f"at US$ {dollars} per 1000 texts" if dollars else "with no fee")
        )

    return (
        ranked,
        is_weak,
        {
            r"No detector is significantly better than the baselines, .*": lambda: all(
                map(is_weak, real)
            ),
            r"No ranked detector is significantly better than the baselines, .*": lambda: all(
                map(is_weak, ranked)
            ),
            r"The best detector is (d\d), with a macro-F1 of (.*)": lambda d, s: (
                has(d, s) and not level_with(d) and is_useful(d)
            ),
            r"Of the ranked detectors, (d\d) has the highest macro-F1: (.*)": lambda d, s: (
                has(d, s) and not level_with(d)
            ),
            r"Of the ranked detectors, (d\d) shares the highest macro-F1 with (.*): (.*)": lambda d, others, s: (
                names_in(others) == level_with(d)
                and has(d, s)
                and {rows[o].macro_f1 for o in level_with(d)} == {rows[d].macro_f1}
            ),
            r"The only ranked detector is (d\d), with a macro-F1 of (.*)": lambda d, s: (
                has(d, s) and ranked == [d]
            ),
            r"(d\d) is (.*) (above|below) the (best baseline|next detector), (\S+) at (\S+); (p . \S+) in a paired test": gap,
            r"On the same texts and emotions as (d\d), the best baseline has (.*)": lambda d, s: (
                float(s) == rows[d].baseline_macro_f1
            ),
            r"Statistically tied with (d\d): (.*)": lambda d, tied: (
                {*names_in(tied)} == {o for o in ranked if o != d and tests[d, o].p_value >= 0.05}
            ),
            r"(d\d) is significantly better than each of the other ranked detectors": lambda d: (
                is_useful(d) and all(beats(d, o) for o in ranked if o != d)
            ),
            r"Not significantly better than the baselines: (.*)": lambda weak: (
                {*names_in(weak)} == {*filter(is_weak, real)}
            ),
            r"(d\d) was trained on (\d+) of these texts, or on near-duplicates; without them its macro-F1 is (.*)": lambda d, n, s: (
                (int(n), float(s)) == (rows[d].leaked_texts, rows[d].macro_f1_without_leaks)
            ),
            r"(d\d) was trained on (\d+) of .*leaves no score without them": lambda d, n: (
                (int(n), None) == (rows[d].leaked_texts, rows[d].macro_f1_without_leaks)
            ),
            r"Whether (d\d) was trained on these texts is unknown": lambda d: (
                rows[d].leaked_texts is None
            ),
            r"The lead of (d\d) may therefore not hold on new texts": lambda d: (
                rows[d].leaked_texts
                and (rows[d].macro_f1_without_leaks or 0) < rows[ranked[1]].macro_f1
            ),
            r"The cost of (.*) is unknown, so costs are not compared": lambda names: (
                not any(map(cost, names_in(names)))
            ),
            r"Of (.*), the cheapest is (d\d), (.*) and (\S+) texts a second": cheapest,
            r"(d\d) has no rank, as it names only joy. There, its macro-F1 is (.*)": lambda d, s: (
                has(d, s) and rows[d].flaw == "narrow"
            ),
            r"(d\d) \(sample of 50\) has no rank, as it was scored on fewer texts. On those, its macro-F1 is (.*)": lambda d, s: (
                has(d, s) and rows[d].flaw == "sample"
            ),
            r"(d\d) has no rank, as it gave a readable answer for only 20.0% of the texts. Its macro-F1 is (.*)": lambda d, s: (
                has(d, s) and rows[d].flaw == "mute"
            ),
        },
    )


def names_in(words):
    return re.findall(r"d\d", words)


@settings(max_examples=400)
@given(leaderboards())
def test_every_sentence_of_the_answer_is_true(data):
    sentences = verdict(Chapter("corpus", data, Words("en")))
    ranked, is_weak, checks = checks_for(data)
    for sentence in sentences:
        (holds,) = [
            check(*found.groups())
            for form, check in checks.items()
            if (found := re.fullmatch(rf"{form}\.", sentence))
        ]
        assert holds, sentence

    whole = " ".join(sentences)
    if ranked and all(map(is_weak, ranked)):
        assert sentences[0].startswith("No ") and not re.search("best detector|cheapest", whole)
    for row in data["leaderboard"]:
        if row["detector"] in ranked[:1] or not row["rank"]:
            assert any(
                row["detector"] in each and f"{row['macro_f1']:.3f} (" in each for each in sentences
            )
            assert (f"{row['detector']} was trained on" in whole) == (row["leaked_texts"] != 0)
    assert len(verdict(Chapter("corpus", data, Words("pt")))) == len(sentences)

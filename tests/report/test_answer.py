import polars as pl

from affectbench.report.answer import answer


def tied(**detectors):
    common = {"macro_f1": 0.5, "macro_f1_low": 0.4, "macro_f1_high": 0.6, "n": 9, "groups": 9}
    common |= {"rank": 1, "sampled": False, "leaked_texts": 0}
    columns = ("texts_per_second", "tokens_per_text", "dollars_per_1000_texts")
    board = [
        common | {"detector": k} | dict(zip(columns, v, strict=True)) for k, v in detectors.items()
    ]
    frames = {"leaderboard": pl.DataFrame(board), "comparisons": pl.DataFrame()}
    return " ".join(answer(frames | {"corpus": pl.DataFrame({"label_origin": ["human"]})}))


def test_an_unknown_cost_is_never_the_cheapest():
    said = tied(unpriced=(90.0, 100.0, None), dear=(5.0, 100.0, 2.0), cheap=(1.0, 100.0, 1.0))
    assert "The cost of unpriced is unknown. The cheapest of the others is cheap," in said
    assert "cheapest" not in tied(imported=(None, None, None), lexicon=(9.0, None, None))

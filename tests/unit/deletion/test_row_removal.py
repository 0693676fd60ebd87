import csv
import gzip
import io
import json
from zipfile import ZipFile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectbench.corpora.readers import open_path
from affectbench.corpora.spec import Dialect
from affectbench.deletion.row_removal import RowRemoval

GONE = 'apague "isto",\npor favor'
RECORDS = [{"id": f"00{n}", "text": text} for n, text in enumerate(["ação", GONE, "a\nb", "=1+1"])]


def without(source, gone=GONE):
    removal = RowRemoval(lambda texts, _: gone in texts, {"text"}, Dialect())
    removal.copy(source, target := source.with_name(f"new-{source.name}"))
    return target, removal.removed


def as_csv(records, **options):
    writer = csv.DictWriter(content := io.StringIO(), ["id", "text"], **options)
    writer.writeheader()
    writer.writerows(records)
    return content.getvalue()


@given(
    texts=st.lists(st.text('aé ,;"\n', min_size=1).map("x{}".format), max_size=6),
    place=st.integers(0, 6),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_the_other_rows_of_a_csv_file_keep_their_bytes(
    tmp_path, texts, place, delimiter, quoting, ending, encoding
):
    rest = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    options = {"delimiter": delimiter, "quoting": quoting, "lineterminator": ending}
    whole = [*rest[:place], {"id": "gone", "text": GONE}, *rest[place:]]
    (tmp_path / "a.csv").write_bytes(as_csv(whole, **options).encode(encoding))
    assert without(tmp_path / "a.csv")[0].read_bytes() == as_csv(rest, **options).encode(encoding)


@pytest.mark.parametrize(
    ("ending", "method"),
    [
        ("json", "write_json"),
        ("jsonl", "write_ndjson"),
        ("parquet", "write_parquet"),
        ("xlsx", "write_excel"),
    ],
)
def test_each_format_keeps_its_other_rows(tmp_path, ending, method):
    options = (
        {"workbook": tmp_path / "a.xlsx"}
        if ending == "xlsx"
        else {"file": tmp_path / f"a.{ending}"}
    )
    records = RECORDS[:3] if ending == "xlsx" else RECORDS
    getattr(pl.DataFrame(records), method)(**options)
    target, removed = without(tmp_path / f"a.{ending}")
    left = open_path(target, "new", Dialect(), ["text"]).table().frame.collect()
    assert removed == 1 and left.select("id", "text").to_dicts() == [
        r for r in records if r["text"] != GONE
    ]
    if ending == "xlsx":
        with ZipFile(target) as parts:
            assert not any(b"apague" in parts.read(name) for name in parts.namelist())


def test_packed_and_nested_files(tmp_path):
    whole, rest = as_csv(RECORDS).encode(), as_csv([RECORDS[0], *RECORDS[2:]]).encode()
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(whole))
    assert gzip.decompress(without(tmp_path / "a.csv.gz")[0].read_bytes()) == rest
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("in/a.csv", whole)
        archive.writestr("scan.pdf", b"%PDF")
    with ZipFile(without(tmp_path / "a.zip")[0]) as archive:
        assert {n: archive.read(n) for n in archive.namelist()} == {
            "in/a.csv": rest,
            "scan.pdf": b"%PDF",
        }
    (tmp_path / "a.json").write_text(
        json.dumps({"chats": [{"name": "x", "messages": RECORDS[:2]}]})
    )
    left = json.loads(without(tmp_path / "a.json")[0].read_bytes())
    assert left == {"chats": [{"name": "x", "messages": RECORDS[:1]}]}


def test_a_stray_quote_in_raw_text_takes_no_other_row_along(tmp_path):
    (tmp_path / "a.tsv").write_text('id\ttext\n1\t"um\n2\tdois\n3\ttres"\n')
    assert without(tmp_path / "a.tsv", "dois")[0].read_text() == 'id\ttext\n1\t"um\n3\ttres"\n'

"""What a `predict` that resumes does with the batches that it finds."""

from collections import Counter
from unittest.mock import patch

from affectbench.detection.jobs.file import FileJob
from affectbench.workspace import store
from helpers import demo_rows, read_rows, unique, write_csv


def test_a_finished_batch_is_read_once_to_check_it_and_once_to_write_it(flows, tmp_path):
    source = str(write_csv(tmp_path / "in.csv", demo_rows(6, unique())))
    detector, jobs = "lexicon,batch_size=2", []
    with patch.object(FileJob, "clear", lambda job: jobs.append(job)):
        flows.predict(source, detector, str(tmp_path / "first.csv"), language="pt")
    folder = jobs[0].folder
    store.remove(f"{folder}/4.npz")

    with patch.object(store, "read", wraps=store.read) as read:
        flows.predict(source, detector, str(tmp_path / "second.csv"), language="pt")
    reads = Counter(call.args[0] for call in read.call_args_list)
    assert [reads[f"{folder}/{start}.npz"] for start in (0, 2, 4)] == [2, 2, 1]
    assert read_rows(tmp_path / "second.csv") == read_rows(tmp_path / "first.csv")

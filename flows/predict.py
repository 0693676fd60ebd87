from ..core.errors import UserError
from ..core.requests import Budget
from ..core.specs import Language
from ..core.wording import COUNTING_NOTE
from ..corpora.spec import Layout, SourceFile, source_file
from ..detection.jobs.file import FileJob
from ..detection.problems import Problems
from ..detection.references import detector_specs
from ..runs.decorators import flow
from ..runs.llm_session import SharedSession
from ..runs.run import recorded_run
from ..tasks.detection import detect
from ..tasks.labelling import check_file, write_labelled
from .detect_shards import detect_on_gpu_pool
from .preparing import TrainedOn, resolved_for_new_texts
from .teaching import teach_and_train


@flow("predict", "predict with {detector}")
def predict(
    file: str | SourceFile,
    detector: str,
    output: str | None = None,
    trained_on: TrainedOn = None,
    language: Language | None = None,
    layout: Layout | None = None,
    budget: Budget | None = None,
    session: SharedSession = None,
) -> int:
    """Labels the texts of a file, and returns the number of rows written.

    Args:
        file: The file with the texts.
        detector: A catalog name, or the path of a YAML spec or of an export.
        output: The CSV, XLSX, JSON Lines or Parquet file to write. By default, a new CSV file in the store.
        trained_on: The corpora to learn from, as A,B. Or one to take the language and the labels from.
        language: A language code. Without it and a corpus, it is told from the texts.
        layout: The text column and the label set, if they are not the usual ones.
        budget: Limits on LLM tokens and money.
    """
    with recorded_run(budget, session) as run:
        (spec,), layout = detector_specs([detector]), layout or Layout()
        texts, first = check_file(source_file(file), layout, output)
        resolved = resolved_for_new_texts(
            spec, trained_on, language, layout, first, run, texts.sample
        )
        job = FileJob(resolved, texts)
        if run.is_dry:
            raise UserError("predict has no dry run. Ingest the file, and benchmark it with one.")
        with job.claimed():
            if run.hands_over(spec) and spec.requires_gpu:
                detect_on_gpu_pool([job], problems := Problems(), run)
                problems.raise_any()
            else:
                teach_and_train(resolved, job.untrained_folds(), run, job.is_private)
                detect(job, run)
            write_labelled(job, output, run)
        run.summary.add("Result", COUNTING_NOTE)
        return texts.rows

from prefect import flow

from ..core.corpus_spec import Layout, SourceFile, source_file
from ..core.llm_specs import Budget
from ..core.specs import Language
from ..tasks.benchmarking import detector_specs
from ..tasks.handover import run_on_gpu_pool_first
from ..tasks.labelling import count_rows, label_file
from ..tasks.runs import recorded_run
from ..tasks.sessions import llm_session


@flow(name="predict", flow_run_name="predict with {detector}")
def predict(
    file: str | SourceFile,
    detector: str,
    output: str,
    trained_on: str | None = None,
    language: Language | None = None,
    layout: Layout | None = None,
    budget: Budget | None = None,
) -> int:
    """Labels the texts of a file, and returns the number of rows written.

    Args:
        file: The file with the texts.
        detector: A catalog name, or the path of a YAML spec.
        output: The CSV, XLSX, JSON Lines or Parquet file to write.
        trained_on: The corpus to learn from, or to take the language and the labels from.
        language: A two-letter code. Without it and a corpus, it is told from the texts.
        layout: The text column and the label set, if they are not the usual ones.
        budget: Limits on LLM tokens and money.
    """
    with recorded_run(), llm_session(budget):
        if run_on_gpu_pool_first([detector]):
            return count_rows(source_file(file), layout or Layout())
        (spec,) = detector_specs([detector])
        return label_file(source_file(file), layout or Layout(), spec, trained_on, language, output)

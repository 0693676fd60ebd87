"""The flow `report`."""

from pathlib import Path

from ..report.request import ReportRequest
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.report import write_report


@flow("report", "report")
def report(request: ReportRequest, run: Run) -> Path:
    """Write the report from the warehouse, and return the path of its page."""
    return write_report(request.output, request.corpora, request.texts, request.language, run)

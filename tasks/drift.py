"""The task that checks a corpus for drift, and raises its alerts."""

from ..core.drift_options import DriftOptions
from ..corpora.queries.versions import CorpusVersion
from ..db.connection import advisory_lock
from ..detection.queries.evaluations import Evaluation
from ..monitoring.alerts import DRIFT_EVENT, due_batches, prepare_alert
from ..monitoring.checking import check_for_drift
from ..monitoring.queries import update_batch
from ..runs import alerts
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace.progress import log


@task("check {version.corpus} for drift")
def watch_for_drift(
    version: CorpusVersion, evaluation: Evaluation, options: DriftOptions | None, run: Run
) -> None:
    """Compare the corpus's new texts with the earlier ones, and raise the alerts that are due."""
    options = options or DriftOptions()
    if not options.check_drift:
        return
    with advisory_lock(f"drift {version.corpus_id}"):
        tested = check_for_drift(version, evaluation, run.id)
        batches = due_batches(version)
        if tested and not batches:
            run.summary.add("Drift", f"No new drift in {version.corpus}. See the view drift_tests.")
        for batch in batches:
            payload = prepare_alert(batch, version, evaluation, options, run)
            log.warning("%s", payload["text"])
            resource = {
                "prefect.resource.id": f"affectbench.batch.{version.corpus}.{batch.version}",
                "prefect.resource.name": f"{version.corpus}, version {batch.version}",
            }
            alerts.emit_alert(DRIFT_EVENT, resource, alerts.corpus_topic(version.corpus), payload)
            update_batch(batch, alert="raised")

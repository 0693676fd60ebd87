"""Setting up a study's webhook, and announcing that a study has failed."""

from ..runs import alerts
from ..runs.decorators import task
from ..runs.run import Run
from ..runs.secrets import read_secret
from ..studies.planning import corpus_name
from ..studies.spec import StudySpec


@task("set up the alerts of {study.name}")
def set_up_webhook(study: StudySpec) -> None:
    """Make the study's automation match its file. The URL is no task's parameter, as those are logged."""
    if study.webhook_env or study.webhook_secret:
        url, origin = read_secret(study.webhook_env, study.webhook_secret)
        corpora = {corpus_name(each) for step in study.steps for each in step.input_corpora()}
        alerts.set_webhook(study.name, url, origin, sorted(corpora))
    else:
        alerts.remove_webhook(study.name)


def announce_failure(study: str, run: Run) -> None:
    """Emit the event of a failed study. It leaves out the error, which may quote a text."""
    payload = {
        "text": f"The study {study} failed. Its run {run.id} in the Prefect UI says why.",
        "study": study,
        "run_id": str(run.id),
    }
    resource = {"prefect.resource.id": f"{alerts.study_topic(study)}.{run.id}"}
    alerts.emit_alert(alerts.STUDY_FAILED_EVENT, resource, alerts.study_topic(study), payload)

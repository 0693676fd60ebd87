import pytest

from affectbench.core.flow_registry import FLOWS, USER_FLOWS
from affectbench.deployments.forms import default_parameters, form_schema
from affectbench.deployments.upgrade import DEMO_DEFAULTS
from affectbench.workspace.files import local_path
from helpers import demo_rows, events_of, ingest_rows, rows, wait_for, write_csv

FOR_USERS = [entry.function_name for entry in USER_FLOWS.values()]


@pytest.mark.parametrize("name", FOR_USERS)
def test_each_form_is_described_holds_no_demo_value_and_works(flows, name, request, tmp_path):
    if name == "frame":
        request.getfixturevalue("spacy_pipelines")
    flow = getattr(flows, name)
    assert all(field.get("description") for field in flow.parameters.properties.values())
    assert "session" not in flow.parameters.properties
    form = form_schema(flow).model_dump_for_openapi()
    starts_with = [
        default_parameters(flow.name),
        *(field.get("default") for field in form["properties"].values()),
    ]
    assert "demo" not in str(starts_with)
    required = {"corpus"} if name == "ingest" else {*form.get("required", ())}  # Or a query.
    assert "corpus" not in form["properties"] or "corpus" in required
    given = DEMO_DEFAULTS.get(flow.name, {}) | default_parameters(flow.name)
    given |= dict.fromkeys({"corpus", "study"} & required - given.keys(), "demo")
    if name == "report":  # By default it would cover all that other tests have left here.
        flows.benchmark("demo")
        given |= {"corpora": ["demo"]}
    if name == "annotate":  # It has no demo, and a draw would change that of `sample`.
        corpus = ingest_rows(flows, tmp_path, demo_rows(20))
        given |= {"corpus": corpus, "size": 5, "annotators": ["ana"]}
    state = flow(**given, return_state=True)
    record = "SELECT flow, status FROM runs WHERE run_id = :id"
    assert rows(record, id=state.state_details.flow_run_id) == [(flow.name, "completed")]
    if name == "predict":
        assert len(local_path("store://demo-labelled.csv").read_text("utf-8").splitlines()) > 362


def test_a_significant_drop_raises_an_event(flows, tmp_path):
    records = demo_rows(200)
    corpus = ingest_rows(flows, tmp_path, records)
    for wrong in (0, 2, 150):
        said = [row | {"labels": "neutral"} for row in records[:wrong]] + records[wrong:]
        flows.import_predictions(str(write_csv(tmp_path / "said.csv", said)), corpus, "service")
    changes = rows(
        "SELECT significant_drop, paired FROM run_changes WHERE corpus = :c ORDER BY published_at",
        c=corpus,
    )
    assert changes == [(False, True), (True, True)]

    (event,) = wait_for(
        lambda: events_of("affectbench.score.dropped", f"affectbench.result.{corpus}.service")
    )
    assert event["payload"]["previous_macro_f1"] > event["payload"]["macro_f1"]


def test_a_study_reads_a_stored_file_again(flows, tmp_path):
    corpus = ingest_rows(flows, tmp_path, demo_rows(20))
    write_csv(tmp_path / f"{corpus}.csv", demo_rows(30))
    (tmp_path / "mine.yaml").write_text(
        f"steps: [{{step: benchmark, corpus: {corpus}, detectors: [lexicon]}}]"
    )
    assert flows.study(str(tmp_path / "mine.yaml")).results[0].n == 30


def deploy_as_released(flow, name, **options):
    """A released entry point named the flow's module."""
    from prefect import get_client
    from prefect.client.schemas.actions import DeploymentUpdate

    from affectbench.deployments import registration

    registration.create_deployment(flow, name, "cpu", **options)
    with get_client(sync_client=True) as client:
        old = f"affectbench.flows.{flow.fn.__name__}.{flow.fn.__name__}"
        client.update_deployment(
            registration.find_deployment(client, flow.name, name).id,
            DeploymentUpdate(entrypoint=old),
        )


def test_a_released_deployment_keeps_its_schedule_and_its_flow_loads(flows):
    from prefect import get_client
    from prefect.flows import load_flow_from_entrypoint
    from prefect.schedules import Cron

    from affectbench.deployments import registration

    registration.register_flows()
    saved = {"corpus": "demo", "variants": {"replicates": 2}, "budget": {"tokens": 9}}
    deploy_as_released(flows.benchmark, "cpu", schedule=Cron("0 3 1 1 *"), parameters=saved)
    registration.register_flows()
    with get_client(sync_client=True) as client:
        deployment = registration.find_deployment(client, "benchmark", "cpu")
        client.delete_deployment(deployment.id)
    assert deployment.schedules[0].active and deployment.parameters == saved
    assert load_flow_from_entrypoint(deployment.entrypoint) is flows.benchmark
    assert flows.benchmark.validate_parameters(saved)["variants"].replicates == 2


def test_a_released_form_loses_its_demo_values_and_keeps_the_users(flows):
    from prefect import get_client

    from affectbench.deployments import registration

    registration.register_flows()
    own = DEMO_DEFAULTS["sample"] | {"corpus": "mine"}
    deploy_as_released(flows.sample, FLOWS["sample"].title, parameters=own)
    deploy_as_released(
        flows.add_labels, FLOWS["add-labels"].title, parameters=DEMO_DEFAULTS["add-labels"]
    )
    registration.register_flows()
    with get_client(sync_client=True) as client:
        found = [
            registration.find_deployment(client, f, FLOWS[f].title).parameters
            for f in ("sample", "add-labels")
        ]
        assert found == [own, {}]
        assert registration.find_deployment(client, "study", "0. Try the demo").parameters == {
            "study": "demo"
        }

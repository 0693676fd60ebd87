import pytest

from affectbench import flows as all_flows
from affectbench.deployments.forms import defaults, form_of
from affectbench.deployments.released_defaults import RELEASED_DEFAULTS
from affectbench.workspace.files import local_path
from helpers import demo_rows, events_of, ingest_rows, rows, wait_for, write_csv

FOR_USERS = [name for name in all_flows.__all__ if name not in ("detect_shards", "study_turn")]


@pytest.mark.parametrize("name", FOR_USERS)
def test_each_form_is_described_holds_no_demo_value_and_works(flows, name, request):
    if name == "frame":
        request.getfixturevalue("spacy_pipelines")
    flow = getattr(flows, name)
    assert all(field.get("description") for field in flow.parameters.properties.values())
    assert "session" not in flow.parameters.properties
    form = form_of(flow).model_dump_for_openapi()
    starts_with = [
        defaults(flow.name),
        *(field.get("default") for field in form["properties"].values()),
    ]
    assert "demo" not in str(starts_with)
    assert "corpus" not in form["properties"] or "corpus" in form["required"]
    given = RELEASED_DEFAULTS.get(flow.name, {}) | defaults(flow.name)
    given |= dict.fromkeys({"corpus", "study"} & {*form.get("required", ())} - given.keys(), "demo")
    if name == "report":  # By default it would cover all that other tests have left here.
        flows.benchmark("demo")
        given |= {"corpora": ["demo"]}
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


def test_a_released_deployment_stays_if_it_has_a_schedule(flows):
    from prefect import get_client
    from prefect.schedules import Cron

    from affectbench.deployments import pools

    pools.register_flows()
    pools.create(flows.benchmark, "cpu", "cpu", schedule=Cron("0 3 1 1 *"))
    pools.create(flows.report, "cpu", "cpu")
    pools.register_flows()
    with get_client(sync_client=True) as client:
        assert pools.find(client, "benchmark", "cpu").schedules[0].active
        assert not pools.find(client, "report", "cpu")


def test_a_released_form_loses_its_demo_values_and_keeps_the_users(flows):
    from prefect import get_client

    from affectbench.deployments import pools
    from affectbench.deployments.forms import TITLES

    pools.register_flows()
    own = RELEASED_DEFAULTS["sample"] | {"corpus": "mine"}
    pools.create(flows.sample, TITLES["sample"], "cpu", parameters=own)
    pools.create(
        flows.add_labels, TITLES["add-labels"], "cpu", parameters=RELEASED_DEFAULTS["add-labels"]
    )
    pools.register_flows()
    with get_client(sync_client=True) as client:
        found = [pools.find(client, f, TITLES[f]).parameters for f in ("sample", "add-labels")]
        assert found == [own, {}]
        assert pools.find(client, "study", "0. Try the demo").parameters == {"study": "demo"}

"""The Prefect UI, as a user works it."""

import re

import httpx

from helpers import wait_for


class Ui:
    def __init__(self, url, login):
        self.url, self.login, self.outside = url, login, []
        self.site = httpx.Client(base_url=url, auth=tuple(login.split(":")), timeout=90)

    def api(self, path, method="POST", **body):
        answer = self.site.request(method, f"/api/{path}", json=body or None).raise_for_status()
        return answer.json() if answer.content else None

    def deployment(self, flow):
        found = self.api("deployments/filter", flows={"name": {"any_": [flow]}}, sort="NAME_ASC")
        return found[0]["id"]

    def start(self, flow, **parameters):
        path = f"deployments/{self.deployment(flow)}/create_flow_run"
        return self.api(path, parameters=parameters)["id"]

    def ended(self, run_id, seconds=240):
        """The run's last state."""

        def final():
            state = self.api(f"flow_runs/{run_id}", "GET")["state"]
            return state["type"] in ("COMPLETED", "FAILED", "CANCELLED", "CRASHED") and state

        return wait_for(final, seconds, pause=0.5)

    def summary(self, run_id):
        ours = {"flow_run_id": {"any_": [run_id]}, "key": {"exists_": True}}
        (artifact,) = self.api("artifacts/filter", artifacts=ours)
        return artifact["data"]

    def logs(self, run_id):
        lines = self.api("logs/filter", logs={"flow_run_id": {"any_": [run_id]}})
        return "\n".join(line["message"] for line in lines)

    def log_in(self, browser):
        user, password = self.login.split(":")
        self.page = page = browser.new_page(
            viewport={"width": 1300, "height": 1500},
            http_credentials={"username": user, "password": password},
        )
        page.set_default_timeout(60_000)
        page.route(
            lambda url: not url.startswith(self.url),
            lambda route: (self.outside.append(route.request.url), route.abort()),
        )
        page.goto(self.url)
        page.locator("input[type=password]").fill(self.login)
        page.keyboard.press("Enter")
        page.wait_for_url("**/dashboard**")
        self.base = page.url.split("/dashboard")[0]
        return page

    def fill(self, **fields):
        for name, value in fields.items():
            label = self.page.get_by_text(re.compile(rf"^{name}( \(Optional\))?$"))
            field = label.locator("xpath=ancestor::*[.//fieldset][1]")
            field.locator("textarea, [role=tab]").first.wait_for()
            if (own := field.get_by_role("tab", name="Your own")).count():
                own.click()
            field.locator("textarea").fill(value)

    def submit(self, flow, **fields):
        """Returns the run's id, and leaves the browser on a page that asks nothing of the server."""
        self.page.goto(f"{self.base}/deployments/deployment/{self.deployment(flow)}/run")
        self.page.get_by_text("Enforce Parameter Schema").wait_for()
        self.fill(**fields)
        self.page.wait_for_timeout(500)  # The form takes its values with a delay.
        with self.page.expect_response("**/create_flow_run") as answer:
            self.page.get_by_role("button", name="Submit").click()
        run_id = answer.value.json()["id"]
        self.page.goto("about:blank")
        return run_id

    def open_summary(self, run_id):
        assert (state := self.ended(run_id))["type"] == "COMPLETED", state["message"]
        self.page.goto(f"{self.base}/runs/flow-run/{run_id}")
        self.page.get_by_role("tab", name="Artifacts").click()
        self.page.get_by_text("Summary", exact=True).click()

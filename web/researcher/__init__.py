"""The researcher's pages, under /home/ on the Prefect server.

They hold no logic of their own. `actions` turns a form into a flow's request and starts its
deployment, and `runs` shows how it goes. `corpora` shows what is stored, with the step that
`next_step` suggests. `routes` lists the rest.

Every form is sent by `static/home.js`, which puts the reply into the page. So a mistake leaves the
form as it was filled in.
"""

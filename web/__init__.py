"""The pages that we serve. They are rendered on the server, and load nothing from other hosts.

- `annotator` is the annotation page. It has a server of its own, which can do nothing else, so that
  it may be opened to other machines.
- `researcher` has the pages under /home/, which start deployments and show their results. They and
  `file_routes` are part of the Prefect server, behind `authentication`.

`templates/` and `static/` serve both.
"""

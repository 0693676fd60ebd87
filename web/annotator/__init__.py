"""The annotation page.

`static/annotate.js` sends each form to `steps`, which stores it by the rules in
`annotation/responding.py`, commits, and only then answers with the next text. `server` serves that
to annotators, and `addresses` says where. The researcher adjudicates on the same page.
"""

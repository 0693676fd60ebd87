"""The offline HTML report, model cards, and the sentences about shares.

`writing` is the entry point. `queries` reads a corpus's rows into a `Chapter`, the section modules
turn that into `blocks`, and `page` renders those with the templates. All wording is in `words/`, in
English and Portuguese: `say("health.title")` returns that entry in the reader's language.
"""

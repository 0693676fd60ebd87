kind: spacy-textcat
description: spaCy's text categoriser, as in paper B
calibrate: false  # It is no part of the paper's recipe.

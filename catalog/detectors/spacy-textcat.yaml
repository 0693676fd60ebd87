kind: spacy-textcat
description: spaCy's text categoriser, as in paper B

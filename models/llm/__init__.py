"""Language models: how they are run, what they are asked, and how their answers are parsed.

`model` describes a model, and `runners` opens it as a backend: a server (`endpoint`, `managed`) or
this process (`local`, `seq2seq`). `detector` makes it an emotion detector, with `prompts` and
`reading`.
"""

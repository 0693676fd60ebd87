description: A small model-written, model-labelled sample that shows the pipeline; its scores are not results
language: pt
credit: Model-written and model-labelled for affectbench
terms: MIT
label_origin: model
raw_texts: true
format: none
files:
  - path: catalog://data/demo-ptbr.csv
label_column: labels

description: The demo's model-written texts without their labels, with made-up dates in which anger rises
language: pt
credit: Model-written for affectbench
terms: MIT
raw_texts: true
format: none
files:
  - path: catalog://data/demo-posts.csv

description: The demo's model-written texts without their labels, with made-up dates in which anger rises
language: pt
credit: Model-written for affectbench
terms: MIT
files:
  - path: catalog://data/demo-posts.csv

description: From unlabelled posts to corrected shares by month, with a sheet that a model has filled
steps:
  - step: sample
    corpus: demo-posts
    size: 180
    emotions: [anger, fear, joy]
    by: date:month
    seed: 1
    output: store://demo-posts-sheet.xlsx
  - step: add-labels
    corpus: demo-posts
    sheet: catalog://data/demo-sheet.csv
    label_origin: model
  - step: measure
    corpus: demo-posts
    by: date:month

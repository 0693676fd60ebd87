description: >-
  Brazilian news items with one emotion each, without the `desgosto` rows, as paper A describes.
  No public copy was found: supply a CSV with the columns text and label. The format is unverified
language: pt
credit: The news corpus of paper A, section 2.3.1 (doi:10.3390/ai6100249, its reference 29)
terms: Ask its authors
label_origin: human
raw_texts: true  # As published, so that scores compare with other people's.
format: none
files:
  - supplied: news-headlines/news-headlines.csv
label_column: label
emotions: [anger, fear, joy, sadness, surprise]
labels: multi
drop_labels: [desgosto]

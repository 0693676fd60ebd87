description: Tweets on the Brazilian stock market, with Plutchik's eight emotions
language: pt
credit: Vieira da Silva, Roman and Carvalho, 2020; Kaggle fernandojvdasilva/stock-tweets-ptbr-emotions
terms: None stated in the third party's copy that is downloaded
label_origin: human
raw_texts: true  # As published, so that scores compare with other people's.
format: none
files:
  - download:
      url: https://raw.githubusercontent.com/vinicius-r-silva/TweetStockMarketEmotionDetection/21ddbbdb30ce3d8fb93f20eb4b518f7ed968ad96/dataset/tweets_stocks.csv
      sha256: bfb1f83dbfdd9c23242e58a951753b4b501c345f06892e7d6786ac71e9222bf8
      file: stock-tweets/tweets_stocks.csv
id_column: tweet_id
label_columns: [ANG, ANT, DIS, FEA, JOY, SAD, SUR, TRU]
label_map: {ANG: anger, ANT: anticipation, DIS: disgust, FEA: fear, JOY: joy, SAD: sadness, SUR: surprise, TRU: trust}
# -1 is a majority for "don't know"; -2 is no majority.
cell_values: {-1: not annotated, -2: not annotated}
where: >-
  NOT (ANG = '-1' AND ANT = '-1' AND DIS = '-1' AND FEA = '-1'
  AND JOY = '-1' AND SAD = '-1' AND SUR = '-1' AND TRU = '-1')
votes:
  file:
    download:
      url: https://raw.githubusercontent.com/vinicius-r-silva/TweetStockMarketEmotionDetection/21ddbbdb30ce3d8fb93f20eb4b518f7ed968ad96/dataset/tweets_annotations.csv
      sha256: fb312a9359d938575081fa3f0a90069392c1b44c3e1e3c26393dd4466c27ad6e
      file: stock-tweets/tweets_annotations.csv
  id_column: tweet_id
  id_suffix: l
  annotator_column: annotator_id
  abstention: dontknow
  choices:
    anger_vs_fear: [ANG, FEA]
    joy_vs_sadness: [JOY, SAD]
    surprise_vs_antecip: [SUR, ANT]
    trust_vs_disgust: [TRU, DIS]
expect: {texts: 4277}

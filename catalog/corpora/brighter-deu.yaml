description: BRIGHTER's German social media posts, with six emotions
language: de
credit: Muhammad et al., 2025, arXiv:2502.11926
terms: CC BY 4.0; its paper rules out commercial use
label_origin: human
raw_texts: true  # As published, so that scores compare with other people's.
format: none
files:
  - split: train
    download:
      url: https://raw.githubusercontent.com/emotion-analysis-project/BRIGHTER/08d4a59ad950ad78265322cf3d3dbf41a5888f90/track_a/train/deu.csv
      sha256: e0006e837a74afcc46f12c877442e4823a0de6a396afa37b7949487e2940b295
      file: brighter/train/deu.csv
  - split: dev
    download:
      url: https://raw.githubusercontent.com/emotion-analysis-project/BRIGHTER/08d4a59ad950ad78265322cf3d3dbf41a5888f90/track_a/dev/deu.csv
      sha256: cd0371398dbc7a08075d8cbabbf253b802975100d536106ee5ed6da4c50ffb9c
      file: brighter/dev/deu.csv
  - split: test
    download:
      url: https://raw.githubusercontent.com/emotion-analysis-project/BRIGHTER/08d4a59ad950ad78265322cf3d3dbf41a5888f90/track_a/test/deu.csv
      sha256: 40d5314ab90d20927a20d713db6231af137be21e9c29562005607d0939e95ecf
      file: brighter/test/deu.csv
id_column: id
label_columns: [anger, disgust, fear, joy, sadness, surprise]
expect:
  splits: {train: 2603, dev: 200, test: 2604}

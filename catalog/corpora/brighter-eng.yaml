description: BRIGHTER's English personal narratives, with five emotions
language: en
credit: Muhammad et al., 2025, arXiv:2502.11926
terms: CC BY 4.0; its paper rules out commercial use
label_origin: human
raw_texts: true  # As published, so that scores compare with other people's.
format: none
files:
  - split: train
    download:
      url: https://raw.githubusercontent.com/emotion-analysis-project/BRIGHTER/08d4a59ad950ad78265322cf3d3dbf41a5888f90/track_a/train/eng.csv
      sha256: 234dfe6ccb34d91d36c9cae1d7f4b867e26a1abbe38e5ac6f40ae3dd5f83d608
      file: brighter/train/eng.csv
  - split: dev
    download:
      url: https://raw.githubusercontent.com/emotion-analysis-project/BRIGHTER/08d4a59ad950ad78265322cf3d3dbf41a5888f90/track_a/dev/eng.csv
      sha256: 9e123425f99228d647d9051e78e6b469c389170b975e4519d9645462be7b265f
      file: brighter/dev/eng.csv
  - split: test
    download:
      url: https://raw.githubusercontent.com/emotion-analysis-project/BRIGHTER/08d4a59ad950ad78265322cf3d3dbf41a5888f90/track_a/test/eng.csv
      sha256: 422323aaa202a2138aa5532373209204cbd2c8c73228a0c5cd84e4ca0cae74e7
      file: brighter/test/eng.csv
id_column: id
label_columns: [anger, fear, joy, sadness, surprise]
expect:
  splits: {train: 2768, dev: 116, test: 2767}

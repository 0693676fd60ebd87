description: BRIGHTER's Brazilian Portuguese social media posts, with six emotions
language: pt
credit: Muhammad et al., 2025, arXiv:2502.11926
terms: CC BY 4.0; its paper rules out commercial use
label_origin: human
raw_texts: true  # As published, so that scores compare with other people's.
format: none
files:
  - split: train
    download:
      url: https://raw.githubusercontent.com/emotion-analysis-project/BRIGHTER/08d4a59ad950ad78265322cf3d3dbf41a5888f90/track_a/train/ptbr.csv
      sha256: ca24d3eab10afef0682e778a735e7c21611f3d027bd88341d3f7aa3d9aee6ae0
      file: brighter/train/ptbr.csv
  - split: dev
    download:
      url: https://raw.githubusercontent.com/emotion-analysis-project/BRIGHTER/08d4a59ad950ad78265322cf3d3dbf41a5888f90/track_a/dev/ptbr.csv
      sha256: a462854eb28e8ce4c81ed9c1f3aff6d2bab405c9202b29466c7db59468d22d47
      file: brighter/dev/ptbr.csv
  - split: test
    download:
      url: https://raw.githubusercontent.com/emotion-analysis-project/BRIGHTER/08d4a59ad950ad78265322cf3d3dbf41a5888f90/track_a/test/ptbr.csv
      sha256: ce5e41b4ad762815ed204fc08aa505c5288aa37faf295671a07628124e63f2f2
      file: brighter/test/ptbr.csv
id_column: id
label_columns: [anger, disgust, fear, joy, sadness, surprise]
expect:
  splits: {train: 2226, dev: 200, test: 2226}

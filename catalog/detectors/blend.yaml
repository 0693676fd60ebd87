kind: blend
description: N-grams and two frozen multilingual encoders in one model; like ready-tuned, but free of ready's weights and their terms of use
encoders:
  - model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
    layers: [3, 6, 9, 12]
  - model: FacebookAI/xlm-roberta-base
    revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
    layers: [6, 8, 10]
    mask_layers: [10, 11, 12]
    cues:
      en: I am feeling very {mask}.
      pt: Estou me sentindo muito {mask}.
      es: Me siento muy {mask}.
      fr: Je me sens très {mask}.
      de: Ich fühle mich sehr {mask}.
      it: Mi sento molto {mask}.

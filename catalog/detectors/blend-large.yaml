kind: blend
description: The blend with XLM-R large; wants a GPU, or a CPU with bfloat16 instructions
encoders:
  - model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
    layers: [3, 6, 9, 12]
  - model: FacebookAI/xlm-roberta-large
    revision: c23d21b0620b635a76227c604d44e43a9f0ee389
    precision: bfloat16
    layers: [12, 16, 20]
    mask_layers: [20, 22, 24]
    cues:
      en: I am feeling very {mask}.
      pt: Estou me sentindo muito {mask}.
      es: Me siento muy {mask}.
      fr: Je me sens très {mask}.
      de: Ich fühle mich sehr {mask}.
      it: Mi sento molto {mask}.

description: Paper B's two classes
groups:
  positive: [joy, love]
  negative: [anger, sadness]

-- How far the annotators agree on each emotion, over the texts with two or more votes.
SELECT corpus, emotion, texts, agreement, annotator_f1, krippendorff_alpha
FROM store.agreement
WHERE NOT is_live

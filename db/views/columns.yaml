# The COMMENT of each view column. "view.column" takes precedence over "column".
corpus: The corpus's name.
version: The corpus's version, counted from 1.
detector: The detector's name.
emotion: The emotion's name, in lower case, and in English if it is a known Portuguese one.
emotions: The emotions that the row covers.
item_id: The file's own id for the text, else its row number from 1.
text: The text.
texts: The number of texts.
split: train, dev or test. NULL in a corpus without splits.
attributes: The file's other columns, as text. Read one with attributes ->> 'name'.
position: The text's place in the corpus, from 1.
scored: Whether benchmarks score this text. The others are for training.
fold: The cross-validation fold, 0 to 4. It is used only when no split is held out.
duplicate_group: Shared by near-duplicates. It is the position of the first of them.
text_group: Shared by near-duplicates and by texts with one value in the group column. Copies go with their original's value. A benchmark's folds, intervals and tests keep it whole.
group_column: The attribute whose texts belong together, such as an author.
groups: The number of groups that the texts form. A group is one piece of evidence.
largest_group: The number of texts in the largest group.
positive_groups: The number of groups in which a text has the emotion.
too_few: Whether there are too few groups or positives for an interval of F1.
present: Whether the gold label says that the emotion is there.
score: The detector's own score. Higher means more likely. NULL for an unreadable answer.
predicted: Whether the detector says that the emotion is there.
status: ok, truncated (a long text was cut) or prose (read from a sentence); else unreadable, cut_off, too_long, refused, failed or missing, which count as no emotion.
leaked: Whether the detector was trained on this text, a near-duplicate, a translation or its source. NULL if its training data is unknown.
outcome: tp, fp, fn or tn.
tp: True positives. For prior, all four counts are expected values.
fp: False positives.
fn: False negatives.
tn: True negatives.
accuracy: The share of right decisions. Over all emotions, top-1 accuracy on all n texts for a single-label corpus, with ties sharing the credit, else the mean over emotions.
precision: tp / (tp + fp), or 0 if nothing was predicted. NULL if no text has the emotion.
recall: tp / (tp + fn). NULL if no text has the emotion.
f1: The harmonic mean of precision and recall. NULL if no text has the emotion.
accuracy_low: The lower end of the 95% interval of accuracy. NULL for too few groups or positives.
accuracy_high: The upper end of the 95% interval of accuracy. NULL for too few groups or positives.
accuracy_bootstrap_mean: The mean of accuracy over the resamples.
precision_low: The lower end of the 95% interval of precision. NULL for too few groups or positives.
precision_high: The upper end of the 95% interval of precision. NULL for too few groups or positives.
precision_bootstrap_mean: The mean of precision over the resamples.
recall_low: The lower end of the 95% interval of recall. NULL for too few groups or positives.
recall_high: The upper end of the 95% interval of recall. NULL for too few groups or positives.
recall_bootstrap_mean: The mean of recall over the resamples.
f1_low: The lower end of the 95% interval of f1. NULL for too few groups or positives.
f1_high: The upper end of the 95% interval of f1. NULL for too few groups or positives.
f1_bootstrap_mean: The mean of f1 over the resamples.
macro_f1_low: The lower end of the 95% interval of macro_f1. NULL for too few groups or positives.
macro_f1_high: The upper end of the 95% interval of macro_f1. NULL for too few groups or positives.
n: The number of labelled texts scored.
unlabelled: The number of texts without labels that also get a prediction.
bootstrap_mean: The mean over the resamples.
sampled: Whether only a sample of the texts was scored (--limit).
rank: The place by macro_f1 among detectors on the same texts. NULL if the detector cannot name every emotion, or its coverage is under a half.
tied_with_best: Whether the paired test cannot tell it from the best (Holm-corrected p of 0.05 or more). NULL without a rank.
macro_f1: The mean of F1 over the emotions that have positives.
baseline_macro_f1: The best macro_f1 of a baseline, on the same texts and emotions.
named_emotions: The emotions of the corpus that the scores are limited to.
emotions_without_positives: The emotions that no scored text has. The macro averages leave them out.
emotions_with_too_few: The emotions that are in the averages, but have too few positives or groups for intervals of their own.
macro_precision: The mean of precision over the emotions that have positives.
macro_recall: The mean of recall over the emotions that have positives.
micro_f1: F1 of the counts summed over the emotions.
weighted_f1: The mean of F1, weighted by each emotion's number of texts.
macro_f1_without_leaks: macro_f1 on the texts that are not leaked. NULL if that is unknown.
leaked_texts: How many of the n texts the detector was trained on, as they are, nearly, or in another language. NULL if its training data is unknown.
exact_leaked_texts: The leaked texts that are exact copies of a training text, or translations of one.
coverage: The share of the n texts with a readable answer.
texts_per_second: Measured speed of detection, without loading and training. Where most predictions were made for other corpora, it is the speed on all of them.
names_all_emotions: Whether the detector can name every emotion of the corpus.
label_origin: human, model (model-labelled) or unstated.
identity: The hash of the detector's resolved spec.
spec: The resolved spec, with revisions, seeds and the hash of the training data.
kind: The kind of detector.
evaluation_id: The id of one detector's result on one set of texts.
run_id: The Prefect flow run's id.
published_at: When the result was published.
requested_at: When the benchmark was last asked for.
created_at: When the row was stored.
detector_a: The first detector.
detector_b: The second detector.
metric: The name of the metric.
difference: The first minus the second, on the emotions that both name.
low: The lower end of the 95% interval.
high: The upper end of the 95% interval.
p_value: Two-sided p-value of the paired permutation test, Holm-corrected over the leaderboard's pairs.
p_uncorrected: The p-value before Holm's correction.
gold: The gold label.
confusion_matrices.predicted: The predicted emotion with the highest score; tied ones share the text. NULL if there is none.
is_current: Whether the plain views show this version.
corpora.status: valid. A current version has passed validation.
corpus_history.status: valid, rejected or unchecked.
evaluations.status: published, rejected or pending.
runs.status: running, completed, failed, cancelled (in the UI, with Ctrl-C or by `down`), or crashed (its process was killed).
reason: Why it was held back.
language: The language's ISO 639 code.
scored_texts: The number of texts that a full benchmark predicts.
labelled_texts: How many of the scored texts have labels. It is the n of a full benchmark.
scored_split: The held-out split. NULL when all texts are scored, by cross-validation.
single_label: Whether each text has exactly one label.
credit: Who made the corpus.
terms: Its terms of use.
evaluations.terms: &detector_terms The detector's terms of use, with those of the data that it learned from. NULL if none are stated or recorded.
leaderboard.terms: *detector_terms
leaderboard_history.terms: *detector_terms
emotion_shares.terms: *detector_terms
derived_from: The corpus that this one was made from.
source: The spec that it was made with.
nul_bytes_removed: How many NUL bytes were removed, since Postgres cannot store them.
content_hash: The hash that tells versions apart.
expectation: What was expected.
success: Whether it held.
observed: What was found.
checked_at: When it was checked.
trained_on: The corpus that the model learned from; of several, the one that leads.
also_trained_on: The other corpora that the model learned from.
part: model, or fold-N under cross-validation.
seconds: Wall-clock seconds.
details: Thresholds and other facts of the training.
flow: The flow's name.
error: Why it failed.
started_at: When it started.
texts_computed: How many predictions the run had to compute.
parameters: The flow's parameters.
packages: The versions of Python and the main packages.
hardware: The processor, memory and GPUs.
view_name: The view.
column_name: The column.
type: Its SQL type.
meaning: What it holds.
words: The number of words, split at white space. A Chinese or Japanese character counts as one, and so do four of Thai.
label_balance.present: The number of texts with the emotion.
absent: The number of texts without the emotion.
not_annotated: The number of texts with no label for the emotion.
share: The share of the texts.
item_ids: The ids of the items.
splits: The splits that hold the text.
conflicting: Whether one copy has an emotion that another lacks.
split_a: One split.
split_b: The other split.
split_overlap.texts: The different texts of split_b that have a copy or a near-duplicate in split_a.
exact_texts: The different texts that both splits hold word for word.
split_overlap.groups: The groups that both splits have texts of, those of the group column included.
min_words: Words in the shortest text.
median_words: The median number of words in a text.
max_words: Words in the longest text.
duplicates: Items whose text an earlier item has.
near_duplicates: Items that share about three quarters of their words with an earlier, different text.
conflicting_texts: Repeated texts whose labels disagree.
shared_texts: Texts that stand in more than one split.
annotator: The annotator's id in the published file.
added_labels.annotator: Who gave the answer.
votes.present: The vote. NULL for "don't know".
agreement: The share of pairs of votes on one text that agree. Each text is weighted by its number of votes.
annotator_f1: The F1 of one annotator against another. Read a detector's F1 beside it.
krippendorff_alpha: Agreement corrected for chance. 0 is chance, 1 is perfect.
tokens_per_text: An LLM's prompt and completion tokens for one text.
dollars_per_1000_texts: An LLM's cost, at the prices that its spec last gave. NULL unless it gives both.
requests: The LLM requests that were answered.
prompt_tokens: Tokens sent.
completion_tokens: Tokens received, reasoning included.
dollars: The cost at the prices that the spec last gave. NULL unless it gives both.
runs.dollars: The cost at the prices of the time. NULL if any request had none.
model: The language model's name where it is served.
llm_answers.prompt: The whole prompt, before the model's chat template.
answer: The model's raw answer.
reasoning: Its reasoning, where the server gives that apart.
finish_reason: stop, length, too_long, refused or failed.
server: The endpoint that answered, or the runner. NULL if that was not recorded.
predictions.is_current: Whether it is from the latest result on the corpus as it is now. If not, it is the last published prediction for the same text.
llm_answers.is_current: False for an answer without a server, once its detector's name stands for another.
prose_share: For an LLM, the share of the n texts whose answer was read from a sentence.
subject: The id of the text to translate, or topic/emotion/attempt.
original: The text before translation.
corpus_a: The first corpus.
corpus_b: The second corpus.
llm: The detector's name without its prompt.
prompt: The prompt's name.
prompt_a: The first prompt.
prompt_b: The second prompt.
grouping: The grouping of emotions.
classes: The number of classes.
value: The metric's value.
coarser: The grouping with fewer classes.
finer: The grouping with more classes.
llm_mean: The mean over the LLMs.
fine_tuned_mean: The mean over the fine-tuned models.
entropy_bits: Shannon entropy of the labels, in bits.
generator: The model that wrote the texts.
intended: The emotion that the generator was asked for.
detected: An emotion that the detector can name.
fingerprints.share: The share of the texts with this intended emotion in which it was detected.
false_positive_rate: fp / (fp + tn).
false_negative_rate: fn / (fn + tp).
distance: The root mean square difference of the shares, from 0 to 1.
human_corpus: The human-labelled corpus.
reported_by: The paper that reports the figure.
paper_table: The table in that paper.
published: The paper's figure.
ours: The figure in this warehouse.
replication.difference: Ours minus the published figure.
within_published_interval: Whether ours lies in the paper's 95% interval, where it gives one.
previous_version: The corpus's version in the result before.
previous_macro_f1: The macro_f1 of the result before.
run_changes.difference: This macro-F1 minus the one before, on the emotions that both have.
paired: Whether both were scored on one corpus version. Otherwise the test is unpaired, and cautious.
significant_drop: Whether macro-F1 fell with p below 0.05, which raises the event affectbench.score.dropped.
word: The lemma whose frame it is.
lexicon_evidence.word: The lexicon's entry that the text holds.
attribute: The attribute that the texts are grouped by.
frames.value: The attribute's value in this group, or all.
frame_nodes.value: The attribute's value in this group, or all.
frame_edges.value: The attribute's value in this group, or all.
frame_emotions.value: The attribute's value in this group, or all.
frame_id: The frame's id.
texts_with_word: The texts that hold the word, not negated.
unfiltered_links: The frame's links before the filter.
used_wordnet: Whether synonym links were added.
nodes: The number of words.
links: The number of links.
negative_link_share: The share of links with a negative word and no positive one.
positive_link_share: The share of links with a positive word and no negative one.
node: A lemma. A negated one is its antonym, or has a prefix such as not-.
valence: positive, negative or neutral; for a link between a positive and a negative word, contrast.
strength: The sum of the weights of its links.
frame_edges.source: One end of the link.
target: The other end of the link.
frame_edges.weight: The number of texts with the link.
expected_weight: Its mean weight when the words are reshuffled.
synonym: Whether WordNet has the two as synonyms.
scope: frame, or text for all words of the group.
frame_emotions.words: The number of different words with the emotion.
z: The z-score against words drawn at random from the lexicon.
period: day, week, month, quarter or year, if the attribute holds dates. Else NULL.
emotion_shares.attribute: &measured_by The attribute that the texts are grouped by. NULL for the whole corpus.
emotion_shares.value: &group The group, or the period, such as 2024-03, 2024-W09 or 2024-Q1. (none) for texts without a value, NULL for the whole corpus.
emotion_shares.share: &corrected The share of the texts with the emotion, corrected by labels. NULL where no random sample supports one.
emotion_shares.last_share: The share or, if a labelled group has lost it to new texts without labels, the last one that was measured.
emotion_shares.last_low: The lower end of the interval of last_share.
emotion_shares.last_high: The upper end of the interval of last_share.
emotion_shares.last_version: The version of the corpus that last_share describes.
emotion_shares.version: &measured_version The version of the corpus that was measured.
emotion_shares.is_current: &measured_now Whether that is the corpus's current version, and the detector is the one that last ran under its name. If not, the row is outdated, and stays until this breakdown is measured again.
share_differences.version: *measured_version
share_differences.is_current: *measured_now
share_trends.version: *measured_version
share_trends.is_current: *measured_now
share_omnibus_tests.version: *measured_version
share_omnibus_tests.is_current: *measured_now
annotator_shares.version: *measured_version
annotator_shares.is_current: *measured_now
emotion_shares_history.attribute: *measured_by
emotion_shares_history.value: *group
emotion_shares_history.share: *corrected
labelled: The labels that count for the share. Copies of a text that was drawn count once.
detected_share: The share of the texts in which the detector predicted the emotion, without correction for its bias. NULL if it cannot predict that emotion.
starts_on: The period's first day.
worth: The effective sample size, or how many independent random labels would give this precision without a detector.
unreached: The share of the texts, or of their weight, that no labelled sample could have held. Up to 0.1 it widens the interval; above, there is no share.
random_labels: Whether the user said that the labels which were not drawn here are a random sample.
measured_at: When it was measured.
value_a: The first group or period.
value_b: The second group or period.
share_differences.difference: The first share minus the second, adjusted for the controls.
share_differences.p_value: Two-sided, and corrected for all tests of the run or, for a hypothesis, for the hypotheses' tests. At least that of the emotion's omnibus test. NULL where no test is supported.
slope: The change of the share in one period.
share_trends.p_value: Two-sided, and Holm-corrected over the run's tests or, for a hypothesis, over the hypotheses' tests. NULL where no test is supported.
share_omnibus_tests.p_value: Holm-corrected over the run's tests or, for a hypothesis, over the hypotheses' tests. NULL where no test is supported.
compared_groups: The number of groups or periods that have a share. A test leaves out those that no annotator links to another.
controls: What was adjusted for, or NULL. It has each control, and annotator where the groups differ in who labelled them.
untested_because: Why there is no p-value. One of unlinked annotators, too few periods, too few labels, collinear (the controls determine it), and outdated (measure again).
tests_in_run: The omnibus tests, trends and changes at events, over all attributes and emotions. The correction covered them all, unless this test is of a hypothesis.
hypotheses_in_run: How many of tests_in_run belong to the hypotheses. The correction of a hypothesis covered only these. NULL if the run had no hypothesis.
is_exploratory: Whether the test belongs to none of the run's hypotheses. NULL if it had none.
share_events.version: *measured_version
share_events.is_current: *measured_now
event_on: The day of the event, which is the first day of the later segment.
share_events.change: level or slope.
share_events.estimate: For the level, the line after the event minus the line before it, on that day. For the slope, the later one minus the earlier one, per period. NULL if a side has under three periods with a share.
share_events.p_value: Two-sided, and Holm-corrected over the run's tests or, for a hypothesis, over the hypotheses' tests. NULL where no test is supported.
looks: How often this sample has been tested as it was topped up. The p-value is multiplied by it.
annotator_shares.attribute: *measured_by
annotator_shares.value: *group
annotator_shares.annotator: Who voted. (file) stands for labels that came with the corpus's file, without votes.
annotator_shares.labelled: The texts of the group that this annotator labelled, and that count for the share.
annotator_shares.share: The weighted mean of this annotator's own votes, without a detector, and without a weight such as likes.
weight: The attribute that the texts are weighted by, such as likes. NULL if each text counts once.
within: Of crossed groups, the outer one, such as pro for stance*date:month. Else NULL.
place: The row's place among the groups or the terms, from 0.
unadjusted: The same estimate without the controls. NULL if there are none.
unadjusted_low: The lower end of the 95% interval of unadjusted.
unadjusted_high: The upper end of the 95% interval of unadjusted.
share_coefficients.term: The attribute of the groups, or a control.
share_coefficients.category: The group or category that is compared with the reference. NULL for the slope of a number, and (none) for texts without one.
reference: The largest group or category. NULL for a number.
is_control: Whether the term is a control, and not the attribute that the texts are grouped by.
share_coefficients.estimate: The difference in the share from the reference, or its change for each unit of a number. With :log, for each doubling of 1 + the number. NULL where there is no test.
share_coefficients.version: *measured_version
share_coefficients.is_current: *measured_now
distinctive_terms.attribute: *measured_by
distinctive_terms.value: *group
distinctive_terms.rank: The term's place by z, from 1.
distinctive_terms.term: A word, or a phrase of two, in lower case.
distinctive_terms.texts: How many of the texts that were read have the term and the emotion. Near-duplicates count once.
distinctive_terms.z: The z-score of the log odds ratio against the group's other texts.
distinctive_terms.version: *measured_version
distinctive_terms.is_current: *measured_now
typical_texts.attribute: *measured_by
typical_texts.value: *group
typical_texts.rank: The text's place by similarity, from 1.
typical_texts.version: *measured_version
typical_texts.is_current: *measured_now
analysis_table.author: The text's value in the corpus's group column. NULL without one.
analysis_table.label: The mean of the text's votes, from 0 to 1. NULL unless it is in the random sample.
design_weight: How many texts this label stands for, which is 1 / its inclusion probability. 0 without a label.
pseudo_outcome: The label that the score predicts, plus design_weight times that prediction's error. It may lie far outside 0 to 1, and only its means and regressions have a meaning.
analysis_table.version: *measured_version
analysis_table.is_current: Whether that is the corpus's current version.
sampled_texts.annotator: The annotator to whom the sheet was assigned. A text that several annotators get has a row for each.
sampled_texts.item_id: The id on the sheet, which is the one that the text had then.
purpose: estimate, training, review or overlap.
chance: The text's inclusion probability, in this sample or one that it tops up. NULL unless it was drawn at random for this sample.
strata: The attributes whose groups were each given labels.
came_back: Whether labels for it came back on this sheet.
sheet: The file that was written, or page://NAME for an annotator's texts on the annotation page.
drawn_at: When it was drawn.
added_labels.present: The answer.
added_labels.label_origin: Who gave it, as stated when it was added. One of human, model and unstated.
added_labels.is_current: Whether it is this annotator's latest answer. If not, a correction has replaced it, it was undone, or its sheet was reassigned.
added_labels.sheet: The file that it came from, or page://NAME.
is_review: Whether it is from a review. A review overrules the votes, and is no part of the agreement.
is_decisive: Whether it counts towards the label. The latest review goes before the votes, and people before models.
is_detached: Whether its text was edited or has left the corpus. If the text returns, so does the label.
added_at: When it was added.
codebook_version: The version of the corpus's codebook, counted from 1.
added_labels.codebook_version: The version of the codebook that the annotator was given. NULL if none is known.
codebooks.is_current: Whether it is the version of the corpus's latest draw, which LLMs are prompted with.
codebooks.name: The category's name as the annotators see it.
codebooks.question: feels, evokes, or the codebook's own question.
codebooks.instructions: The rules that apply to all categories.
codebooks.definition: The category's definition.
codebooks.examples: The category's examples.
codebooks.language: The language in which the annotators are addressed.
codebooks.created_at: When this version was first used.
annotator_notes.annotator: Who wrote the note, or skipped the text.
skip_reason: Why the text was skipped. One of unclear, language, distressing and other. NULL if it was labelled.
note: The annotator's note.
responded_at: When it was saved.
batch: The number of one annotator's part of one draw.
annotation_progress.annotator: To whom the batch was assigned. NULL for a sheet without a name.
annotation_progress.labelled: The number of its texts that are labelled.
skipped: The number of its texts that were skipped on the annotation page. NULL for a sheet.
seconds_per_text: The median time between two answers on the annotation page.
last_active_at: When the annotator last answered there.
link: not created, active, expired or revoked. NULL for a sheet.
expires_at: When the link stops working.
doubt: From 0 to 1, how far the score is from the label.
student: The name that `distill` gave it.
teacher: The detector that labelled its texts.
drawn_texts: The unlabelled texts that were drawn for its teacher.
drift_tests.version: The version that the batch was found in.
drift_tests.feature: score, length or language.
drift_tests.emotion: The emotion of a score. NULL for the other features.
drift_tests.texts: The number of the batch's texts that were compared. Near-duplicates count once, and at most 2,000 are sampled.
drift_tests.mean: The batch's mean score, its geometric mean number of words, or its mean fraction of words in the dictionary of the corpus's language.
drift_tests.earlier_mean: The same mean in the earlier batches that it was compared with.
drift_tests.moved: Whether the difference is significant, and large enough to matter.
drift_tests.is_alert: Whether it moved, and the batch before had not already moved as far.
drift_tests.p_uncorrected: The p-value, before it is compared with the feature's part of the significance level.
drift_tests.sheets: The sheets of the top-up sample that was drawn after the batch's alert.

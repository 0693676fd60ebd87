"""`measure`: each emotion's share of a corpus, with its interval, differences and trends.

Counting a detector's labels gives a biased share. So the detector scores every text, people label a
random sample, and the sample corrects the bias (prediction-powered inference):

    share = mean of (lambda * score) over the texts that could have been drawn
          + weighted mean of (label - lambda * score) over the sample

Read in this order:

1. `request` has the options. `flows/measure_flow.py` groups the texts as `refreshing` plans, with
   the user's `events`, `hypotheses` and `controls`. It runs the detector that the user named, or that
   `detector_ranking` chose.
2. `pipeline.run_measurement` takes all later steps, from the stored predictions to the `result`.
3. `votes` turns annotators' votes into one label for each text.
4. `sampling_design` decides which labels are a random sample, and each text's inclusion
   probability. Most of that comes from `random_draws`, the sheets that `sample` wrote.
5. `statistics.shares.estimate_shares` is the estimator. `statistics.partition` has its variance,
   and `core.statistics` its interval. The rest of `statistics` adjusts for annotators and controls,
   and tests differences, trends and changes at events.
6. `estimation` applies those to each emotion of a breakdown, and makes the rows to store, with
   `comparisons` for the tests and `analysis_table` for users' own models. `distinctive_words` finds
   the words and texts behind each share.
7. `drift` compares new texts with old ones, for the event `affectbench.share.moved`.
8. `queries` stores and reads the results, and `caveats` tells the user what they lack.
9. `report/share_summary.py` words the results for the terminal.

A *breakdown* divides the texts into *groups*: by one attribute, or as the whole corpus. A
*measurement* is the stored result for one breakdown. A *cluster* is a set of texts that are not
independent, such as near-duplicates or one author's. `docs/methods.md` has the simulations that
check the intervals and tests.

To add an option, add a field with a docstring at the end of `MeasureRequest`. The command, the form,
the study step and the Python function then have it. `pipeline`, `estimation`, `sampling_design`,
`drift` and `caveats` all get the request, so read the field where it applies. The functions in
`statistics` take plain values.
"""

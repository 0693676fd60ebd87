"""Getting labels from people: drawing texts, assigning them, and reading the sheets back.

A *sheet* is a file with a row for each text and an empty column for each emotion. A *draw* is the
stored record of the texts on one sheet. A *vote* is one annotator's answer on one text and emotion.
A *review* is a sheet whose answers overrule the votes.

To follow `sample` or `annotate`, read:

1. `drawing`: the steps, from a request to the stored draw. `sample_options` completes the request
   first, and `codebooks` decides what the annotators are asked.
2. `random_sampling`: the stratified probability sample that `measure` corrects its shares with.
   The design itself is in `statistics`, as pure functions on arrays.
3. `targeted_sampling`: active learning, and the choice of labels to review.
4. `assignment`: which annotator gets which texts.

To follow `add-labels`, read:

1. `adding`: the steps, from a returned file to the stored labels.
2. `sheets.filled`: how a file's rows become votes on the corpus's texts. It compares them with
   what is stored, which `sheets.history` reads once for all the files.
3. `sheets.corrections`: which votes replace stored ones, and when a sheet is refused.

`annotate` writes no sheet. `queries.links` issues a link for each draw, and `responding` stores what
comes back from the annotation page, which is in `web/`.

People's labels cannot be recomputed. So they are only appended, and a sheet that could be read in
two ways is refused whole.
"""

-- The texts that `sample` or `annotate` drew, with their chances and whether their labels came back.
SELECT
    corpus,
    item_id,
    text,
    purpose,
    chance,
    strata,
    emotions,
    answered <> '{}' AS came_back,
    sheet,
    drawn_at,
    annotator
FROM store.draws
JOIN store.drawn_texts ON draw_id = draws.id
JOIN store.texts ON texts.id = text_id
/* A sheet that another took the place of counts only if a copy of it comes back. */
WHERE NOT is_replaced OR answered_at IS NOT NULL
   OR EXISTS (SELECT FROM store.drawn_texts AS own WHERE own.draw_id = draws.id AND own.answered <> '{}')

"""Reading the codebook that a corpus's LLMs are prompted with."""

from ...core.codebook import Codebook
from ...core.hashing import text_digest
from ...corpora.queries.versions import CorpusVersion
from ...db.connection import query


def codebook_for_prompts(version: CorpusVersion) -> Codebook | None:
    """Return a corpus's codebook, if it has one, without the examples that are texts of the corpus.

    An LLM would be told the labels of those texts, and then be scored on them.
    """
    sql = "SELECT content FROM store.current_codebooks WHERE corpus = :corpus"
    rows = query(sql, corpus=version.corpus)
    if not rows:
        return None
    content = rows[0].content
    examples = [example for category in content["categories"] for example in category["examples"]]
    stored = query(
        """
        SELECT text FROM store.texts WHERE digest = ANY (:digests)
          AND EXISTS (SELECT FROM store.item_rows WHERE text_id = texts.id AND corpus_id = :corpus)
        """,
        digests=[bytes.fromhex(text_digest(example)) for example in examples],
        corpus=version.corpus_id,
    )
    own_texts = {text for (text,) in stored}
    for category in content["categories"]:
        category["examples"] = [each for each in category["examples"] if each not in own_texts]
    return Codebook.model_validate(content)

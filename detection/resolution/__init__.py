"""From a detector's name to a `ResolvedDetector`, which is all that training and detection need.

    "tfidf,trained_on=A"  ->  DetectorSpec  ->  Resolver  ->  ResolvedDetector

1. `references` reads a catalog name, a student's name or a path into a spec. It needs no corpus.
2. `resolver.Resolver` is the entry point, with one method for each purpose. It finds the corpora
   that the spec names (`corpus_lookup`), decides what the model trains on (`training_plan`) and
   what it is asked (`new_texts`), and finds what it learned from elsewhere (`outside_training`).
3. `identity` hashes all that decides its predictions, and registers that in the warehouse.
4. The result is a frozen `resolved.ResolvedDetector`. Later code decides none of this again.
"""

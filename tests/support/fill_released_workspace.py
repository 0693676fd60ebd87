"""Run by a released version, with its documented API only: FOLDER LLM_DETECTOR BLEND."""

import sys

from affectbench.deployments.server import connect

connect()

from affectbench import flows  # noqa: E402

folder, llm, blend = sys.argv[1:]
flows.benchmark(f"{folder}/before/reviews.yaml", ["lexicon"])
chatty = f"{llm},temperature=0.7,offered=[joy,anger,fear],name=chatty"
flows.benchmark(f"{folder}/reviews.yaml", ["lexicon", "tfidf", llm, chatty])
flows.benchmark("reviews", ["lexicon,threshold=0.5,name=sampled"], limit=30)
flows.benchmark("reviews", ["lexicon", chatty], grouping=f"{folder}/moods.yaml")
flows.import_predictions(f"{folder}/vendor.csv", "reviews", "vendor")
flows.compare_translations("reviews", "reviews/moods", "lexicon")
flows.benchmark(f"{folder}/retweets.yaml", ["tfidf"])
flows.benchmark(f"{folder}/chinese.yaml", ["tfidf"])
flows.predict(f"{folder}/reviews.csv", blend, f"{folder}/by-blend.csv", trained_on="retweets")

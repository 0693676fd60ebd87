title: X's posts, as twarc-csv saves them
source: github.com/DocNow/twarc-csv, dataframe_converter.py
recognise: [[id, text, referenced_tweets.retweeted.id]]
columns:
  text: text
  date: created_at
  author: [author_id, author.id, author.username]
replace: {'\\n': '\n'}

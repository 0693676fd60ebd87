title: X's API v2, as twarc2 saves it
source: github.com/DocNow/twarc, twarc/expansions.py
recognise:
  - [id, text, _page.meta.result_count]
  - [id, text, _page.includes]
  - [id, text, _page.__twarc]
  - [id, text, __twarc]
  - [id, text, referenced_tweets]
  - [id, text, edit_history_tweet_ids]
  - [id, text, conversation_id, author_id, created_at, lang]
unless: [referenced_tweets.retweeted.id]
records: data
lookups: {referenced_tweets: includes.tweets, author_id: includes.users}
columns:
  text:
    # A retweet's own text is cut at 140 characters.
    - jmespath: "referenced_tweets[?type == 'retweeted'] | [0] | note_tweet.text || text"
    - note_tweet.text
    - text
  date: created_at
  author: [author_id, author.id, author.username]
  author.username: [author.username, author_id_record.username]
  author.location: [author.location, author_id_record.location]
skip:
  pages without posts: {id: '', text: ''}
repeats_text: [referenced_tweets.text, referenced_tweets.note_tweet]
pages_overlap: true

title: X's API v1.1, or an account's archive
source: github.com/DocNow/twarc, issue 153, and parsers of the archive
recognise:
  - [id_str, full_text, created_at]
  - [id_str, text, created_at]
records: [statuses, tweet]
columns:
  text:
    - retweeted_status.extended_tweet.full_text
    - retweeted_status.full_text
    - retweeted_status.text
    - extended_tweet.full_text
    - full_text
    - text
  id: [id_str, id]
  date: created_at
  author: [user.id_str, user.id, user.screen_name]
skip:
  notices of the stream: {id_str: ''}
repeats_text: [quoted_status.text, quoted_status.full_text, quoted_status.extended_tweet]
pages_overlap: true

title: Facebook's or Instagram's posts or comments from Meta's download
source: Meta documents none. It follows published parsers
recognise:
  - [timestamp, data.0.post]
  - [timestamp, data.0.comment.comment]
  - [string_map_data.Comment.value]
  - [media.0.creation_timestamp]
records: [comments_v2, group_comments_v2, comments, comments_reels_comments, comments_story_comments]
columns:
  text:
    - jmespath: data[].post | [0]
    - jmespath: data[].comment.comment | [0]
    - string_map_data.Comment.value
    - jmespath: media && (title || media[0].title)
  date: [timestamp, string_map_data.Time.timestamp, media.0.creation_timestamp]
  author: data.0.comment.author
repeats_text: [data, title, media.title]

title: YouTube's comments
source: developers.google.com/youtube/v3/docs/comments and commentThreads
recognise:
  - [snippet.topLevelComment.snippet]
  - [snippet.textOriginal]
  - [snippet.textDisplay]
records: [items, items.replies.comments, replies.comments]
columns:
  text:
    - snippet.topLevelComment.snippet.textOriginal
    - snippet.topLevelComment.snippet.textDisplay
    - snippet.textOriginal
    - snippet.textDisplay
  date: [snippet.topLevelComment.snippet.publishedAt, snippet.publishedAt]
  author:
    - snippet.topLevelComment.snippet.authorChannelId.value
    - snippet.topLevelComment.snippet.authorDisplayName
    - snippet.authorChannelId.value
    - snippet.authorDisplayName
# textDisplay is HTML.
replace: {'<br ?/?>': '\n', '</?[abis]>|<a href="[^>]*>': ''}
skip:
  pages without comments: {snippet: ''}
repeats_text: [replies]
pages_overlap: true

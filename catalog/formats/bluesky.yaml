title: Bluesky's posts
source: github.com/bluesky-social/atproto, lexicons/app/bsky/feed, and bluesky-social/jetstream
recognise:
  - [uri, record.text]
  - [did, time_us, kind]
records: [posts, feed.post]
columns:
  text: [record.text, commit.record.text]
  id:
    - uri
    - jmespath: "join('/', ['at:/', did, commit.collection, commit.rkey])"
  date: [record.createdAt, record.created_at, commit.record.createdAt]
  author: [author.did, author.handle, did]
skip:
  records that are no new posts:
    - {record: '', commit.collection: '(?!app\.bsky\.feed\.post$).*'}
    - {commit.operation: update|delete}
pages_overlap: true

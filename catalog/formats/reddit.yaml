title: a Reddit dump
source: github.com/ArthurHeitmann/arctic_shift and github.com/Watchful1/PushshiftDumps
recognise:
  - [body, created_utc]
  - [title, selftext, created_utc]
records: [data.children.data]
columns:
  text:
    - body
    - jmespath: 'join(`"\n\n"`, [title, selftext])'
    - title
  date: created_utc
  author: [author, author_fullname]
# A post whose body is gone keeps its title.
replace: {'(?i)\n\n\\?\[ ?(deleted|removed)( by [^\n]*)?\\?\]\s*$': ''}
repeats_text: [selftext, selftext_html, body_html]

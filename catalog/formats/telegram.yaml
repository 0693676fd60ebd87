title: a chat from Telegram Desktop
source: core.telegram.org/import-export
recognise:
  - [id, type, date, text, _page.id]
  - [id, type, date, text, from_id]
  - [id, type, date, text_entities]
records: messages
columns:
  text:
    # A text with links or bold type is a list of pieces.
    - jmespath: "join('', map(&not_null(text, @), text))"
    - text
  date: date
  author: [from_id, from]
skip:
  service messages: {type: service|unsupported}
repeats_text: [text_entities]

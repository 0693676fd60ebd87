extends: telegram
title: all chats of an account, from Telegram Desktop
recognise: [[id, type, date, text, _page.id]]
records: [chats.list.messages, left_chats.list.messages]
columns:
  text:
    - jmespath: "join('', map(&not_null(text, @), text))"
    - text
  id:
    # Each chat numbers its own messages.
    - jmespath: "join(':', [to_string(_page.id), to_string(id)])"
    - id
  date: date
  author: [from_id, from]
  chat: _page.name

title: a Messenger or Instagram chat from Meta's download
source: Meta documents none. It follows published parsers of message_1.json
recognise:
  - [sender_name, timestamp_ms]
  - [senderName, timestamp, _page.participants]
records: messages
columns:
  text: [content, text]
  date: [timestamp_ms, timestamp]
  author: [sender_name, senderName]
skip:
  unsent messages and calls: [{is_unsent: 'True'}, {isUnsent: 'True'}, {call_duration: '.+'}]
  notices of reactions and attachments:
    - {content: 'Reacted \S+ to your message\s*|Liked a message'}
    - {content: 'Reagiu com \S+ \S+\s+sua mensagem\s*|Curtiu uma mensagem'}
    - {content: '[^\n]{1,60} (sent an attachment|sent a voice message|enviou um anexo)\.'}

title: a WhatsApp chat
source: WhatsApp documents none. github.com/Pustur/whatsapp-chat-parser and github.com/gesiscss/WhatsR
# Android writes "date, time - author: text", and iOS "[date, time] author: text".
line: >-
  (?x) [\u200e\u200f]* \[?
  (?P<date> \d{1,4} [-/.]\s? \d\d? [-/.]\s? \d{1,4} \.?,?\s \d\d? [:.] \d\d (?:[:.]\d\d)?
  (?:\s?[AaPp]\.?\s?[Mm]\.?|\sda\s\w+)? )
  (?:\]|\s[-–]) \s
  (?: (?:~\s)? (?P<author> (?: [^:"“”] | ["“][^:"“”]{0,60}["”] ){1,100} ) : (?:\s|$) )?
  (?P<text>.*)
columns:
  text: text
skip:
  system messages:
    - {author: ''}
    # iOS starts them with a left-to-right mark, as it does the placeholders of attachments.
    - {text: '\u200e(?![^\n]*\((file attached|arquivo anexado|archivo adjunto)\)\n).*'}
  attachments, calls and polls:
    - {text: 'null|[^\n]*\u200e(document omitted|documento omitido)'}
    - {text: '(?i)(location|localização|ubicación): https://\S+|live location shared'}
    - {text: 'Missed (voice|video) call|(Chamada|Ligação) de (voz|vídeo) perdida|(Llamada( de voz)?|Videollamada) perdida'}
    - {text: '(POLL|ENQUETE|ENCUESTA):\n.*'}
    - {text: '[^\n]+\.\w+ \((file attached|arquivo anexado|archivo adjunto)\)'}
# A caption stays, without the note on its attachment.
replace:
  '^(<[\w ]+ (omitted|omitid[ao]|ocult[ao])>|.+\.\w+ \((file attached|arquivo anexado|archivo adjunto)\))\n': ''
  '\s*\u200e(<\w+: [^>]+>|[\w ]+ (omitted|omitid[ao]|ocultad[ao]))$': ''
  '\s*\u200e?<(This message was edited|Mensagem editada|Se editó este mensaje\.?)>$': ''

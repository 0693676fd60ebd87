title: answers to a Google Form
source: Google documents none. It follows published exports in English, Portuguese and Spanish
recognise: [[Timestamp], [Carimbo de data/hora], [Marca temporal]]
unless: [text, texto, id, author, user]
questions: >-
  (?x) (?! (Timestamp | Carimbo\sde\sdata/hora | Marca\stemporal | Username | Email\sAddress
  | Nome\sde\susuário | Endereço\sde\se-mail | Nombre\sde\susuario | Dirección\sde\scorreo.*) $)
columns:
  date: [Timestamp, Carimbo de data/hora, Marca temporal]
  author:
    [Username, Email Address, Nome de usuário, Endereço de e-mail, Nombre de usuario,
     Dirección de correo electrónico]

words.about:
  - "This is the view of the detector {detector}, which no label corrects. These words and texts stand out where it found an emotion, and may be its mistakes."
  - "Esta é a visão do detector {detector}, que nenhum rótulo corrige. Estas palavras e textos se destacam onde ele encontrou uma emoção, e podem ser erros dele."
words.terms: ["{title}: distinctive words, in the detector's view", "{title}: palavras distintivas, na visão do detector"]
words.texts: ["{title}: typical texts, in the detector's view", "{title}: textos típicos, na visão do detector"]
words.largest:
  - "These are of the {count} largest groups. The view typical_texts has the others."
  - "São os dos {count} maiores grupos. A view typical_texts traz os demais."
words.frame:
  - "To see which words and emotions surround a word, build its semantic frame: {command}"
  - "Para ver que palavras e emoções cercam uma palavra, construa seu frame semântico: {command}"
collapsed.words: [The words and texts behind these shares, As palavras e os textos por trás destas proporções]
collapsed.typical: [Typical texts, Textos típicos]
column.terms: [words and phrases, palavras e expressões]
column.text: [text, texto]

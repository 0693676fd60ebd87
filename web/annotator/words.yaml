# Each entry is English, then Portuguese.
title: [Labelling, Anotação]
needs_scripts: [This page needs JavaScript., Esta página precisa de JavaScript.]
progress: ["{done} of {total} done", "{done} de {total} concluídos"]
text: [Text to label, Texto a anotar]
choose.several: [Choose all that apply., Marque todas as que se aplicam.]
choose.one: [Choose one., Marque uma.]
choose.first: ["Choose an answer first, or skip the text.", Marque uma resposta ou pule o texto.]
none: [None of these, Nenhuma destas]
next: [Next, Próximo]
undo: [Undo, Desfazer]
skip: [Skip, Pular]
skip.why: ["Why are you skipping this text?", "Por que você está pulando este texto?"]
skip.cost:
  - Decide the hard texts too, if you can. Each skip makes the results less precise.
  - Se puder, decida também os textos difíceis. Cada texto pulado torna os resultados menos precisos.
skip.unclear: [I cannot tell what it means, Não consigo entender o sentido]
skip.language: [It is in another language, Está em outro idioma]
skip.distressing: [I would rather not read it, Prefiro não ler]
skip.other: [Another reason (write it in the note first), Outro motivo (escreva-o antes na observação)]
cancel: [Cancel, Cancelar]
note: [Note for the researcher, Observação para quem pesquisa]
guide: [Instructions and examples, Instruções e exemplos]
alone: [Work without consulting others. You can stop at any time., Trabalhe sem consultar colegas. Você pode parar a qualquer momento.]
unsaved:
  - Not saved yet, as the server does not answer. Keep this page open. It tries again by itself.
  - Ainda não foi salvo, pois o servidor não responde. Mantenha esta página aberta. Ela tenta de novo sozinha.
unreachable:
  - The server does not answer. This page tries again by itself.
  - O servidor não responde. Esta página tenta de novo sozinha.
refused: [That was not saved. Reload the page., Isso não foi salvo. Recarregue a página.]
finished: [You have finished. Thank you!, Você terminou. Muito obrigado!]
finished.saved: [All your answers are saved., Todas as suas respostas estão salvas.]
revisit: ["Look at the skipped texts again ({count})", "Rever os textos pulados ({count})"]
notice.replaced:
  - You had already answered the last text, perhaps in another tab. Your new answer replaces that one.
  - Você já tinha respondido ao último texto, talvez em outra aba. A nova resposta substitui a anterior.
notice.kept:
  - You had already answered the last text, perhaps in another tab. That answer stays.
  - Você já tinha respondido ao último texto, talvez em outra aba. Essa resposta continua valendo.
notice.deleted:
  - The last text was removed from the study, so your answer to it was not saved.
  - O último texto foi retirado do estudo, e por isso a sua resposta a ele não foi salva.
notice.undone:
  - That answer had already been undone, perhaps in another tab.
  - Essa resposta já tinha sido desfeita, talvez em outra aba.
notice.still_counts:
  - Your earlier answer to this text is already in use. It counts until you save another.
  - A sua resposta anterior a este texto já está em uso. Ela vale até você salvar outra.
link.unknown: [This link is incomplete or no longer valid., Este link está incompleto ou não é mais válido.]
link.revoked: [This link was revoked., Este link foi revogado.]
link.expired: [This link has expired., Este link expirou.]
link.unsaved: [Your last step was not saved., O seu último passo não foi salvo.]
link.advice:
  - Ask whoever sent it for a new one.
  - Peça um novo a quem o enviou.
link.kept: [The answers that you saved before are kept., As respostas que você já salvou estão guardadas.]
votes.for: ["Yes: {names}", "Sim: {names}"]
votes.against: ["No: {names}", "Não: {names}"]
votes.disputed: [Disputed, Em disputa]
votes.settled.for: [Settled before as yes, Já decidido como sim]
votes.settled.against: [Settled before as no, Já decidido como não]
back: [Back to the corpus, Voltar ao corpus]

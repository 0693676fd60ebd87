grid.title: [Each emotion, Cada emoção]
grid.table: [F1 by emotion and detector, F1 por emoção e detector]
grid.all: [Scores by emotion, Notas por emoção]
grid.about:
  - "A star marks each emotion's highest F1 on the same texts; that lead need not be significant. Precision is the share of a detector's finds that are right, and recall the share of the labelled cases that it finds. F1 joins the two."
  - "A estrela marca o maior F1 de cada emoção nos mesmos textos; essa vantagem pode não ser significativa. Precisão é a proporção dos achados de um detector que estão certos, e revocação, a proporção dos casos rotulados que ele encontra. O F1 une as duas."
grid.emotions_without_positives:
  - "Left out of macro-F1, as no scored text has them: {emotions}."
  - "Fora do macro-F1, pois nenhum texto avaliado as tem: {emotions}."
grid.emotions_with_too_few:
  - "Too few cases to judge on their own: {emotions}."
  - "Casos insuficientes para um juízo isolado: {emotions}."

board.title: [Leaderboard, Classificação]
board.about:
  - "A filled dot is the highest macro-F1, or statistically tied with it. Grey dots are baselines."
  - "Um ponto cheio é o maior macro-F1, ou está em empate estatístico com ele. Os pontos cinza são linhas de base."
board.intervals: [Macro-F1 and its 95% interval, Macro-F1 e seu intervalo de 95%]
board.speed: [Quality against speed, Qualidade e velocidade]
board.prose:
  - "Of the answers of {detector}, {share:.1%} were read from prose."
  - "Das respostas de {detector}, {share:.1%} foram lidas de texto corrido."
board.too_few:
  - "Where there are too few cases for an interval, a tie says little."
  - "Onde faltam casos para um intervalo, um empate diz pouco."
figure.front: [none is both faster and better, nenhum é mais rápido e melhor]
term.accuracy.multi:
  - "The share of right yes-or-no decisions. Where emotions are rare, it flatters a detector that finds none."
  - "A proporção de decisões sim-ou-não corretas. Onde as emoções são raras, favorece o detector que não encontra nenhuma."
term.accuracy.single:
  - "The share of the texts whose label is the detector's top choice."
  - "A proporção de textos cujo rótulo é a primeira escolha do detector."
term.groups.is:
  - "Near-duplicates, and texts that belong together, form a group, which is one piece of evidence."
  - "Quase cópias e textos relacionados formam um grupo, que conta como uma só evidência."
term.coverage.is:
  - "The share of the texts with a readable answer. The others count as having no emotion."
  - "A proporção de textos com resposta legível. Os demais contam como sem emoção."
term.speed.is:
  - "As measured where the detector ran, without loading and training."
  - "Medido onde o detector rodou, sem contar carregamento e treino."
term.leaked.is:
  - "Scored texts that the detector was trained on, word for word or nearly. They can flatter its score."
  - "Textos avaliados com que o detector foi treinado, iguais ou quase. Podem inflar sua nota."

fewer.title: ["On {emotions} alone", "Apenas em {emotions}"]
fewer.about:
  - "A detector names only these emotions, so here the others that name them are scored on them too."
  - "Um detector só reconhece estas emoções; por isso, os outros que as reconhecem são avaliados aqui só nelas."
fewer.accuracy: [Accuracy is over the texts of all labels., A acurácia abrange os textos de todos os rótulos.]

curves.title: [Precision against recall, Precisão e revocação]
curves.about:
  - "A detector finds an emotion where its score passes a threshold. Each curve shows what other thresholds would give, and its dot what the detector does now. Guessing would give the dotted line, the emotion's share of the scored texts."
  - "Um detector encontra uma emoção quando sua pontuação passa de um limiar. Cada curva mostra o que outros limiares dariam, e o ponto, o que o detector faz hoje. Um palpite daria a linha pontilhada, a proporção da emoção nos textos avaliados."
curves.figure: ["Curves for {emotion}", "Curvas de {emotion}"]
curves.no_room: ["Not drawn, for lack of room: {names}.", "Fora das figuras, por falta de espaço: {names}."]
curves.fewer: ["Not drawn, as scored on fewer texts: {names}.", "Fora das figuras, por avaliação em menos textos: {names}."]
curves.sample: ["The curves are from a random sample of {count} texts.", "As curvas vêm de uma amostra aleatória de {count} textos."]
figure.chance: ["chance ({share:.3f})", "acaso ({share:.3f})"]
figure.threshold: [its threshold, limiar em uso]

confusion.title: [Confusion, Confusão]
confusion.about:
  - "Each row is a label. It shows how that label's texts are spread over the detector's top choices."
  - "Cada linha é um rótulo. Ela mostra como os textos desse rótulo se distribuem entre as primeiras escolhas do detector."
confusion.table: ["Top choices of {detector}", "Primeiras escolhas de {detector}"]

prompts.title: [Prompts and groupings, Prompts e agrupamentos]
prompts.about:
  - "A prompt is a way of asking a language model, and a grouping merges emotions into classes. Fewer classes make the task easier, so compare within a column."
  - "Um prompt é uma forma de perguntar a um modelo de linguagem, e um agrupamento reúne emoções em classes. Menos classes facilitam a tarefa; compare dentro de cada coluna."
prompts.table: ["Macro-F1 of {llm}", "Macro-F1 de {llm}"]

fingerprints.title: [Fingerprints, Impressões digitais]
fingerprints.about:
  - "Each row is an emotion that {generator} was asked to write. It shows the share of those texts in which the detector finds each emotion."
  - "Cada linha é uma emoção que {generator} deveria expressar. Ela mostra a proporção desses textos em que o detector encontra cada emoção."
fingerprints.table: ["Emotions found by {detector}", "Emoções encontradas por {detector}"]
fingerprints.gaps:
  - "Macro-F1 here minus that on texts labelled by people, on the emotions that both have"
  - "Macro-F1 aqui menos o obtido em textos rotulados por pessoas, nas emoções em comum"

translations.title: [Translations compared, Traduções comparadas]
translations.about:
  - "Paired tests on the texts that both translations hold. Their p-values do not allow for the number of tests."
  - "Testes pareados nos textos presentes nas duas traduções. Os valores-p não consideram o número de testes."
translations.table: [This corpus minus the other, Este corpus menos o outro]

published.title: [Beside the published figures, Ao lado dos números publicados]
published.about:
  - "The published figures are those of {sources}, and were not measured here."
  - "Os números publicados são os de {sources} e não foram medidos aqui."
published.figure: [Points on the line agree, Os pontos sobre a linha coincidem]

errors.title: [Errors, Erros]
errors.about:
  - "An error is one emotion of one text that a detector got wrong. There are {total} in all. Listed: {count}, the most confident for each detector and emotion."
  - "Um erro é uma emoção de um texto em que um detector se enganou. São {total} ao todo. Listados: {count}, os mais confiantes de cada detector e emoção."
errors.sample: ["They are from a random sample of {count} texts.", "Eles vêm de uma amostra aleatória de {count} textos."]
errors.no_texts:
  - "An error is one emotion of one text that a detector got wrong. There are {total} in all. They are not listed, as this report quotes no texts."
  - "Um erro é uma emoção de um texto em que um detector se enganou. São {total} ao todo. Não são listados, pois este relatório não cita textos."
errors.counts: [Errors by detector and emotion, Erros por detector e emoção]
errors.found: ["{detector} wrongly found {emotion} in {id} ({score}).", "{detector} encontrou {emotion} por engano em {id} ({score})."]
errors.missed: ["{detector} missed {emotion} in {id} ({score}).", "{detector} não encontrou {emotion} em {id} ({score})."]
errors.score: ["score {score:.2f}", "pontuação {score:.2f}"]
errors.labels: ["Gold labels: {gold}. Predicted: {predicted}.", "Rótulos: {gold}. Previsão: {predicted}."]
errors.evidence: ["Evidence: {evidence}", "Indícios: {evidence}"]
errors.cut: ["{text}… [{count:more character|more characters}]", "{text}… [mais {count:caractere|caracteres}]"]
errors.detector: [Detector, Detector]
errors.emotion: [Emotion, Emoção]
errors.all.detector: [all, todos]
errors.all.emotion: [all, todas]
errors.shown: ["{count} shown, of {total} errors", "{count} exibidos, de {total} erros"]

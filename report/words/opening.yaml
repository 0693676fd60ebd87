overview.title: [The corpora side by side, Os corpora lado a lado]
overview.unranked: ["{detector} (no rank)", "{detector} (sem posição)"]
overview.file: [all, todos]
overview.about:
  - "A detector is a program that finds emotions in text. Macro-F1 says from 0 to 1 how well it agrees with a corpus's labels, with a 95% interval in brackets. It depends on the corpus, so read each beside its own baseline, which ignores the text. Leaked texts are those that the detector was trained on. Open a corpus below for its results."
  - "Um detector é um programa que encontra emoções em textos. O macro-F1 diz, de 0 a 1, o quanto ele concorda com os rótulos de um corpus, com o intervalo de 95% entre parênteses. Ele depende do corpus; por isso, leia cada um ao lado da sua linha de base, que ignora o texto. Textos vazados são aqueles com que o detector foi treinado. Abra um corpus abaixo para ver os resultados."

opening.corpus: ["{corpus} is a corpus of {texts:text|texts} in {language}.", "{corpus} é um corpus de {texts:texto|textos} em {language}."]
opening.derived: ["It was translated from {source} by a model.", "Foi traduzido de {source} por um modelo."]
opening.grouping:
  - "It is {source} with its emotions grouped. It keeps only the texts that have one of them, so mistakes on the others, neutral ones included, are not counted."
  - "É {source} com as emoções agrupadas. Mantém só os textos que têm uma delas; os erros nos demais, inclusive nos neutros, não são contados."
opening.generated: [A model wrote its texts., Um modelo escreveu os textos.]
opening.sample: [It was made as a sample only., Foi feito apenas como amostra.]
opening.unlabelled: [It has no labels., Não tem rótulos.]
opening.labels.multi:
  - "It is labelled for {emotions}, each on its own."
  - "Tem rótulos de {emotions}, cada emoção à parte."
opening.labels.single:
  - "A labelled text has exactly one of {emotions}."
  - "Cada texto rotulado tem exatamente um destes rótulos: {emotions}."
opening.partly: ["{count:text has|texts have} labels.", "{count:texto tem|textos têm} rótulos."]
opening.origin.human: [People gave the labels., Os rótulos foram dados por pessoas.]
opening.origin.model:
  - "It is model-labelled, so its figures show agreement with a model, not with people."
  - "Foi rotulado por um modelo; logo, os números mostram a concordância com um modelo, não com pessoas."
opening.scored.split:
  - "The detectors' answers were compared with the labels of {n:text|texts} of its {split} split."
  - "As respostas dos detectores foram comparadas com os rótulos de {n:texto|textos} da partição de {split}."
opening.scored.all:
  - "The detectors' answers were compared with the labels of {n:text|texts}."
  - "As respostas dos detectores foram comparadas com os rótulos de {n:texto|textos}."
opening.cross_validated:
  - "For {detectors}, that was by 5-fold cross-validation: each text was scored by a model that had not learned from it."
  - "Para {detectors}, usou-se validação cruzada em 5 partes: cada texto foi avaliado por um modelo que não aprendeu com ele."
opening.scored.sample:
  - "Those are a random sample of the {labelled} texts that could be scored."
  - "Eles são uma amostra aleatória dos {labelled} textos que poderiam ser avaliados."
opening.chosen:
  - "Of the labelled texts, {count} were picked for training and not at random, so the scores may not hold for the others."
  - "Dos textos rotulados, {count} foram escolhidos para treino, e não ao acaso; por isso, as notas podem não valer para os demais."
opening.nothing:
  - "No detector has been scored on this version of it, and no share has been measured."
  - "Nenhum detector foi avaliado nesta versão, e nenhuma proporção foi medida."
opening.later_answers:
  - "This report leaves out the annotators' latest answers, on {count:text|texts}. Measure or benchmark again to include them."
  - "Este relatório não inclui as respostas mais recentes dos anotadores, em {count:texto|textos}. Meça ou compare de novo para incluí-las."
opening.measured_earlier:
  - "Shares were measured on an earlier version or with an earlier detector, and are not shown. Run affectbench measure again."
  - "As proporções foram medidas em uma versão anterior ou com um detector anterior e não são mostradas. Execute affectbench measure de novo."

term.detector: [Detector, Detector]
term.detector.is: [A program that finds emotions in text., Um programa que encontra emoções em textos.]
term.f1: [F1, F1]
term.f1.is:
  - "How well one emotion is found, from 0 to 1. Both misses and false finds lower it."
  - "Quão bem uma emoção é encontrada, de 0 a 1. Tanto as omissões quanto os falsos achados o reduzem."
term.macro_f1: [Macro-F1, Macro-F1]
term.macro_f1.is: [The mean of the emotions' F1., A média do F1 das emoções.]
term.baseline: [Baseline, Linha de base]
term.baseline.is:
  - "A detector that ignores the text. One that cannot beat it is of no use."
  - "Um detector que ignora o texto. Quem não a supera não tem utilidade."
term.interval: [In brackets, Entre parênteses]
term.interval.is:
  - "The 95% interval: the values that are plausible for other texts like these. 'Too few' means too little data for one."
  - "O intervalo de 95%: os valores plausíveis para outros textos como estes. 'Poucos dados' indica que não há como calculá-lo."
term.significant: [Significant, Significativo]
term.significant.is:
  - "Unlikely to be chance: p is under 0.05, after allowing for the number of tests. A tie is a gap that is not significant; it does not prove equality."
  - "Dificilmente obra do acaso: p fica abaixo de 0,05, já considerado o número de testes. Empate é uma diferença não significativa; não prova igualdade."

verdict.no_emotions:
  - "No scored text has an emotion, so there is no macro-F1 to rank by."
  - "Nenhum texto avaliado tem emoção; logo, não há macro-F1 para classificar."
verdict.none_beats:
  - "No detector is significantly better than the baselines, which ignore the text."
  - "Nenhum detector é significativamente melhor que as linhas de base, que ignoram o texto."
verdict.none_ranked_beats:
  - "No ranked detector is significantly better than the baselines, which ignore the text."
  - "Nenhum detector classificado é significativamente melhor que as linhas de base, que ignoram o texto."
verdict.best: ["The best detector is {detector}, with a macro-F1 of {score}.", "O melhor detector é {detector}, com macro-F1 de {score}."]
verdict.highest:
  - "Of the ranked detectors, {detector} has the highest macro-F1: {score}."
  - "Dos detectores classificados, {detector} tem o maior macro-F1: {score}."
verdict.level:
  - "Of the ranked detectors, {detector} shares the highest macro-F1 with {others}: {score}."
  - "Dos detectores classificados, {detector} divide o maior macro-F1 com {others}: {score}."
verdict.only:
  - "The only ranked detector is {detector}, with a macro-F1 of {score}."
  - "O único detector classificado é {detector}, com macro-F1 de {score}."
verdict.gap.above:
  - "{detector} is {gap} above the best baseline, {other} at {score}; {p:p} in a paired test."
  - "{detector} fica {gap} acima da melhor linha de base, {other}, que tem {score}; {p:p} em teste pareado."
verdict.gap.below:
  - "{detector} is {gap} below the best baseline, {other} at {score}; {p:p} in a paired test."
  - "{detector} fica {gap} abaixo da melhor linha de base, {other}, que tem {score}; {p:p} em teste pareado."
verdict.gap.next:
  - "{detector} is {gap} above the next detector, {other} at {score}; {p:p} in a paired test."
  - "{detector} fica {gap} acima do detector seguinte, {other}, que tem {score}; {p:p} em teste pareado."
verdict.own_baseline:
  - "On the same texts and emotions as {detector}, the best baseline has {score}."
  - "Nos mesmos textos e emoções de {detector}, a melhor linha de base tem {score}."
verdict.tied: ["Statistically tied with {detector}: {detectors}.", "Em empate estatístico com {detector}: {detectors}."]
verdict.beats_all:
  - "{detector} is significantly better than each of the other ranked detectors."
  - "{detector} é significativamente melhor que cada um dos outros detectores classificados."
verdict.weak:
  - "Not significantly better than the baselines: {detectors}."
  - "Sem vantagem significativa sobre as linhas de base: {detectors}."
verdict.leaks.some:
  - "{detector} was trained on {count} of these texts, or on near-duplicates; without them its macro-F1 is {score}."
  - "{detector} foi treinado com {count} destes textos, ou com quase cópias; sem eles, seu macro-F1 é {score}."
verdict.leaks.all:
  - "{detector} was trained on {count} of these texts, or on near-duplicates, which leaves no score without them."
  - "{detector} foi treinado com {count} destes textos, ou com quase cópias, e não sobram textos para avaliá-lo sem eles."
verdict.leaks.unknown:
  - "Whether {detector} was trained on these texts is unknown."
  - "Não se sabe se {detector} foi treinado com estes textos."
verdict.lead_in_doubt:
  - "The lead of {detector} may therefore not hold on new texts."
  - "Por isso, a liderança de {detector} pode não se manter em textos novos."
verdict.cost_unknown:
  - "The cost of {detectors} is unknown, so costs are not compared."
  - "O custo de {detectors} é desconhecido; por isso, os custos não são comparados."
verdict.cheapest:
  - "Of {detectors}, the cheapest is {detector}, with no fee and {speed:speed} texts a second."
  - "Entre {detectors}, o mais barato é {detector}, sem custo por uso e com {speed:speed} textos por segundo."
verdict.cheapest.paid:
  - "Of {detectors}, the cheapest is {detector}, at US$ {dollars:.3g} per 1000 texts and {speed:speed} texts a second."
  - "Entre {detectors}, o mais barato é {detector}, a US$ {dollars:.3g} por 1000 textos e com {speed:speed} textos por segundo."
verdict.unranked.emotions:
  - "{detector} has no rank, as it names only {emotions}. There, its macro-F1 is {score}."
  - "{detector} não tem posição, pois só reconhece {emotions}. Nesse recorte, seu macro-F1 é {score}."
verdict.unranked.sample:
  - "{detector} has no rank, as it was scored on fewer texts. On those, its macro-F1 is {score}."
  - "{detector} não tem posição, pois foi avaliado em menos textos. Neles, seu macro-F1 é {score}."
verdict.unranked.coverage:
  - "{detector} has no rank, as it gave a readable answer for only {coverage:.1%} of the texts. Its macro-F1 is {score}."
  - "{detector} não tem posição, pois só deu resposta legível para {coverage:.1%} dos textos. Seu macro-F1 é {score}."
verdict.unranked.labels:
  - "{detector} has no rank, as an emotion is never labelled absent. Its macro-F1 is {score}."
  - "{detector} não tem posição, pois há emoção nunca rotulada como ausente. Seu macro-F1 é {score}."

detectors.title: [What each detector is, O que é cada detector]
detector.prior:
  - "A baseline that guesses each emotion at random, as often as the training labels have it."
  - "Linha de base que sorteia cada emoção com a frequência que ela tem nos rótulos de treino."
detector.always-absent: [A baseline that never finds an emotion., Linha de base que nunca encontra emoção.]
detector.always-present: [A baseline that finds every emotion in every text., Linha de base que encontra todas as emoções em todos os textos.]
detector.constant: [Gives every text the same answer., Dá a mesma resposta para todos os textos.]
detector.lexicon:
  - "Looks the words up in the NRC list of emotion words, without training."
  - "Procura as palavras na lista NRC de palavras de emoção, sem treino."
detector.lexicon.own:
  - "Looks the words up in a word list that was supplied for it, without training."
  - "Procura as palavras em uma lista fornecida para ele, sem treino."
detector.emoatlas:
  - "Tests whether a text has more NRC words of an emotion than chance would give, without training."
  - "Testa se um texto tem mais palavras NRC de uma emoção do que o acaso daria, sem treino."
detector.ngrams:
  - "A linear model that learns from labels which words and letter sequences go with an emotion."
  - "Modelo linear que aprende, com rótulos, quais palavras e sequências de letras acompanham cada emoção."
detector.linear:
  - "A linear model that learns from labels, on what the pretrained model {models} makes of a text."
  - "Modelo linear que aprende, com rótulos, a partir da representação que o modelo pré-treinado {models} faz do texto."
detector.blend:
  - "Learns from labels, on words and letter sequences together with the pretrained {models}."
  - "Aprende com rótulos, combinando palavras e sequências de letras com os modelos pré-treinados {models}."
detector.student:
  - "A fast linear model that learned from a slower detector's answers, and from any labels."
  - "Modelo linear rápido que aprendeu com as respostas de um detector mais lento e com os rótulos que houvesse."
detector.ready:
  - "A ready classifier on {models}, which learned from public corpora."
  - "Classificador pronto, baseado em {models}, que aprendeu com corpora públicos."
detector.fine-tuned: ["The pretrained model {models}, trained further on labels.", "O modelo pré-treinado {models}, ajustado com rótulos."]
detector.checkpoint: ["The ready classifier {models}, used as it is.", "O classificador pronto {models}, usado como está."]
detector.zero-shot:
  - "The model {models}, asked for each emotion whether the text implies it."
  - "O modelo {models}, consultado, para cada emoção, sobre se o texto a implica."
detector.spacy-textcat: ["spaCy's text categoriser, trained on labels.", "O categorizador de textos do spaCy, treinado com rótulos."]
detector.llm: ["The language model {models}, asked in a prompt.", "O modelo de linguagem {models}, consultado por um prompt."]
detector.imported: ["Another system's answers, read from a file.", "Respostas de outro sistema, lidas de um arquivo."]
detector.other: ["A plug-in of the kind {kind}.", "Uma extensão do tipo {kind}."]
detector.trained_on: ["It learned from {corpus}.", "Aprendeu com {corpus}."]
detector.exported: [It was loaded from an export., Foi carregado de uma exportação.]

frames.title: ["The frame of '{word}'", "O entorno de '{word}'"]
frames.title.by: ["The frame of '{word}' by {attribute}", "O entorno de '{word}' por {attribute}"]
frames.about:
  - "The frame of '{word}' is the words that stand near it in a sentence's structure. A petal grows with its z-score, the number beside it: how far the words of an emotion exceed those in a random draw from the lexicon. Within the grey ring it could be chance; a filled petal is above it, with no allowance for the number of petals."
  - "O entorno de '{word}' são as palavras próximas dela na estrutura das frases. Uma pétala cresce com seu escore z, o número ao lado: o quanto as palavras de uma emoção excedem as de um sorteio do léxico. Dentro do anel cinza, pode ser acaso; uma pétala cheia fica acima dele, sem considerar o número de pétalas."
frames.all: [all texts, todos os textos]
frames.sample: [These frames are from a sample of the texts., Estes entornos vêm de uma amostra dos textos.]
frames.left_out:
  - "Only the {count} groups that use the word most are drawn. The tables also have: {groups}."
  - "Só são desenhados os {count} grupos que mais usam a palavra. As tabelas também trazem: {groups}."
frames.too_few:
  - "Fewer than {least} texts have the word, too few to judge the frame's emotions, in: {groups}."
  - "Menos de {least} textos têm a palavra, o que não basta para julgar as emoções do entorno, em: {groups}."
frames.flower.text: ["All words: {group} ({count:text|texts})", "Todas as palavras: {group} ({count:texto|textos})"]
frames.flower.frame: ["The frame of '{word}': {group} ({count:text|texts})", "O entorno de '{word}': {group} ({count:texto|textos})"]
frames.scope.text: [all, todas]
frames.scope.frame: [the frame's, do entorno]
frames.network: ["Words around '{word}': {group} ({count:text|texts})", "Palavras em torno de '{word}': {group} ({count:texto|textos})"]
frames.networks:
  - "A network shows up to about {count} of the frame's most linked words. A thicker link is in more texts."
  - "Uma rede mostra até cerca de {count} das palavras mais ligadas do entorno. Uma ligação mais grossa está em mais textos."
frames.no_networks:
  - "The networks are left out, as they show words of the texts."
  - "As redes ficam de fora, pois mostram palavras dos textos."
frames.z_scores: ["{title}: z-scores", "{title}: escores z"]
valence.positive: [positive, positiva]
valence.neutral: [neutral, neutra]
valence.negative: [negative, negativa]
valence.contrast: [contrast, contraste]

health.title: [What might mislead, O que pode enganar]
health.fine: [The checks found nothing of note., As verificações não acharam nada digno de nota.]
health.coverage:
  - "{detector} gave no readable answer for {share:.1%} of the texts, which count as having no emotion."
  - "{detector} não deu resposta legível para {share:.1%} dos textos, que contam como sem emoção."
health.few_texts:
  - "Only {n:text was|texts were} scored, so only large gaps can show."
  - "Só há {n:texto avaliado|textos avaliados}; apenas diferenças grandes podem aparecer."
health.collapsed: ["Counts, and {count:passed check|passed checks}", "Contagens e {count:verificação aprovada|verificações aprovadas}"]
health.copies:
  - "Copies and near-duplicates of other texts make up {share:.1%} of the corpus. Intervals and tests count each such group once."
  - "Cópias e quase cópias de outros textos formam {share:.1%} do corpus. Intervalos e testes contam cada grupo desses uma só vez."
health.large_group:
  - "One group of near-duplicates, or of texts that belong together, holds {share:.1%} of the corpus, and weighs that much in its figures."
  - "Um único grupo de quase cópias, ou de textos relacionados, tem {share:.1%} do corpus e pesa isso nos números."
health.overlap:
  - "The {split_b} split has {count:text|texts} with a copy or a near-duplicate in the {split_a} split, which can flatter trained detectors."
  - "A partição de {split_b} tem {count:texto|textos} com cópia ou quase cópia na de {split_a}, o que pode favorecer detectores treinados."
health.shared_groups:
  - "The {split_b} split shares {count:group|groups} of texts with the {split_a} split, which can flatter trained detectors."
  - "A partição de {split_b} divide {count:grupo|grupos} de textos com a de {split_a}, o que pode favorecer detectores treinados."
health.conflicts:
  - "Copies of {count:text|texts} have labels that contradict each other."
  - "Há cópias de {count:texto|textos} com rótulos que se contradizem."
health.agreement:
  - "The annotators agree little on {emotions}: Krippendorff's alpha, which is 0 by chance and 1 for full agreement, is under {least}."
  - "Os anotadores concordam pouco em {emotions}: o alfa de Krippendorff, que é 0 ao acaso e 1 na concordância total, fica abaixo de {least}."
health.no_negatives:
  - "No text is labelled as lacking {emotions}, so always saying yes is perfect there."
  - "Nenhum texto foi rotulado como sem {emotions}; aí, dizer sempre sim é perfeito."
health.rejections:
  - "While a model made this corpus, some of its answers were rejected: {reasons}."
  - "Quando um modelo produziu este corpus, algumas respostas foram rejeitadas: {reasons}."
health.rejected:
  - "{detector} has no result, as it failed the check that {checks}."
  - "{detector} não tem resultado, pois falhou na verificação de que {checks}."
health.unfinished: ["{detector} has no result, as its run did not finish.", "{detector} não tem resultado, pois sua execução não terminou."]
health.texts: [Texts, Textos]
health.labels: ["Labels, in all splits", "Rótulos, em todas as partições"]
health.checks: [Checks, Verificações]
count.texts: [texts, textos]
count.duplicates: [exact copies, cópias exatas]
count.near_duplicates: [near-duplicates, quase cópias]
count.groups: [groups, grupos]
count.largest_group: [texts in the largest group, textos no maior grupo]
count.min_words: [words in the shortest text, palavras no texto mais curto]
count.median_words: [words in the median text, palavras no texto mediano]
count.max_words: [words in the longest text, palavras no texto mais longo]
rejection.empty: [empty, vazia]
rejection.malformed: [malformed, malformada]
rejection.commentary: [commentary, comentário]
rejection.cut_off: [cut off, cortada]
rejection.untranslated: [untranslated, não traduzida]
rejection.unfaithful: [unfaithful, infiel]
rejection.wrong_language: [wrong language, idioma errado]
rejection.repetitive: [repetitive, repetitiva]
rejection.duplicate: [duplicate, duplicada]
rejection.no_story: [no story, sem história]
rejection.wrong_length: [wrong length, tamanho errado]
rejection.too_long: [too long, longa demais]
rejection.refused: [refused, recusada]
rejection.failed: [failed, com falha]

# The English is the check's name in the warehouse.
check.some: [there are texts, há textos]
check.ids: [every id is unique, todo id é único]
check.id_length: ["every id has 1 to {count} characters", "todo id tem de 1 a {count} caracteres"]
check.present: [no text is missing, nenhum texto está faltando]
check.content: [every text has content, todo texto tem conteúdo]
check.splits: ["every split is train, dev or test", "toda partição é de treino, desenvolvimento ou teste"]
check.places: [every text has a place for each emotion, todo texto tem um lugar para cada emoção]
check.single: [no text of a single-label corpus has two labels, nenhum texto de um corpus de rótulo único tem dois rótulos]
check.width: [every prediction has a score and a label for each emotion, toda previsão tem pontuação e rótulo para cada emoção]
check.finite: [every score is a finite number, toda pontuação é um número finito]
check.lowest: [no score is below 0, nenhuma pontuação é menor que 0]
check.highest: [no score is above 1, nenhuma pontuação é maior que 1]
check.status: [every status is a known one, todo estado é conhecido]
check.unreadable: [no unreadable answer predicts an emotion, nenhuma resposta ilegível prevê emoção]
check.negatives: [every emotion is labelled absent in some scored text, toda emoção está rotulada como ausente em algum texto avaliado]
check.predicted: ["all {count} texts have a prediction", "todos os {count} textos têm previsão"]
check.readable: ["at least {share} of the {count} texts have a readable answer", "ao menos {share} dos {count} textos têm resposta legível"]
check.count: ["there are {count} texts", "há {count} textos"]
check.in_split: ["there are {count} texts in {split}", "há {count} textos em {split}"]
check.with_emotion: ["there are {count} texts with {emotion}", "há {count} textos com {emotion}"]

methods.title: ["Methods, ready to paste", "Métodos, prontos para colar"]
methods.credit: ["Source: {text}.", "Fonte: {text}."]
methods.terms: ["Terms of use: {text}.", "Termos de uso: {text}."]
methods.software: ["It was analysed with affectbench {version}.", "A análise foi feita com o affectbench {version}."]
methods.detectors: ["We ran {detectors}.", "Executamos {detectors}."]
methods.scores:
  - "We report macro-F1, with 95% intervals from a Bayesian bootstrap (Rubin, 1981), and compared detectors by paired permutation tests with Holm's (1979) correction. An unreadable answer counted as no emotion."
  - "Relatamos o macro-F1, com intervalos de 95% por bootstrap bayesiano (Rubin, 1981), e comparamos os detectores por testes de permutação pareados com a correção de Holm (1979). Uma resposta ilegível contou como ausência de emoção."
methods.shares:
  - "Shares of emotions were estimated by prediction-powered inference (Angelopoulos et al., 2023), from the scores of {detectors} and the labels of {labelled} texts that were drawn at random with known chances."
  - "As proporções das emoções foram estimadas por inferência assistida por previsões (Angelopoulos et al., 2023), a partir das pontuações de {detectors} e dos rótulos de {labelled} textos sorteados com probabilidades conhecidas."
methods.shares.declared:
  - "Shares of emotions were estimated by prediction-powered inference (Angelopoulos et al., 2023), from the scores of {detectors} and the labels of {labelled} texts, which we take to be a random sample."
  - "As proporções das emoções foram estimadas por inferência assistida por previsões (Angelopoulos et al., 2023), a partir das pontuações de {detectors} e dos rótulos de {labelled} textos, que consideramos uma amostra aleatória."
methods.counted:
  - "Shares of emotions were counted where every text has a label."
  - "As proporções das emoções foram contadas onde todos os textos têm rótulo."
methods.uncorrected:
  - "The labels that {detector} gave were counted, without a correction for its errors."
  - "Os rótulos dados por {detector} foram contados, sem correção dos seus erros."
methods.share_intervals:
  - "Their 95% intervals follow Korn and Graubard (1998)."
  - "Seus intervalos de 95% seguem Korn e Graubard (1998)."
methods.share_omnibus_tests:
  - "Whether any groups differ was tested first, with the correction of Rao and Scott (1984)."
  - "Primeiro testou-se se algum grupo difere, com a correção de Rao e Scott (1984)."
methods.share_differences:
  - "Differences between two groups follow Newcombe (1998); their p-values are corrected for the number of pairs too, and their intervals are not."
  - "As diferenças entre dois grupos seguem Newcombe (1998); seus valores-p são corrigidos também pelo número de pares, e os intervalos não."
methods.share_trends:
  - "A trend is the slope of a weighted straight line, allowing for first-order autoregressive variation between periods."
  - "Uma tendência é a inclinação de uma reta ponderada, admitindo variação autorregressiva de primeira ordem entre períodos."
methods.share_events:
  - "Changes in level and slope at an event were estimated by segmented regression (Wagner et al., 2002), allowing for first-order autoregressive variation, and without any period within which the event fell."
  - "As mudanças de nível e de inclinação em um evento foram estimadas por regressão segmentada (Wagner et al., 2002), admitindo variação autorregressiva de primeira ordem e sem o período dentro do qual o evento ocorreu."
methods.weights:
  - "Where texts are weighted by {weights}, a share's interval takes this corpus's weights as given, while the tests treat them as random."
  - "Quando os textos são ponderados por {weights}, o intervalo de uma proporção toma os pesos deste corpus como dados, e os testes os tratam como aleatórios."
methods.controls:
  - "Where stated, comparisons were adjusted for {controls} by linear regression on bias-corrected pseudo-outcomes (Egami et al., 2023), with cluster-robust variances."
  - "Onde indicado, as comparações foram ajustadas por {controls} com regressão linear sobre pseudodesfechos corrigidos de viés (Egami et al., 2023) e variâncias robustas a agrupamentos."
methods.words:
  - "Distinctive words were ranked by their log odds ratio with an informative prior (Monroe et al., 2008), from the detector's uncorrected labels."
  - "As palavras distintivas foram ordenadas pelo logaritmo da razão de chances com priori informativa (Monroe et al., 2008), a partir dos rótulos sem correção do detector."
methods.looks:
  - "Since the sample was tested again as it was topped up, p-values were also multiplied by the number of those looks, up to {looks}."
  - "Como a amostra foi testada de novo enquanto crescia, os valores-p também foram multiplicados pelo número dessas análises, até {looks}."
methods.holm:
  - "Holm's (1979) correction covered the tests of all emotions and attributes of a run."
  - "A correção de Holm (1979) cobriu os testes de todas as emoções e atributos de uma execução."
methods.hypotheses:
  - "The hypotheses were: {hypotheses}. Holm's (1979) correction covered the hypotheses of one run of the analysis, and separate runs were not corrected for each other. All other tests are exploratory, and were corrected over every test of their run."
  - "As hipóteses foram: {hypotheses}. A correção de Holm (1979) cobriu as hipóteses de uma mesma execução da análise, e execuções separadas não foram corrigidas entre si. Todos os outros testes são exploratórios e foram corrigidos sobre todos os testes de sua execução."
methods.hypothesis: ["{phrase}, in a family of {count:test|tests}", "{phrase}, em uma família de {count:teste|testes}"]
methods.hypothesis.untested: ["{phrase}, which could not be tested", "{phrase}, que não foi possível testar"]
methods.codebook:
  - "Following a codebook (version {versions}), the annotators were asked “{question}” The categories were {categories}."
  - "Seguindo um livro de códigos (versão {versions}), os anotadores responderam à pergunta “{question}” As categorias foram {categories}."
methods.codebook.mixed:
  - "The labels of {emotions} were not all given under the same guidelines."
  - "Os rótulos de {emotions} não foram todos dados sob as mesmas instruções."
methods.annotators:
  - "A text's label was the mean of its votes, or a review's answer. Comparisons were adjusted for annotator effects, estimated from shared texts and groups."
  - "O rótulo de um texto foi a média dos seus votos, ou a resposta de uma revisão. As comparações foram ajustadas pelos efeitos dos anotadores, estimados com textos e grupos em comum."
methods.two_way:
  - "The variances of shares were clustered in two ways, by near-duplicate and by {column} (Cameron et al., 2011)."
  - "As variâncias das proporções foram agrupadas de duas formas, por quase cópias e por {column} (Cameron et al., 2011)."
methods.range: ["{least} to {most}", "{least} a {most}"]
methods.groups:
  - "In intervals and tests, near-duplicates counted as one unit."
  - "Nos intervalos e testes, quase cópias contaram como uma só unidade."
methods.groups.column:
  - "In comparing detectors, texts with the same {column}, together with their near-duplicates, counted as one unit."
  - "Na comparação dos detectores, os textos com o mesmo valor de {column}, junto com suas quase cópias, contaram como uma só unidade."
methods.nrc:
  - "Emotion words were those of the NRC lexicon (Mohammad and Turney, 2013)."
  - "As palavras de emoção foram as do léxico NRC (Mohammad e Turney, 2013)."
methods.emoatlas:
  - "Their z-scores follow EmoAtlas (Semeraro et al., 2025)."
  - "Seus escores z seguem o EmoAtlas (Semeraro et al., 2025)."
methods.provenance: ["Where the figures come from: version {version} of the corpus", "De onde vêm os números: versão {version} do corpus"]
methods.identity:
  - "An identity is a hash of all that decides a detector's answers."
  - "A identidade é um hash de tudo o que determina as respostas de um detector."
methods.runs: [Runs, Execuções]

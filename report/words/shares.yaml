shares.title.whole: [How much of each emotion, Quanto há de cada emoção]
shares.title.by: ["Shares by {attribute}", "Proporções por {attribute}"]
shares.title.by_period: ["Shares by {period} ({attribute})", "Proporções por {period} ({attribute})"]
shares.title.weighted: ["{title}, weighted by {weight}", "{title}, com ponderação por {weight}"]
shares.weighted: ["Weighted by {weight}: {sentence}", "Com ponderação por {weight}: {sentence}"]
shares.weighted.overall:
  - "Weighted by {weight}, a share is the part of the total {weight} that went to texts with the emotion. {sentence}"
  - "Com ponderação por {weight}, uma proporção é a parte do total de {weight} que coube aos textos com a emoção. {sentence}"
shares.weighted.tests:
  - "The intervals of weighted shares are for this corpus's own weights. The tests also allow for which texts happened to get the most, so groups whose intervals lie apart may not differ significantly."
  - "Os intervalos das proporções ponderadas valem para os pesos deste corpus. Os testes admitem também o acaso de quais textos receberam mais, e grupos com intervalos separados podem não diferir de modo significativo."
shares.within: ["Where {attribute} is {value}: {sentence}", "Quando {attribute} é {value}: {sentence}"]
shares.within.more:
  - "Of {count} more outer groups, only the significant results are stated. The tables have all."
  - "De outros {count} grupos externos, só se enunciam os resultados significativos. As tabelas trazem todos."
shares.within.apart:
  - "Each outer group is tested on its own. A result that is significant in one and not in another does not show that the two differ."
  - "Cada grupo externo é testado à parte. Um resultado significativo em um e não em outro não mostra que os dois diferem."
figure.share.weighted: ["share of {weight}", "proporção de {weight}"]
column.within: [within, dentro de]
column.unadjusted: [without the controls, sem os controles]
untested.too few labels: [too few labels, poucos rótulos]
untested.collinear: [collinear with the controls or the groups, colinear com os controles ou os grupos]
shares.about:
  - "The uncorrected count is the share of the texts in which {detector} found the emotion. Detectors err, so it can be far off. The corrected share rests on labels, of a random sample or of all texts, and is the one to report."
  - "A contagem sem correção é a proporção de textos em que {detector} encontrou a emoção. Detectores erram, e ela pode ficar longe da verdade. A proporção corrigida se apoia em rótulos, de uma amostra aleatória ou de todos os textos, e é a que se deve relatar."
shares.one: ["{emotion} {share:.1%} from {labelled:label|labels}", "{emotion} {share:.1%} com {labelled:rótulo|rótulos}"]
shares.one.counted: ["{emotion} {share:.1%}", "{emotion} {share:.1%}"]
shares.by_whom.human: [" by people", " por pessoas"]
shares.by_whom.model: [" by a model", " por um modelo"]
shares.by_whom.unstated: ["", ""]
shares.estimated:
  - "A random sample of the {texts} texts was labelled{by_whom}, and combined with the scores of {detector} by prediction-powered inference (Angelopoulos et al., 2023). The shares, with 95% intervals, are: {shares}."
  - "Uma amostra aleatória dos {texts} textos foi rotulada{by_whom} e combinada com as pontuações de {detector} por inferência assistida por previsões (Angelopoulos et al., 2023). As proporções, com intervalos de 95%, são: {shares}."
shares.counted:
  - "All {texts} texts were labelled{by_whom}. The shares, with 95% intervals, are: {shares}."
  - "Todos os {texts} textos foram rotulados{by_whom}. As proporções, com intervalos de 95%, são: {shares}."
shares.their_view:
  - "A share is the mean of these annotators' votes. Others may find more or less, and its interval does not cover that. Each one's own rate stands beside it."
  - "Uma proporção é a média dos votos destes anotadores. Outros podem achar mais ou menos, e o intervalo não cobre isso. A taxa de cada um aparece ao lado."
shares.rate: ["{name} {share:.1%} (n={labelled})", "{name} {share:.1%} (n={labelled})"]
shares.rates.many: ["{count} annotators, from {low:.1%} to {high:.1%}", "{count} anotadores, de {low:.1%} a {high:.1%}"]
shares.of_the_file: [the file, o arquivo]
shares.annotators: [annotators, anotadores]
shares.adjusted: [", adjusted for {controls}", ", com ajuste por {controls}"]
shares.uncorrected:
  - "No random sample of labels supports a share of the whole corpus. What the detector {detector} counted is uncorrected, may be far off, and is no measurement."
  - "Nenhuma amostra aleatória de rótulos sustenta uma proporção do corpus todo. A contagem do detector {detector} está sem correção, pode estar longe da verdade e não é uma medição."
shares.rose:
  - "The share of {emotion} rose by {value} percentage points a {period}{adjusted} (uncorrected 95% CI {low} to {high}; corrected {p:p})."
  - "A proporção de {emotion} subiu {value} pontos percentuais por {period}{adjusted} (IC de 95% sem correção: {low} a {high}; com correção, {p:p})."
shares.fell:
  - "The share of {emotion} fell by {value} percentage points a {period}{adjusted} (uncorrected 95% CI {low} to {high}; corrected {p:p})."
  - "A proporção de {emotion} caiu {value} pontos percentuais por {period}{adjusted} (IC de 95% sem correção: {low} a {high}; com correção, {p:p})."
shares.event.level.rose:
  - "By {attribute}, on {day}, the level of the share of {emotion} rose by {value} percentage points{adjusted} (uncorrected 95% CI {low} to {high}; corrected {p:p})."
  - "Por {attribute}, em {day}, o nível da proporção de {emotion} subiu {value} pontos percentuais{adjusted} (IC de 95% sem correção: {low} a {high}; com correção, {p:p})."
shares.event.level.fell:
  - "By {attribute}, on {day}, the level of the share of {emotion} fell by {value} percentage points{adjusted} (uncorrected 95% CI {low} to {high}; corrected {p:p})."
  - "Por {attribute}, em {day}, o nível da proporção de {emotion} caiu {value} pontos percentuais{adjusted} (IC de 95% sem correção: {low} a {high}; com correção, {p:p})."
shares.event.slope.rose:
  - "By {attribute}, from {day}, the slope of the share of {emotion} was {value} percentage points a {period} higher than before{adjusted} (uncorrected 95% CI {low} to {high}; corrected {p:p})."
  - "Por {attribute}, a partir de {day}, a inclinação da proporção de {emotion} foi {value} pontos percentuais por {period} maior do que antes{adjusted} (IC de 95% sem correção: {low} a {high}; com correção, {p:p})."
shares.event.slope.fell:
  - "By {attribute}, from {day}, the slope of the share of {emotion} was {value} percentage points a {period} lower than before{adjusted} (uncorrected 95% CI {low} to {high}; corrected {p:p})."
  - "Por {attribute}, a partir de {day}, a inclinação da proporção de {emotion} foi {value} pontos percentuais por {period} menor do que antes{adjusted} (IC de 95% sem correção: {low} a {high}; com correção, {p:p})."
shares.event.level.none:
  - "No significant change in level on {day} was found for {emotions}{adjusted}."
  - "Não se encontrou mudança significativa de nível em {day} para {emotions}{adjusted}."
shares.event.slope.none:
  - "No significant change in slope on {day} was found for {emotions}{adjusted}."
  - "Não se encontrou mudança significativa de inclinação em {day} para {emotions}{adjusted}."
shares.event.too few periods:
  - "The event on {day} is not tested for {emotions}. That needs {least} whole periods with a share on each side, with no other event among them. A shorter period or more labels may give them."
  - "O evento de {day} não é testado para {emotions}. Isso exige {least} períodos inteiros com proporção de cada lado, sem outro evento entre eles. Um período mais curto ou mais rótulos podem resolver."
shares.event.unlinked annotators:
  - "The event on {day} is not tested for {emotions}. Different annotators labelled the periods around it, and share no text and no period, so a change may be the annotators' own."
  - "O evento de {day} não é testado para {emotions}. Os períodos ao redor foram rotulados por anotadores diferentes, sem texto nem período em comum, e uma mudança pode ser só dos anotadores."
hypothesis.omnibus: ["a difference in {emotion} by {attribute}", "uma diferença de {emotion} por {attribute}"]
hypothesis.trend: ["a trend in {emotion} by {attribute}", "uma tendência de {emotion} por {attribute}"]
hypothesis.level: ["a change in the level of {emotion} on {day} by {attribute}", "uma mudança no nível de {emotion} em {day} por {attribute}"]
hypothesis.slope: ["a change in the slope of {emotion} on {day} by {attribute}", "uma mudança na inclinação de {emotion} em {day} por {attribute}"]
hypothesis.untested:
  - "The hypothesis of {phrase} could not be tested: {reason}."
  - "A hipótese de {phrase} não pôde ser testada: {reason}."
hypothesis.not_significant:
  - "The test of the hypothesis of {phrase} is not significant{adjusted} ({effect}corrected {p:p})."
  - "O teste da hipótese de {phrase} não é significativo{adjusted} ({effect}com correção, {p:p})."
hypothesis.effect:
  - "{value:.1f} percentage points, uncorrected 95% CI {low:.1f} to {high:.1f}; "
  - "{value:.1f} pontos percentuais, IC de 95% sem correção: {low:.1f} a {high:.1f}; "
hypothesis.effect.slope:
  - "{value:.3f} percentage points a {period}, uncorrected 95% CI {low:.3f} to {high:.3f}; "
  - "{value:.3f} pontos percentuais por {period}, IC de 95% sem correção: {low:.3f} a {high:.3f}; "
hypothesis.effect.pair:
  - "{a} minus {b} is {value:.1f} percentage points, uncorrected 95% CI {low:.1f} to {high:.1f}; "
  - "{a} menos {b} dá {value:.1f} pontos percentuais, IC de 95% sem correção: {low:.1f} a {high:.1f}; "
shares.exploratory: ["Exploratory: {sentence}", "Exploratório: {sentence}"]
shares.differs:
  - "By {attribute}, the share of {emotion} is {value} percentage points higher in {higher} than in {lower}{adjusted} (uncorrected 95% CI {low} to {high}; corrected {p:p})."
  - "Por {attribute}, a proporção de {emotion} é {value} pontos percentuais maior em {higher} do que em {lower}{adjusted} (IC de 95% sem correção: {low} a {high}; com correção, {p:p})."
shares.varies:
  - "The share of {emotion} is not the same in all {count} groups of {attribute}{adjusted} (corrected {p:p})."
  - "A proporção de {emotion} não é a mesma nos {count} grupos de {attribute}{adjusted} (com correção, {p:p})."
shares.varies.periods:
  - "The share of {emotion} is not the same in all {count} periods, by {attribute}{adjusted} (corrected {p:p})."
  - "A proporção de {emotion} não é a mesma nos {count} períodos, por {attribute}{adjusted} (com correção, {p:p})."
shares.by_period: ["{period} ({attribute})", "{period} ({attribute})"]
shares.no_trend:
  - "No significant straight-line trend by {attribute} was found for {emotions}{adjusted}."
  - "Não se encontrou tendência linear significativa por {attribute} para {emotions}{adjusted}."
shares.no_difference:
  - "No significant difference by {attribute} was found for {emotions}{adjusted}."
  - "Não se encontrou diferença significativa por {attribute} para {emotions}{adjusted}."
shares.no_difference.linked:
  - "Only groups that their annotators link could be compared by {attribute}. Among those, no significant difference was found for {emotions}{adjusted}."
  - "Só os grupos ligados por seus anotadores puderam ser comparados por {attribute}. Entre eles, não se encontrou diferença significativa para {emotions}{adjusted}."
shares.pairs: ["Significant pairs: {count} of {tested} tested.", "Pares significativos: {count} de {tested} testados."]
shares.pairs.neighbours:
  - "Of so many periods, each is paired only with the next, so a gradual change may show in no pair."
  - "Com tantos períodos, cada um só é comparado com o seguinte, e uma mudança gradual pode não aparecer em nenhum par."
shares.pairs.largest: ["Of so many groups, each is paired only with the largest.", "Com tantos grupos, cada um só é comparado com o maior."]
shares.too_few_periods:
  - "No trend is tested, as that needs {least} periods."
  - "Nenhuma tendência é testada, pois isso exige {least} períodos."
shares.went:
  - "The estimate for {emotion} went from {first:.1%} in {start} to {last:.1%} in {end}."
  - "A estimativa de {emotion} foi de {first:.1%} em {start} a {last:.1%} em {end}."
shares.went.plain: ["Those estimates are not adjusted for {controls}.", "Essas estimativas não têm ajuste por {controls}."]
shares.unlinked:
  - "No test is given for {count:pair|pairs} of groups. Different annotators labelled them, and share no text and no group, so a difference may be the annotators' own."
  - "Não há teste para {count:par|pares} de grupos. Foram rotulados por anotadores diferentes, sem texto nem grupo em comum, e uma diferença pode ser só dos anotadores."
shares.unlinked.trend:
  - "No test is given for the trend, nor for {count:pair|pairs} of periods. Different annotators labelled them, and share no text and no period, so a change may be the annotators' own."
  - "Não há teste para a tendência nem para {count:par|pares} de períodos. Foram rotulados por anotadores diferentes, sem texto nem período em comum, e uma mudança pode ser só dos anotadores."
shares.outdated:
  - "An earlier release made tests that are now withdrawn. Measure again to replace them."
  - "Uma versão anterior fez testes que foram retirados. Meça de novo para substituí-los."
shares.correction:
  - "The p-values have Holm's correction for all of this run's {count:test|tests} of any difference, a trend or a change at an event, over every emotion and attribute. Pairs are corrected further, and count only where that test is significant."
  - "Os valores-p têm a correção de Holm para {count:teste|testes} de alguma diferença, tendência ou mudança em um evento, o total desta execução em todas as emoções e atributos. Os pares têm correção adicional e só contam quando esse teste é significativo."
shares.correction.hypotheses:
  - "The p-values of the hypotheses have Holm's correction for {hypotheses:test|tests}. The exploratory ones have it for all of this run's {count:test|tests}. Pairs are corrected further, and count only where the test of any difference is significant."
  - "Os valores-p das hipóteses têm a correção de Holm para {hypotheses:teste|testes}. Os exploratórios a têm para {count:teste|testes}, o total desta execução. Os pares têm correção adicional e só contam quando o teste de alguma diferença é significativo."
shares.correction.pairs:
  - "The p-values have Holm's correction over this attribute's pairs and emotions."
  - "Os valores-p têm a correção de Holm sobre os pares e as emoções deste atributo."
shares.correction.looks:
  - "They are also multiplied by {looks}, as the sample was tested that often while it was topped up."
  - "Também são multiplicados por {looks}, pois a amostra foi testada esse número de vezes enquanto crescia."
shares.correction.intervals: ["The intervals are not corrected.", "Os intervalos não são corrigidos."]
shares.omnibus: ["{title}: any difference", "{title}: alguma diferença"]
shares.trends: ["{title}: trends", "{title}: tendências"]
shares.events: ["{title}: changes at events", "{title}: mudanças nos eventos"]
shares.differences: ["{title}: differences", "{title}: diferenças"]
untested.unlinked annotators: [nothing links the annotators, nada liga os anotadores]
untested.too few periods: [too few periods, poucos períodos]
untested.outdated: [measure again, meça de novo]
change.level: [level, nível]
change.slope: ["slope, per period", "inclinação, por período"]
column.event: [event, evento]
column.change: [change in, mudança de]
column.effect: [percentage points, pontos percentuais]
column.exploratory: [exploratory, exploratório]
figure.events: ["event: {days}", "evento: {days}"]
column.rates: [each annotator, cada anotador]
column.controls: [adjusted for, com ajuste por]
column.untested: [why there is no test, por que não há teste]
collapsed.pairs: [All pairs in a table, Todos os pares em uma tabela]
figure.share: [share of texts, proporção dos textos]
figure.periods: ["{attribute}, by {period}", "{attribute}, por {period}"]
shares.lacking:
  - "No random sample supports a share of {emotions}, so there is only the uncorrected count. To mend that, draw texts to label with affectbench sample."
  - "Nenhuma amostra aleatória sustenta uma proporção de {emotions}; só há a contagem sem correção. Para resolver, sorteie textos para rotular com affectbench sample."
shares.lacking.all:
  - "No random sample supports any of these groups. They are uncorrected counts, and their differences may be the detector's alone."
  - "Nenhuma amostra aleatória sustenta estes grupos. São contagens sem correção, e as diferenças podem ser só do detector."
shares.lacking.groups:
  - "For some or all emotions, there is only the uncorrected count in: {groups}."
  - "Para algumas ou todas as emoções, só há a contagem sem correção em: {groups}."
shares.unreached:
  - "Up to {share:.1%} of the texts behind a share lie outside every labelled sample. Its interval allows for any labels that they may have."
  - "Até {share:.1%} dos textos de uma proporção estão fora de toda amostra rotulada. O intervalo admite quaisquer rótulos que eles possam ter."
shares.unreached.weighted:
  - "Up to {share:.1%} of the {weight} behind a share went to texts outside every labelled sample. Its interval allows for any labels that they may have."
  - "Até {share:.1%} do total de {weight} de uma proporção coube a textos fora de toda amostra rotulada. O intervalo admite quaisquer rótulos que eles possam ter."
shares.outgrown.weighted:
  - "The reason: texts without a label have too much of the {weight}. Draw texts for that weight."
  - "O motivo: textos sem rótulo têm uma parte grande demais de {weight}. Sorteie textos para esse peso."
shares.declared:
  - "Whoever measured this declared that the labels which came with the corpus are a random sample."
  - "Quem fez a medição declarou que os rótulos que vieram com o corpus são uma amostra aleatória."
shares.others:
  - "These are the latest figures, with {detector}. The view emotion_shares also has those with {others}."
  - "Estes são os números mais recentes, com {detector}. A view emotion_shares também traz os de {others}."
shares.detector: ["That was measured with {detector}.", "Essa medição foi feita com {detector}."]
shares.not_drawn: ["In the table, but not in the figures: {groups}.", "Na tabela, mas não nas figuras: {groups}."]
shares.outgrown:
  - "The reason: {share:.1%} of the texts are outside every labelled sample, as texts that came later are."
  - "O motivo: {share:.1%} dos textos estão fora de toda amostra rotulada, como ocorre com os que chegaram depois."
shares.hidden:
  - "Left out, as they could tell of single texts: {count:group|groups}: the smallest, and any that would give those away. The totals, the trends and the numbers of tests still include them."
  - "Ficam de fora, pois poderiam revelar textos isolados, {count:grupo|grupos}: os menores, e os que permitiriam deduzi-los. Os totais, as tendências e o número de testes ainda os incluem."
shares.no_value: [(none), (sem valor)]
figure.corrected: ["corrected, with its 95% interval", "corrigida, com intervalo de 95%"]
figure.uncorrected: [uncorrected count, contagem sem correção]

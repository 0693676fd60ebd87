shares.title.whole: [How much of each emotion, Quanto há de cada emoção]
shares.title.by: ["Shares by {attribute}", "Proporções por {attribute}"]
shares.title.by_period: ["Shares by {period} ({attribute})", "Proporções por {period} ({attribute})"]
shares.about:
  - "The uncorrected count is the share of the texts in which {detector} found the emotion. Detectors err, so it can be far off. The corrected share rests on labels, of a random sample or of all texts, and is the one to report."
  - "A contagem sem correção é a proporção de textos em que {detector} encontrou a emoção. Detectores erram, e ela pode ficar longe da verdade. A proporção corrigida se apoia em rótulos, de uma amostra aleatória ou de todos os textos, e é a que se deve relatar."
shares.one: ["{emotion} {share:.1%}", "{emotion} {share:.1%}"]
shares.estimated:
  - "From a random sample of {labelled:label|labels} and the detector {detector}, the share of the texts with each emotion is: {shares}."
  - "Com uma amostra aleatória de {labelled:rótulo|rótulos} e o detector {detector}, a proporção de textos com cada emoção é: {shares}."
shares.counted:
  - "Counted in the labels of all {labelled} texts, the share with each emotion is: {shares}."
  - "Contada nos rótulos de todos os {labelled} textos, a proporção com cada emoção é: {shares}."
shares.uncorrected:
  - "No random sample of labels supports a share of the whole corpus. What the detector {detector} counted is uncorrected, may be far off, and is no measurement."
  - "Nenhuma amostra aleatória de rótulos sustenta uma proporção do corpus todo. A contagem do detector {detector} está sem correção, pode estar longe da verdade e não é uma medição."
shares.rose:
  - "The share of {emotion} rose by {size} percentage points a {period}, {p:p}."
  - "A proporção de {emotion} subiu {size} pontos percentuais por {period}, {p:p}."
shares.fell:
  - "The share of {emotion} fell by {size} percentage points a {period}, {p:p}."
  - "A proporção de {emotion} caiu {size} pontos percentuais por {period}, {p:p}."
shares.differs:
  - "By {attribute}, the share of {emotion} is {size} percentage points higher in {higher} than in {lower}, {p:p}."
  - "Por {attribute}, a proporção de {emotion} é {size} pontos percentuais maior em {higher} do que em {lower}, {p:p}."
shares.trends: ["{title}: trends", "{title}: tendências"]
shares.trends.none: ["No emotion has a significant trend.", "Nenhuma emoção tem tendência significativa."]
shares.trends.some: ["Significant trends: {count} of {tested} tested.", "Tendências significativas: {count} de {tested} testadas."]
shares.trends.more:
  - "Significant trends: {count} of {tested} tested. The table below has the rest."
  - "Tendências significativas: {count} de {tested} testadas. A tabela abaixo traz as demais."
shares.differences: ["{title}: differences", "{title}: diferenças"]
shares.differences.none:
  - "No two groups or periods differ significantly, of {tested} comparisons."
  - "Não há diferença significativa entre grupos ou períodos, em {tested} comparações."
shares.differences.some: ["Significant differences: {count} of {tested} tested.", "Diferenças significativas: {count} de {tested} testadas."]
shares.differences.more:
  - "Significant differences: {count} of {tested} tested. The table below has the rest."
  - "Diferenças significativas: {count} de {tested} testadas. A tabela abaixo traz as demais."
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
  - "Left out, as they could tell of single texts: the {count} smallest groups. The totals, the trends and the numbers of tests still include them."
  - "Ficam de fora, pois poderiam revelar textos isolados, os {count} menores grupos. Os totais, as tendências e o número de testes ainda os incluem."
shares.no_value: [(none), (sem valor)]
figure.corrected: ["corrected, with its 95% interval", "corrigida, com intervalo de 95%"]
figure.uncorrected: [uncorrected count, contagem sem correção]

controls.reversed.annotators: [Both figures are adjusted for annotators., Os dois números têm ajuste por anotador.]
controls.reversed.not_significant:
  - "Adjusting for {controls} reverses the sign of {subject}: it is {unadjusted} without the adjustment, and {adjusted} with it, which is not significant (corrected {p:p})."
  - "O ajuste por {controls} inverte o sinal {subject}: é {unadjusted} sem o ajuste, e {adjusted} com ele, o que não é significativo (com correção, {p:p})."
controls.reversed.significant:
  - "Adjusting for {controls} reverses the sign of {subject}: it is {unadjusted} without the adjustment, and {adjusted} with it (corrected {p:p})."
  - "O ajuste por {controls} inverte o sinal {subject}: é {unadjusted} sem o ajuste, e {adjusted} com ele (com correção, {p:p})."
controls.reversed.untested:
  - "Adjusting for {controls} reverses the sign of {subject}: it is {unadjusted} without the adjustment, and {adjusted} with it, which could not be tested."
  - "O ajuste por {controls} inverte o sinal {subject}: é {unadjusted} sem o ajuste, e {adjusted} com ele, o que não pôde ser testado."
controls.subject.trend:
  - "the trend in {emotion} by {attribute}, in percentage points a {period}"
  - "da tendência de {emotion} por {attribute}, em pontos percentuais por {period}"
controls.subject.level:
  - "the change in the level of {emotion} on {day} by {attribute}, in percentage points"
  - "da mudança no nível de {emotion} em {day} por {attribute}, em pontos percentuais"
controls.subject.slope:
  - "the change in the slope of {emotion} on {day} by {attribute}, in percentage points a {period}"
  - "da mudança na inclinação de {emotion} em {day} por {attribute}, em pontos percentuais por {period}"
controls.subject.pair:
  - "{emotion} in {a} minus {b}, by {attribute} and in percentage points"
  - "de {emotion} em {a} menos {b}, por {attribute} e em pontos percentuais"
controls.only_tests:
  - "Only the comparisons are adjusted for the controls. The shares themselves are not."
  - "Só as comparações têm ajuste pelos controles. As proporções em si não têm."
controls.small_groups: [some small groups, alguns grupos pequenos]
controls.too few labels:
  - "No adjusted difference in {emotions} is given for {groups}. That needs 10 effective labels in each of the two groups."
  - "Não há diferença ajustada de {emotions} para {groups}. Isso exige 10 rótulos efetivos em cada um dos dois grupos."
controls.few_hold_the_weight:
  - "A group in which a few texts have most of the weight has only that many effective labels, however many are labelled."
  - "Um grupo em que poucos textos têm quase todo o peso só tem esse número de rótulos efetivos, por mais textos que sejam rotulados."
controls.collinear:
  - "No adjusted difference in {emotions} is given for {groups}. The controls determine the group there, so their effects cannot be told apart."
  - "Não há diferença ajustada de {emotions} para {groups}. Ali os controles determinam o grupo, e seus efeitos não podem ser separados."
controls.no_trend: ["No adjusted trend is given for {emotions}: {reason}.", "Não há tendência ajustada para {emotions}: {reason}."]
controls.table: ["{title}: regression coefficients, in percentage points", "{title}: coeficientes da regressão, em pontos percentuais"]
controls.table.about:
  - "Each coefficient is a difference in the share with the other terms held equal. Its 95% interval is not corrected for multiple tests."
  - "Cada coeficiente é uma diferença na proporção, mantidos iguais os outros termos. Seu intervalo de 95% não tem correção para testes múltiplos."
controls.term.category: ["{term}: {category} vs. {reference}", "{term}: {category} vs. {reference}"]
controls.term.number: ["{term}, per unit", "{term}, por unidade"]
controls.term.logarithm: ["{term}, per doubling", "{term}, a cada duplicação"]
controls.term.missing: ["{term}: missing vs. the mean", "{term}: ausente vs. a média"]
controls.term.some: ["some categories of {term}", "algumas categorias de {term}"]
controls.untested_terms:
  - "No coefficient is given, for some or all emotions, for {terms}: {reason}. Such terms still stay in the model."
  - "Para algumas ou todas as emoções, não há coeficiente para {terms}: {reason}. Esses termos continuam no modelo."
controls.try_logarithm:
  - "The slope of a number such as likes hangs on its few largest values. Its logarithm, as in likes:log, needs fewer labels."
  - "A inclinação de um número como o de curtidas depende dos seus poucos valores maiores. O logaritmo, como em likes:log, exige menos rótulos."
column.emotion_in_points: ["{emotion}, in points", "{emotion}, em pontos"]
column.term: [term, termo]

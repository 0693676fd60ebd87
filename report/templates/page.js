for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector("a").href = figure.querySelector("img").src;
}

for (const errors of document.querySelectorAll(".errors")) {
  const [detector, emotion] = errors.querySelectorAll("select");
  const items = [...errors.querySelectorAll("li")];
  const output = errors.querySelector("output");
  const fits = (d, e) => [d, ""].includes(detector.value) && [e, ""].includes(emotion.value);
  const filter = () => {
    for (const item of items) item.hidden = !fits(item.dataset.detector, item.dataset.emotion);
    const counts = [
      items.filter((item) => !item.hidden).length,
      JSON.parse(errors.dataset.totals).reduce((sum, [d, e, count]) => sum + fits(d, e) * count, 0),
    ];
    output.textContent = output.dataset.words.replace(/#/g, () => counts.shift().toLocaleString(document.documentElement.lang));
  };
  errors.addEventListener("change", filter);
  addEventListener("pageshow", filter); // After Back, a browser may have restored the menus.
  filter();
}

const folds = [];
addEventListener("beforeprint", () => {
  folds.push(...document.querySelectorAll("details:not([open])"));
  for (const fold of folds) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of folds.splice(0)) fold.open = false;
});

for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector("a").href = figure.querySelector("img").src;
}

for (const errors of document.querySelectorAll(".errors")) {
  const menus = [...errors.querySelectorAll("select")];
  const items = [...errors.querySelectorAll("li")];
  const filter = () => {
    for (const item of items) {
      item.hidden = menus.some((menu) => menu.value && item.dataset[menu.name] !== menu.value);
    }
    errors.querySelector("output").textContent = `${items.filter((item) => !item.hidden).length} shown`;
  };
  errors.addEventListener("change", filter);
  filter();
}

addEventListener("beforeprint", () => {
  for (const table of document.querySelectorAll("details")) table.open = true;
});

const choice = document.getElementById("class");
const slider = document.getElementById("threshold");
const thresholds = JSON.parse(slider.dataset.thresholds);

function percent(part, whole) {
  return whole ? `${(100 * part / whole).toFixed(1)}%` : "-";
}

function show() {
  // At the first threshold, 0, every row is flagged.
  const { dataset } = choice.selectedOptions[0];
  const flagged = JSON.parse(dataset.flagged), found = JSON.parse(dataset.found);
  const step = slider.valueAsNumber;
  const digits = flagged[step] < 10 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  const figures = {
    least: `${+(100 * thresholds[step]).toFixed(1)}%`,
    flagged: flagged[step].toLocaleString("en", digits),
    share: percent(flagged[step], flagged[0]),
    precision: percent(found[step], flagged[step]),
    recall: percent(found[step], found[0]),
  };
  for (const id in figures) document.getElementById(id).textContent = figures[id];
  slider.setAttribute("aria-valuetext", figures.least);
  document.querySelectorAll(".gains").forEach((gains, at) => {
    gains.hidden = at !== choice.selectedIndex;
  });
}

slider.max = thresholds.length - 1;
slider.value = thresholds.indexOf(0.5);
slider.oninput = choice.onchange = show;
show();

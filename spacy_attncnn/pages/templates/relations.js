const [label, score, shown] = ["label", "score", "status"].map((id) => document.getElementById(id));
const relations = [...document.querySelectorAll("section")].flatMap((section) => {
  const arrows = section.querySelectorAll(".arrow");
  return [...section.querySelectorAll("details")].map((details, i) => [details, arrows[i]]);
});

for (const [details, arrow] of relations) {
  arrow.firstChild.onclick = () => (details.open = !details.open);
  details.ontoggle = () => arrow.classList.toggle("chosen", details.open);
}

function filter() {
  let count = 0;
  for (const [details, arrow] of relations) {
    const fits = !label.value || label.value === details.dataset.label;
    details.hidden = !fits || Number(details.dataset.score) < score.valueAsNumber;
    arrow.classList.toggle("filtered", details.hidden);
    count += !details.hidden;
  }
  shown.value = `${score.valueAsNumber.toFixed(2)} · ${count} of ${relations.length} relations`;
}
label.oninput = score.oninput = filter;
filter();

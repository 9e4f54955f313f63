// The controls, and all that follows them.

const FIELDS = ["threshold-field", "review-field"];
const SLIDERS = ["threshold", "review"];
let scenario, rule, addressTimer;

const byId = (id) => document.getElementById(id);
const startingPercent = (model) => tidy(100 * model.prevalence, 4);
// A slider runs from low thresholds to high ones. The same function leads there and back.
const sliderPlace = (stop) => (scenario.model.descending ? scenario.last + scenario.model.first - stop : stop);
const metricText = (value, name) => (scenario.model.metrics[name].share ? percent : figure)(value);

function say(id, text) {
  const element = byId(id);
  // A screen reader repeats whatever is written again.
  if (element && element.textContent !== text) element.textContent = text;
}

// Each element also carries its number in full.
function fill(attribute, valueOf, format) {
  for (const element of byId("bench").querySelectorAll(`[data-${attribute}]`)) {
    const [key, value] = [element.dataset[attribute], valueOf(element.dataset[attribute])];
    element.dataset.value = value;
    element.textContent = format(value, key);
  }
}

function thresholdText(stop) {
  const { thresholds, typed, sums } = scenario.model;
  return !Number.isFinite(thresholds[stop]) && sums.cases[stop][0] + sums.cases[stop][1] === 0 ? "flag nothing" : typed[stop];
}

const ruleText = ([upper, lower]) => thresholdText(upper) + (scenario.model.reviews ? `, review from ${scenario.model.typed[lower]}` : "");

// The cells of the matrix and, in a band, each class's reviewed cases.
function zone(cell, upper, lower) {
  const place = CELLS.indexOf(cell);
  if (place >= 0) return (place < 2 ? upper : lower)[place];
  return cell === "rp" ? lower[0] - upper[0] : lower[1] - upper[1];
}

function drawFigures(marked, cheapest) {
  const { model, stops, last } = scenario;
  const ends = (row) => (row ? [...new Set(row.rule)].map((stop) => stops[stop]) : []);
  const least = 10 ** Math.floor(Math.log10(Math.min(0.001, model.prevalence, marked.prevalence)));
  const shares = Array.from({ length: byId("prevalence") ? 120 : 0 }, (_, step) => least ** ((1 - step / 120) ** 1.5));
  Object.assign(liveTables, {
    stops,
    marked: ends(marked),
    cheapest: ends(cheapest),
    stated: [marked],
    everything: [stops[last]],
    trivial: [scenario.rival([])],
    prevalences: shares.map((share) => scenario.at(share).row(...rule)),
  });
  drawCharts(byId("bench"));
}

function showRule(cheapest) {
  const { model, last } = scenario;
  rule.forEach((stop, end) => {
    const [slider, field] = [byId(SLIDERS[end]), byId(FIELDS[end])];
    if (!slider) return;
    Object.assign(slider, { min: model.first, max: last, value: sliderPlace(stop) });
    slider.setAttribute("aria-valuetext", thresholdText(stop));
    if (field !== document.activeElement) field.value = model.typed[stop];
    const tick = slider.previousElementSibling;
    tick.hidden = !cheapest;
    tick.style.setProperty("--at", (sliderPlace(cheapest?.rule[end]) - model.first) / Math.max(last - model.first, 1));
  });
  say("cheapest", cheapest ? ruleText(cheapest.rule) : "none");
  byId("to-cheapest").disabled = !cheapest;
}

// The library's statuses are for the rule that it chose. No other is ever called proven.
function showConditions(marked) {
  const given = untouched(scenario, rule);
  const conditionAt = (place) => scenario.model.conditions[place];
  const bounds = scenario.model.conditions.map((own) => (given ? own.bound : scenario.bound(marked, own)));
  // With enough digits to show on which side of the target it lies.
  const text = (value, place) => {
    const { metric, target } = conditionAt(place);
    if (value === target || metricText(value, metric) !== metricText(target, metric)) return metricText(value, metric);
    return scenario.model.metrics[metric].share ? `${tidy(100 * value, 5)}%` : `${tidy(value, 6)}`;
  };
  fill("reached", (place) => marked[conditionAt(place).metric], text);
  fill("bound", (place) => bounds[place], text);
  const standing = (place) => {
    const condition = conditionAt(place);
    if (given && (scenario.model.guarantee || condition.status !== "met")) return condition.status;
    if (!holds(condition, marked[condition.metric])) return "broken";
    return holds(condition, bounds[place]) ? "holds, not proven" : "too close to tell";
  };
  fill("standing", standing, String);
}

function* cautions(marked) {
  const { model } = scenario;
  const broken = model.conditions.some((condition) => !holds(condition, marked[condition.metric]));
  if (broken) yield "A condition of the goal is broken here.";
  if (ruleMoved(scenario, rule)) yield "This was picked by hand, so nothing is proven for it. Whatever looks best on these rows does a little worse on new ones.";
  else if (model.policy && !untouched(scenario, rule)) yield "The rule was chosen for other costs or another prevalence, so the verdict above is not for this scenario.";
  if (Object.keys(model.anchors[0].effects).length && !untouched(scenario, rule)) {
    const design = model.partlyLabelled ? "only some rows labelled" : "clusters or strata";
    yield `With ${design}, these intervals are approximate. Run the scenario at the foot for the exact ones.`;
  }
  if (!byId("prevalence")) return;
  const [miss, alarm] = scenario.errorCosts;
  if (miss <= 0 || alarm <= 0) {
    const always = miss > 0 || (miss === 0 && alarm < 0) ? "flagging everything" : "flagging nothing";
    yield `Under these costs ${miss * alarm <= 0 ? `${always} is never dearer, whatever the truth` : "every wrong decision pays"}: check their signs.`;
  }
  const [rival, cost] = [scenario.rival(model.conditions), marked.expected_cost];
  const doubted = model.startsUnprofitable && untouched(scenario, rule);
  if (rival && (doubted || !(scenario.interval(marked, "expected_cost")[1] < rival.expected_cost))) {
    const against = `flagging ${rival.rule[0] ? "everything" : "nothing"} (${figure(rival.expected_cost)})`;
    yield `A cost of ${figure(cost)} a case ${cost < rival.expected_cost ? "is not shown to beat" : "does not beat"} ${against}.`;
  }
}

function inUse(marked) {
  const parts = [
    scenario.model.name && `model '${scenario.model.name}'`,
    scenario.model.scored && `threshold ${ruleText(rule)}`,
    byId("prevalence") && `prevalence ${tidy(100 * marked.prevalence, scenario.samePopulation ? 4 : 12)}%`,
    `costs ${costEntries(scenario).map((entry) => entry.join("=")).join(", ")}`,
  ];
  return `In use: ${parts.filter(Boolean).join("; ")}.`;
}

const elementsOf = (tag, texts) => texts.map((textContent) => Object.assign(document.createElement(tag), { textContent }));

function show() {
  const { model, stops, last, cheapest } = scenario;
  const marked = scenario.row(...rule);
  const costs = { marked, cheapest, nothing: stops[0], everything: stops[last] };
  const counts = rule.map((stop) => (model.sums.weight ?? model.sums.cases)[stop]);
  drawFigures(marked, cheapest);
  fill("count", (cell) => zone(cell, ...counts), count);
  fill("thousand", (cell) => zone(cell, marked.upper, marked.lower), perThousand);
  fill("metric", (name) => marked[name], metricText);
  fill("interval", (name) => scenario.interval(marked, name), (ends, name) => (Number.isNaN(ends[0]) ? "" : ends.map((end) => metricText(end, name)).join(" to ")));
  fill("cost", (name) => costs[name]?.expected_cost ?? NaN, figure);
  showConditions(marked);
  if (model.scored) showRule(cheapest);
  const said = [...cautions(marked)];
  if (byId("cautions").textContent !== said.join("")) byId("cautions").replaceChildren(...elementsOf("p", said));
  say("in-use", inUse(marked));
  say("complaint", [...byId("bench").querySelectorAll("[aria-invalid=true]")].map((field) => `${field.validationMessage} ${inUse(marked)}`)[0] ?? "");
  byId("elsewhere").hidden = !addressOf(scenario, rule);
  const words = page.command.length ? commandOf(scenario, rule) : [argumentsOf(scenario, rule)];
  byId("command").replaceChildren(...elementsOf("span", words).flatMap((word) => [word, " "]));
  say("command-note", [...notesOn(words, scenario, rule)].join(" "));
}

function writeAddress() {
  const address = addressOf(scenario, rule);
  history.replaceState(null, "", address ? `#${address}` : location.href.split("#")[0]);
}

// NaN unless it can be read in only one way, which 1,000 cannot.
function typedNumber(text) {
  const plain = text.trim().replace("−", "-").replace(/^([+-]?0|[+-]?\d+(?!,\d{3}\b)),(?=\d)/, "$1.");
  const [, digits, perCent] = plain.match(/^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(%?)$/i) ?? [];
  return perCent ? tidy(digits / 100, 15) : Number(digits);
}

// An entry that cannot be used is marked, and changes nothing.
function accept(field, usable, complaint = "") {
  field.setAttribute("aria-invalid", !usable);
  field.setCustomValidity(usable ? "" : complaint);
  return usable;
}

// One end of a band pushes the other along.
function moveEnd(end, stop) {
  const other = scenario.model.reviews ? [Math.max, Math.min][end](rule[1 - end], stop) : stop;
  rule = end ? [other, stop] : [stop, other];
  FIELDS.map(byId).forEach((field) => field && accept(field, true));
}

function typeThreshold(end, text) {
  const { thresholds, typed, first } = scenario.model;
  const [field, value] = [byId(FIELDS[end]), typedNumber(text)];
  const exact = typed.indexOf(text.trim(), first);
  if (!accept(field, exact >= 0 || Number.isFinite(value), "A threshold must be a number, such as 0.5.")) return;
  const distances = thresholds.map((threshold, stop) => (stop < first ? Infinity : Math.abs(threshold - value)));
  const stop = exact >= 0 ? exact : distances.indexOf(Math.min(...distances), first);
  moveEnd(end, stop);
  accept(field, exact >= 0 || !distances[stop], `The page has no counts at ${text.trim()}, so it took the nearest stop.`);
}

function typePrevalence(text) {
  const [{ model }, perCent] = [scenario, typedNumber(text.replace(/%\s*$/, ""))];
  const starting = perCent === startingPercent(model);
  if (!accept(byId("prevalence"), starting || (perCent >= 1e-12 && perCent < 100), "The share must be a number above 0 and below 100.")) return;
  byId("prevalence-slider").value = Math.log(perCent / (100 - perCent));
  byId("prevalence-slider").setAttribute("aria-valuetext", `${perCent}%`);
  scenario = scenario.at(starting ? model.statedPrevalence : tidy(perCent / 100, 15));
}

function typePrice(outcome, text) {
  const price = typedNumber(text);
  if (!accept(byId(`cost-${outcome}`), Math.abs(price) <= 1e100, "A cost must be a plain number, such as 0.5 or 5000.")) return;
  scenario = new Scenario(scenario.model, scenario.prevalence, { ...scenario.prices, [outcome]: price });
}

// The address is typed into fresh controls, so it is checked as any entry is.
function openAddress(address) {
  const given = new URLSearchParams(address);
  const place = Math.max(page.models.findIndex((model) => model.name === given.get("model")), 0);
  const model = page.models[place];
  byId("bench").replaceChildren(byId(`bench-${place}`).content.cloneNode(true));
  if (byId("model")) byId("model").value = place;
  [scenario, rule] = [new Scenario(model, model.statedPrevalence, model.prices), model.start];
  const enter = (id, text, type) => byId(id) && type((byId(id).value = `${text}`));
  const share = given.get("prevalence");
  enter("prevalence", share === null ? startingPercent(model) : tidy(100 * typedNumber(share), 15), typePrevalence);
  for (const [outcome, price] of Object.entries(model.prices)) {
    enter(`cost-${outcome}`, given.get(outcome) ?? price, (text) => typePrice(outcome, text));
  }
  RULE_NAMES.forEach((name, end) => given.has(name) && enter(FIELDS[end], given.get(name), (text) => typeThreshold(end, text)));
  show();
}

function savePolicy() {
  const href = URL.createObjectURL(new Blob([policyOf(scenario, rule)], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: policyName(scenario, rule) }).click();
}

const ACTIONS = {
  input: {
    ...Object.fromEntries(SLIDERS.map((id, end) => [id, (slider) => moveEnd(end, sliderPlace(slider.valueAsNumber))])),
    ...Object.fromEntries(FIELDS.map((id, end) => [id, (field) => typeThreshold(end, field.value)])),
    ...Object.fromEntries([...CELLS, "review"].map((outcome) => [`cost-${outcome}`, (field) => typePrice(outcome, field.value)])),
    prevalence: (field) => typePrevalence(field.value),
    "prevalence-slider": (slider) => {
      const perCent = 100 / (1 + Math.exp(-slider.valueAsNumber));
      typePrevalence((byId("prevalence").value = `${tidy(perCent, perCent > 80 ? 4 : perCent > 8 ? 3 : 2)}`));
    },
    // Another model starts at its own threshold, in the same scenario.
    model: (menu) => {
      const address = new URLSearchParams(addressOf(scenario, scenario.model.start));
      address.set("model", page.models[menu.value].name);
      openAddress(address);
    },
  },
  click: {
    "to-cheapest": () => scenario.cheapest.rule.forEach((stop, end) => moveEnd(end, stop)),
    save: savePolicy,
    reset: () => {
      openAddress({ model: scenario.model.name });
      byId("reset").focus();
    },
  },
};

for (const [event, actions] of Object.entries(ACTIONS)) {
  byId("explorer").addEventListener(event, ({ target }) => {
    if (!Object.hasOwn(actions, target.id)) return;
    actions[target.id](target);
    show();
    // Browsers ration changes of the address, which a slider would use up.
    clearTimeout(addressTimer);
    if (target.type === "range") addressTimer = setTimeout(writeAddress, 100);
    else writeAddress();
  });
}
addEventListener("hashchange", () => openAddress(location.hash.slice(1)));
openAddress(location.hash.slice(1));

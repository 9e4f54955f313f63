// The controls. Every statistic comes from `formulas`, which the library writes from its own.

const sweep = page.explorer;
const CELLS = Object.keys(sweep.cells);
const LAST = sweep.thresholds.length - 1;
const START = { stop: sweep.start, prevalence: sweep.statedPrevalence, prices: sweep.prices };
const STARTING_PERCENT = tidy(100 * sweep.prevalence, 4);
let state = START;

const byId = (id) => document.getElementById(id);
const cellsOf = (table, stop) => Object.fromEntries(CELLS.map((cell) => [cell, table[cell][stop]]));
// The slider runs from low thresholds to high ones. The same function leads there and back.
const sliderPlace = (stop) => (sweep.descending ? LAST + sweep.first - stop : stop);

// A prevalence of null is the test set's own.
function rowAt(stop, prevalence, prices) {
  const { spent } = formulas.priced(cellsOf(sweep.amounts, stop), prices);
  const sample = formulas.shares({ ...cellsOf(sweep.cells, stop), spent });
  const population = prevalence === null ? sample : formulas.atPrevalence(sample, prevalence);
  const row = { stop, threshold: sweep.thresholds[stop], prevalence: prevalence ?? sweep.prevalence, population };
  for (const [name, formula] of Object.entries(formulas.metrics)) {
    row[name] = formula(sweep.movesWithPrevalence[name] ? population : sample);
  }
  return row;
}

function stopsUnder({ prevalence, prices }) {
  return sweep.thresholds.map((_, stop) => rowAt(stop, prevalence, prices));
}

// As in the library, a tie goes to the stop that flags fewest, unless another catches more without a false alarm.
function cheapestOf(rows) {
  return rows.reduce((best, row) => {
    const [dearer, slack] = [row.expected_cost - best.expected_cost, 1e-12 * Math.abs(best.expected_cost)];
    return dearer < -slack || (dearer <= slack && sweep.cells.fp[row.stop] === sweep.cells.fp[best.stop]) ? row : best;
  });
}

function otherPrevalences(now) {
  const least = 10 ** Math.floor(Math.log10(Math.min(0.001, sweep.prevalence, now)));
  const shares = Array.from({ length: 120 }, (_, step) => least ** ((1 - step / 120) ** 1.5));
  return shares.map((share) => rowAt(state.stop, share, state.prices));
}

function thresholdText(stop) {
  const idle = sweep.cells.tp[stop] + sweep.cells.fp[stop] === 0;
  return idle && !Number.isFinite(sweep.thresholds[stop]) ? "flag nothing" : sweep.typed[stop];
}

// Each element also carries its number in full.
function fill(attribute, valueOf, format) {
  for (const element of document.querySelectorAll(`[data-${attribute}]`)) {
    const key = element.dataset[attribute];
    element.dataset.value = valueOf(key);
    element.textContent = format(valueOf(key), key);
  }
}

const metricText = (value, name) => (sweep.isShare[name] ? percent : figure)(value);

// The limits were worked out for the starting prevalence and costs, so any that a change would alter are withheld.
function showIntervals() {
  const otherPeople = state.prevalence !== START.prevalence;
  const otherCosts = CELLS.some((cell) => state.prices[cell] !== START.prices[cell]);
  const withheld = (name) => (otherPeople && sweep.movesWithPrevalence[name]) || (otherCosts && name === "expected_cost");
  fill(
    "interval",
    (name) => (withheld(name) ? [] : sweep.limits[name].map((ends) => ends[state.stop])),
    (ends, name) => (!ends.length ? "withheld" : Number.isNaN(ends[0]) ? "" : ends.map((end) => metricText(end, name)).join(" to ")),
  );
  const changed = [otherPeople && "prevalence", otherCosts && "costs"].filter(Boolean).join(" and ");
  byId("withheld").textContent = changed && `Some intervals are withheld: they are known only for the starting ${changed}.`;
}

function showThreshold(cheapest) {
  const slider = byId("threshold");
  slider.value = sliderPlace(state.stop);
  slider.setAttribute("aria-valuetext", thresholdText(state.stop));
  byId("threshold-shown").textContent = thresholdText(state.stop);
  byId("cheapest").textContent = thresholdText(cheapest.stop);
  byId("cheapest-before").textContent = cheapest.stop === CHEAPEST_AT_START ? "" : `was ${thresholdText(CHEAPEST_AT_START)}`;
  byId("cheapest-tick").style.setProperty("--at", (sliderPlace(cheapest.stop) - sweep.first) / Math.max(LAST - sweep.first, 1));
  byId("cheapest-line").hidden = byId("cheapest-tick").hidden = Number.isNaN(cheapest.expected_cost);
}

function update(change) {
  state = { ...state, ...change };
  const stops = stopsUnder(state);
  const [marked, nothing, everything] = [stops[state.stop], stops[0], stops[LAST]];
  const rows = { marked, nothing, everything, cheapest: cheapestOf(stops.slice(sweep.first)), trivial: cheapestOf([nothing, everything]) };
  for (const [name, row] of Object.entries({ ...rows, stated: marked })) liveTables[name] = [row];
  Object.assign(liveTables, { stops, prevalences: byId("prevalence") ? otherPrevalences(marked.prevalence) : [] });
  drawCharts(byId("explorer"));
  fill("count", (cell) => sweep.cells[cell][state.stop], count);
  fill("thousand", (cell) => marked.population[cell], perThousand);
  fill("metric", (name) => marked[name], metricText);
  fill("cost", (name) => rows[name].expected_cost, figure);
  showIntervals();
  if (sweep.scored) showThreshold(rows.cheapest);
}

// An entry that cannot be used is marked, and the page says that it still shows the last one that could.
function accept(input, usable) {
  input.setAttribute("aria-invalid", !usable);
  const wrong = document.querySelector('[aria-invalid="true"]');
  const rule = wrong?.id === "prevalence" ? "The share must lie between 0 and 100." : "A cost must be a number.";
  byId("complaint").textContent = wrong ? `${rule} The page still shows the last valid one.` : "";
  return usable;
}

function setPrevalence(perCent) {
  if (!accept(byId("prevalence"), perCent === STARTING_PERCENT || (perCent >= 1e-12 && perCent < 100))) return;
  byId("prevalence-slider").value = Math.log(perCent / (100 - perCent));
  byId("prevalence-slider").setAttribute("aria-valuetext", `${perCent}%`);
  update({ prevalence: perCent === STARTING_PERCENT ? START.prevalence : perCent / 100 });
}

function reset() {
  for (const cell of CELLS) {
    byId(`cost-${cell}`).value = START.prices[cell];
    accept(byId(`cost-${cell}`), true);
  }
  state = START;
  if (byId("prevalence")) setPrevalence((byId("prevalence").valueAsNumber = STARTING_PERCENT));
  else update({});
}

const CHEAPEST_AT_START = cheapestOf(stopsUnder(START).slice(sweep.first)).stop;
const on = (id, event, act) => byId(id)?.addEventListener(event, ({ target }) => act(target));

if (sweep.scored) Object.assign(byId("threshold"), { min: sweep.first, max: LAST });
on("threshold", "input", (slider) => update({ stop: sliderPlace(slider.valueAsNumber) }));
on("to-cheapest", "click", () => update({ stop: liveTables.cheapest[0].stop }));
on("prevalence", "input", (entry) => setPrevalence(entry.valueAsNumber));
on("prevalence-slider", "input", (slider) => {
  const perCent = 100 / (1 + Math.exp(-slider.valueAsNumber));
  const rounded = tidy(perCent, perCent > 80 ? 4 : perCent > 8 ? 3 : 2);
  setPrevalence((byId("prevalence").valueAsNumber = rounded));
});
for (const cell of CELLS) {
  on(`cost-${cell}`, "input", (entry) => {
    if (accept(entry, Math.abs(entry.valueAsNumber) <= 1e100)) update({ prices: { ...state.prices, [cell]: entry.valueAsNumber } });
  });
}
on("reset", "click", reset);
byId("controls").addEventListener("submit", (event) => event.preventDefault());
reset();

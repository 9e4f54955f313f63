// A scenario and a rule as an address, a command and a policy file.

const RULE_NAMES = ["threshold", "review_from"];

const ruleMoved = ({ model }, rule) => rule.some((stop, end) => stop !== model.start[end]);
const untouched = (scenario, rule) => scenario.samePopulation && scenario.samePrices && !ruleMoved(scenario, rule);
const ruleEntries = ({ model }, rule) =>
  RULE_NAMES.slice(0, model.scored ? 1 + model.reviews : 0).map((name, end) => [name, model.typed[rule[end]]]);

// It holds only what differs from the start.
function addressOf(scenario, rule) {
  const { model, prevalence, prices } = scenario;
  return new URLSearchParams([
    ...(model === page.models[0] ? [] : [["model", model.name]]),
    ...(ruleMoved(scenario, rule) ? ruleEntries(scenario, rule) : []),
    ...(scenario.samePopulation ? [] : [["prevalence", prevalence]]),
    ...Object.entries(prices).filter(([outcome, price]) => price !== model.prices[outcome]),
  ]).toString();
}

// Those that are not 0, each as the library reads it.
function costEntries({ model, prices }) {
  const formula = (outcome, price) => {
    if (!(outcome in model.rowCosts)) return price;
    const { column, factor, constant } = model.rowCosts[outcome];
    if (!constant) return `${price}*${column}`;
    return `${tidy(price * constant, 15)}${price * factor < 0 ? "" : "+"}${tidy(price * factor, 15)}*${column}`;
  };
  const entries = Object.entries(prices).filter(([, price]) => price);
  return entries.length ? entries.map(([outcome, price]) => [outcome, formula(outcome, price)]) : [["fp", 0]];
}

const shellWord = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
const csvField = (field) => (/[,"]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field);

function withoutOption(words, option, takesValue = true) {
  const names = (word) => word === option || word.replace(/^'/, "").startsWith(`${option}=`);
  return words.filter((word, at) => !names(word) && !(takesValue && words[at - 1] === option));
}

// A goal stays, to be proven afresh, unless the reader has moved the rule.
function commandOf(scenario, rule) {
  if (untouched(scenario, rule)) return page.command;
  const { model } = scenario;
  let words = page.command;
  const has = (option) => withoutOption(words, option).length < words.length;
  const set = (replaced, option, value) => {
    words = replaced.reduce((left, old) => withoutOption(left, old), words);
    words = [...withoutOption(words, option), ...(value.startsWith("-") ? [shellWord(`${option}=${value}`)] : [option, shellWord(value)])];
  };
  if (!scenario.samePopulation) set(["--prevalence-from"], "--prevalence", `${scenario.prevalence}`);
  if (!scenario.samePrices) set([], "--cost", costEntries(scenario).map((entry) => csvField(entry.join("="))).join(","));
  if (!model.scored || (!ruleMoved(scenario, rule) && ["--goal", "--policy"].some(has))) return words;
  for (const flag of has("--require") ? ["--review"] : ["--review", "--no-guarantee"]) words = withoutOption(words, flag, false);
  const named = page.models.filter((own) => own.scored).map((own) => csvField(`${own.name}=${own.typed[own === model ? rule[0] : own.start[0]]}`));
  if (model.reviews) set(["--goal"], "--policy", "policy.json");
  else set(["--goal", "--policy"], "--threshold", model.name ? named.join(",") : model.typed[rule[0]]);
  return words;
}

// For a report that was made in Python.
function argumentsOf(scenario, rule) {
  const [upper, lower] = ruleEntries(scenario, rule).map(([, text]) => text.replace("inf", "math.inf"));
  const costs = costEntries(scenario).map(([outcome, cost]) => `${outcome}=${JSON.stringify(cost)}`);
  const reversed = scenario.model.descending ? "" : ", lower_is_positive=True";
  return [
    upper && `threshold=${lower ? `cl.Policy(${upper}, review_from=${lower}${reversed})` : upper}`,
    scenario.prevalence && `prevalence=${scenario.prevalence}`,
    (scenario.model.costsGiven || !scenario.samePrices) && `costs=cl.Costs(${costs.join(", ")})`,
  ].filter(Boolean).join(", ");
}

// Only the library's own choice has a goal and a status. Thresholds stay text, as a long integer would be rounded.
function policyOf(scenario, rule) {
  const { policy, policyOpening, scored } = scenario.model;
  if (policy && (!scored || untouched(scenario, rule))) return policy;
  const entries = [
    ...Object.entries(policyOpening).map(([key, value]) => [key, JSON.stringify(value)]),
    ...ruleEntries(scenario, rule).map(([key, text]) => [key, text.replace(/(-?)inf/, '"$1Infinity"')]),
  ];
  return `{\n${entries.map(([key, text]) => `  "${key}": ${text}`).join(",\n")}\n}\n`;
}

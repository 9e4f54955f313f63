// A scenario and a rule as an address, a command and a policy file.

const RULE_NAMES = ["threshold", "review_from"];
// A comparison of more has controls for only so many.
const MOST_MODELS = 5;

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

// Whether a model's starting threshold was chosen for other costs or another prevalence than these.
const outdated = (scenario, { follows }) =>
  (follows.prices && !scenario.samePrices) || (follows.prevalence && !scenario.samePopulation);
const rivalsOf = ({ model }) => page.models.filter((own) => own.scored && own !== model);

// A threshold by hand needs one for every other model too. An outdated one would rig the comparison.
function namedThresholds(scenario, rule) {
  const stopOf = (own) => {
    if (own === scenario.model) return rule[0];
    const cheapest = outdated(scenario, own) && new Scenario(own, scenario.prevalence, scenario.prices).cheapest;
    return (cheapest ? cheapest.rule : own.start)[0];
  };
  return page.models.filter((own) => own.scored).map((own) => [own.name, own.typed[stopOf(own)]]);
}

// Named after the rule, so that a file of another rule is never read in its place.
const policyName = (scenario, rule) =>
  `${["policy", ...ruleEntries(scenario, rule).map(([, text]) => text)].join("_")}.json`;

// The scenario's command must not overwrite what the first one wrote.
function withOwnOutput(words) {
  const left = ["--save", "--table", "--plot"].reduce((rest, option) => withoutOption(rest, option), words);
  const isOutput = (word, at) => left[at - 1] === "--output" || /^'?--output=/.test(word);
  return left.map((word, at) => (isOutput(word, at) ? word.replace(/(\.\w+)?'?$/, "-scenario$&") : word));
}

// A goal stays, to be proven afresh, and compared models choose afresh, unless the reader has moved the rule.
function commandOf(scenario, rule) {
  if (untouched(scenario, rule)) return page.command;
  const { model } = scenario;
  let words = withOwnOutput(page.command);
  const has = (option) => withoutOption(words, option).length < words.length;
  const set = (replaced, option, value) => {
    words = replaced.reduce((left, old) => withoutOption(left, old), words);
    words = [...withoutOption(words, option), ...(value.startsWith("-") ? [shellWord(`${option}=${value}`)] : [option, shellWord(value)])];
  };
  if (!scenario.samePopulation) set(["--prevalence-from"], "--prevalence", `${scenario.prevalence}`);
  if (!scenario.samePrices) set([], "--cost", costEntries(scenario).map((entry) => csvField(entry.join("="))).join(","));
  if (!model.scored || (!ruleMoved(scenario, rule) && (model.name || ["--goal", "--policy"].some(has)))) return words;
  for (const flag of has("--require") ? ["--review"] : ["--review", "--no-guarantee"]) words = withoutOption(words, flag, false);
  const named = () => namedThresholds(scenario, rule).map((entry) => csvField(entry.join("="))).join(",");
  if (model.reviews) set(["--goal"], "--policy", policyName(scenario, rule));
  else set(["--goal", "--policy"], "--threshold", model.name ? named() : model.typed[rule[0]]);
  return words;
}

// For a report that was made in Python.
function argumentsOf(scenario, rule) {
  const literal = (text) => text.replace("inf", "math.inf");
  const [upper, lower] = ruleEntries(scenario, rule).map(([, text]) => literal(text));
  const named = () => namedThresholds(scenario, rule).map(([name, text]) => `${JSON.stringify(name)}: ${literal(text)}`);
  const costs = costEntries(scenario).map(([outcome, cost]) => `${outcome}=${JSON.stringify(cost)}`);
  const reversed = scenario.model.descending ? "" : ", lower_is_positive=True";
  return [
    scenario.model.name
      ? ruleMoved(scenario, rule) && `threshold={${named().join(", ")}}`
      : upper && `threshold=${lower ? `cl.Policy(${upper}, review_from=${lower}${reversed})` : upper}`,
    scenario.prevalence && `prevalence=${scenario.prevalence}`,
    (scenario.model.costsGiven || !scenario.samePrices) && `costs=cl.Costs(${costs.join(", ")})`,
  ].filter(Boolean).join(", ");
}

// What the reader must know before running the command, or passing the arguments.
function* notesOn(words, scenario, rule) {
  const { model } = scenario;
  const file = policyName(scenario, rule);
  if (!untouched(scenario, rule) && words.includes(file)) yield `First press “Save the policy”, and put ${file} where you run this.`;
  if (!model.name) return;
  yield `The controls show the model '${model.name}'.`;
  if (!ruleMoved(scenario, rule)) {
    if (model.scored && outdated(scenario, model)) yield "This picks each model's threshold afresh, for this scenario.";
    return;
  }
  if (page.models.length >= MOST_MODELS) yield "Add the threshold of any model that has no controls, or one is assumed for it.";
  if (rivalsOf(scenario).some((own) => outdated(scenario, own))) {
    yield `Its threshold is as you set it. The others are at their cheapest in this scenario${model.conditions.length ? " that keeps the goal, if any does" : ""}.`;
  }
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

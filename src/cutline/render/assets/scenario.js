// One model at one prevalence and one set of prices. Every statistic comes from `formulas`, which are the library's.
// A rule is two stops: that of the threshold, and that of `review_from`. Without a band they are the same.

const CELLS = ["tp", "fp", "fn", "tn"];
const INDEPENDENT = [[1, 1], [1, 1]];

const holds = ({ sign, target }, value) => sign * (value - target) >= -1e-13 * Math.max(Math.abs(target), 1);

class Scenario {
  // A prevalence of null is the test set's own.
  constructor(model, prevalence, prices) {
    Object.assign(this, { model, prevalence, prices, largest: model.largest });
    this.factors = CELLS.map((cell) => prices[cell] / (cell in model.rowCosts ? model.prices[cell] : 1));
    this.population = prevalence === null ? "own" : "stated";
    this.last = model.thresholds.length - 1;
  }

  at(prevalence) {
    return new Scenario(this.model, prevalence, this.prices);
  }

  get samePopulation() {
    return this.prevalence === this.model.statedPrevalence;
  }

  get samePrices() {
    return Object.entries(this.model.prices).every(([outcome, price]) => this.prices[outcome] === price);
  }

  run(name, rule, metric) {
    const { anchors, sums } = this.model;
    const after = anchors.find((anchor) => anchor.stop >= rule[0]) ?? anchors.at(-1);
    const before = anchors.findLast((anchor) => anchor.stop <= rule[0]) ?? anchors[0];
    const along = before === after ? 0 : (rule[0] - before.stop) / (after.stop - before.stop);
    const tables = rule.map((stop, end) => {
      const table = { maxima: (along < 0.5 ? before : after).maxima[end] };
      for (const sum in sums) table[sum] = sums[sum][stop];
      return table;
    });
    const [from, to] = [before, after].map((anchor) => anchor.effects[`${this.population} ${metric}`] ?? INDEPENDENT);
    const effect = metric && from.map((pair, kind) => pair.map((factor, side) => factor + along * (to[kind][side] - factor)));
    return formulas[this.model.formulas[`${this.population} ${name}`]](...tables, this, effect);
  }

  // The rule's metrics, and its two tables as shares of all cases.
  row(upper, lower = upper) {
    const [rule, threshold] = [[upper, lower], this.model.thresholds[upper]];
    return Object.assign(this.run("values", rule), { rule, threshold, prevalence: this.prevalence ?? this.model.prevalence });
  }

  // The `side` is -1 for a lower limit and 1 for an upper one.
  limit(row, metric, name, side) {
    const { moves, range } = this.model.metrics[metric];
    const estimated = moves && this.samePopulation && this.model.possiblePrevalences.length;
    const scenarios = estimated ? this.model.possiblePrevalences.map((share) => this.at(share)) : [this];
    const limits = scenarios.flatMap((scenario) => scenario.rawLimits(row.rule, metric, name, side));
    const outermost = side * Math.max(side * row[metric], ...limits.map((end) => (Number.isNaN(end) ? Infinity : side * end)));
    return Math.min(Math.max(outermost, range[0]), range[1]);
  }

  // A closed band reviews nothing for certain. Of a rule that decides all alike, only the prevalence and amounts vary.
  rawLimits(rule, metric, name, side) {
    const prevalences = this.model.trivial[rule[0]];
    if (metric === "review_rate" && rule[0] === rule[1]) return [];
    if (!prevalences) return [this.run(name, rule, metric)];
    if (metric === "expected_cost" && Object.keys(this.model.rowCosts).length) {
      return [this.run(`trivial ${side < 0 ? "low" : "high"}`, rule, metric)];
    }
    const open = this.prevalence === null && "stated values" in this.model.formulas;
    return (open ? prevalences.map((share) => this.at(share)) : [this]).map((scenario) => scenario.row(...rule)[metric]);
  }

  interval(row, metric) {
    return [this.limit(row, metric, `${metric} low`, -1), this.limit(row, metric, `${metric} high`, 1)];
  }

  // The one-sided limit that has to meet a condition's target. Without a guarantee, the value has to.
  bound(row, condition) {
    const { conditions, guarantee } = this.model;
    const name = `condition ${conditions.indexOf(condition)}`;
    return guarantee ? this.limit(row, condition.metric, name, -condition.sign) : row[condition.metric];
  }

  keeps(row, conditions, byBounds) {
    const kept = (valueOf) => conditions.every((condition) => holds(condition, valueOf(condition)));
    return kept((condition) => row[condition.metric]) && (!byBounds || kept((condition) => this.bound(row, condition)));
  }

  get stops() {
    return (this.rows ??= this.model.thresholds.map((_, stop) => this.row(stop)));
  }

  // The cheaper of flagging nothing and flagging everything, of those that keep the conditions.
  rival(conditions) {
    const rows = [this.stops[0], this.stops[this.last]].filter((row) => this.keeps(row, conditions, false));
    return rows.sort((a, b) => a.expected_cost - b.expected_cost)[0];
  }

  // Of the rules whose bounds keep the conditions or, if there is none, of those whose values do.
  get cheapest() {
    if (this.model.startsCheapest && this.samePopulation && this.samePrices) return this.row(...this.model.start);
    const search = (byBounds) => (this.model.reviews ? this.cheapestBand(byBounds) : this.cheapestThreshold(byBounds));
    return (this.found ??= [search(true) ?? search(false)])[0];
  }

  // As in the library, a tie goes to the stop that flags fewest, unless another catches more without a false alarm.
  cheapestThreshold(byBounds) {
    let best;
    for (const row of this.model.distinct.map((stop) => this.stops[stop])) {
      const [dearer, slack] = best ? [row.expected_cost - best.expected_cost, 1e-12 * Math.abs(best.expected_cost)] : [-1, 0];
      const better = dearer < -slack || (dearer <= slack && this.falseAlarms(row) === this.falseAlarms(best));
      if (better && this.keeps(row, this.model.conditions, byBounds)) best = row;
    }
    return best;
  }

  falseAlarms(row) {
    return this.model.sums.cases[row.rule[0]][1];
  }

  // The cost and the review rate are each a sum of a part for each end. Conditions on them go by their values.
  cheapestBand(byBounds) {
    const { conditions, distinct } = this.model;
    const allowed = (end) => {
      const own = conditions.filter((condition) => condition.ofOneEnd === end);
      return distinct.filter((stop) => this.keeps(this.stops[stop], own, byBounds));
    };
    const [widest, joint] = [this.row(0, this.last), conditions.filter((condition) => condition.ofOneEnd === null)];
    const lowers = allowed(1).map((stop) => this.row(0, stop));
    let [least, rule] = [Infinity];
    for (const upper of allowed(0).map((stop) => this.row(stop, this.last))) {
      for (const lower of lowers) {
        const cost = upper.expected_cost + lower.expected_cost;
        if (lower.rule[1] < upper.rule[0] || !(cost < least)) continue;
        if (joint.every((own) => holds(own, upper[own.metric] + lower[own.metric] - widest[own.metric]))) {
          [least, rule] = [cost, [upper.rule[0], lower.rule[1]]];
        }
      }
    }
    return rule && this.row(...rule);
  }

  // What a miss, and a false alarm, costs on average over the right decision.
  get errorCosts() {
    const gain = (only) => only.row(0).expected_cost - only.row(this.last).expected_cost;
    return [gain(this.at(1)), -gain(this.at(0))];
  }
}

// Numbers as the page writes them.

const UNDEFINED = "–";

// An exact half goes to the even digit, as it does in the text that the library wrote.
function rounded(size, decimals) {
  const [, towardsZero] = size.toFixed(decimals + 30).match(/^(.*[02468])\.?50{29}$/) ?? [];
  return towardsZero ?? size.toFixed(decimals);
}

function grouped(value, decimals) {
  const [whole, part] = rounded(Math.abs(value), decimals).split(".");
  return (value < 0 ? "-" : "") + whole.replace(/\B(?=(\d{3})+$)/g, ",") + (part ? `.${part}` : "");
}

// Enough decimals that a value next to 0, or next to `whole`, does not round to it.
function decimalsFor(value, whole, least) {
  const gap = Math.min(Math.abs(value), Math.abs(whole - Math.abs(value)));
  return gap > 1e-12 ? Math.max(least, 1 - Math.floor(Math.log10(gap))) : least;
}

function figure(value) {
  const size = Math.abs(value);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? UNDEFINED : `${value < 0 ? "-" : ""}∞`;
  if (size >= 1e12 || (size > 1e-14 && size < 1e-6)) return value.toExponential(1);
  return grouped(value, size >= 1000 ? 0 : size >= 100 ? 1 : size >= 10 ? 2 : size >= 1 ? 3 : decimalsFor(value, 1, 3));
}

function percent(share) {
  return Number.isNaN(share) ? UNDEFINED : `${grouped(100 * share, decimalsFor(100 * share, 100, 1))}%`;
}

function perThousand(share) {
  if (Number.isNaN(share)) return UNDEFINED;
  const cases = tidy(1000 * share);
  const decimals = cases >= 9.5 && cases <= 999 ? 0 : cases > 999 && cases < 999.95 ? 1 : decimalsFor(cases, 1000, 0);
  return grouped(cases, decimals).replace(/(\.\d*[1-9])0+$|\.0+$/, "$1");
}

function count(value) {
  return Number.isInteger(value) && value < 1e15 ? grouped(value, 0) : figure(value);
}

// Without the noise that floating point leaves in the last digits.
function tidy(value, digits = 12) {
  return Number(value.toPrecision(digits));
}

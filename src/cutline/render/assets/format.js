// Numbers as the page writes them.

const UNDEFINED = "–";

function grouped(value, decimals) {
  const [whole, part] = Math.abs(value).toFixed(decimals).split(".");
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
  return Number.isNaN(share) ? UNDEFINED : grouped(1000 * share, decimalsFor(1000 * share, 1000, 0));
}

function count(value) {
  return Number.isInteger(value) && value < 1e15 ? grouped(value, 0) : figure(value);
}

// Without the noise that floating point leaves in the last digits.
function tidy(value, digits = 12) {
  return Number(value.toPrecision(digits));
}

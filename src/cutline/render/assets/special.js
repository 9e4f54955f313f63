// The few functions of NumPy and SciPy that the library's formulas call, under the same names.

const fmax = (a, b) => (Number.isNaN(a) || b > a ? b : a);
const fmin = (a, b) => (Number.isNaN(a) || b < a ? b : a);
// From this shape on, an expansion about the normal is within a thousandth of a standard deviation.
const NEARLY_NORMAL = 500;

function bisect(rising, target, low, high) {
  if (Number.isNaN(target)) return NaN;
  while (high - low > 1e-10) {
    const middle = (low + high) / 2;
    if (rising(middle) < target) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

// Stirling's series, after stepping up to where it holds.
function gammaln(x) {
  if (x < 15) return gammaln(x + 1) - Math.log(x);
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x;
}

// The gamma's distribution function, of the logarithm of its argument.
function gammaCdf(shape) {
  const scale = gammaln(shape + 1);
  return (logX) => {
    const x = Math.exp(logX);
    let sum = 1;
    for (let term = 1, k = 1; term > 1e-16 * sum; k++) sum += term *= x / (shape + k);
    return sum * Math.exp(shape * logX - x - scale);
  };
}

const halfChiSquare = gammaCdf(0.5);
const ndtr = (z) => 0.5 + (Math.sign(z) * halfChiSquare(Math.log(Math.min((z * z) / 2, 40)))) / 2;
const ndtri = (probability) => bisect(ndtr, probability, -8, 8);

function gammaincinv(shape, probability) {
  if (shape < NEARLY_NORMAL) return Math.exp(bisect(gammaCdf(shape), probability, -700, Math.log(2 * shape + 40)));
  return shape * (1 - 1 / (9 * shape) + ndtri(probability) / (3 * Math.sqrt(shape))) ** 3;
}

// By Lentz's method. It converges quickly where x lies below the mean.
function betaFraction(a, b, x) {
  let [value, top, bottom] = [1, 1, 0];
  for (let k = 1; k < 2000; k++) {
    const m = Math.floor(k / 2);
    const term = (x * (k % 2 ? -(a + m) * (a + b + m) : m * (b - m))) / ((a + k - 1) * (a + k));
    bottom = 1 / (1 + term * bottom);
    top = 1 + term / top;
    value *= top * bottom;
    if (Math.abs(top * bottom - 1) < 1e-13) break;
  }
  return 1 / value;
}

function betaincinv(a, b, probability) {
  if (Number.isNaN(a + b)) return NaN;
  if (a > b) return 1 - betaincinv(b, a, 1 - probability);
  const expit = (logit) => 1 / (1 + Math.exp(-logit));
  if (a > NEARLY_NORMAL) {
    const [z, variance] = [ndtri(probability), 1 / (a - 0.5) + 1 / (b - 0.5)];
    const skew = ((1 / b ** 2 - 1 / a ** 2) * (z * z - 1)) / (6 * variance);
    return expit(Math.log((a - 0.5) / (b - 0.5)) + z * Math.sqrt(variance) + skew);
  }
  if (b > 1e8) return gammaincinv(a, probability) / (a + b);
  const scale = gammaln(a + b) - gammaln(a) - gammaln(b);
  const cdf = (logit) => {
    const [x, rest] = [expit(logit), expit(-logit)];
    const front = Math.exp(scale + a * Math.log(x) + b * Math.log(rest));
    return x < (a + 1) / (a + b + 2) ? (front * betaFraction(a, b, x)) / a : 1 - (front * betaFraction(b, a, rest)) / b;
  };
  return expit(bisect(cdf, probability, -700, 40));
}

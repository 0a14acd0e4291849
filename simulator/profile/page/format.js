// Figures and places in words.

const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

const whole = (number) => wholeNumbers.format(number);
const counted = (count, noun, plural = `${noun}s`) =>
  `${whole(count)} ${Math.round(count) === 1 ? noun : plural}`;
const cycles = (count) => counted(count, "cycle");
const sum = (items, amountOf = (item) => item) =>
  items.reduce((total, item) => total + amountOf(item), 0);

function percent(part, total) {
  const share = total > 0 ? (100 * part) / total : 0;
  if (share > 0 && share < 0.1) return "<0.1%";
  return `${share.toFixed(share > 0 && share < 9.95 ? 1 : 0)}%`;
}

function scaled(number, step, units) {
  let unit = 0;
  for (; number >= step && unit < units.length - 1; ++unit) number /= step;
  return threeDigits.format(number) + units[unit];
}

const bytes = (count) => scaled(count, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
const metric = (number, unit) =>
  scaled(number, 1000, ["", "k", "M", "G", "T", "P"].map((prefix) => ` ${prefix}${unit}`));
const duration = (us) =>
  us >= 10000 ? `${(us / 1000).toFixed(2)} ms` : `${us.toFixed(us < 1 ? 3 : 2)} µs`;

const placeName = ({ file, line }) => (line ? `${file.split(/[\\/]/).pop()}:${line}` : "");
const shortOp = (op) => op.replace(/^hivm\.hir\./, "");
const coreName = ({ kind, core }) => `${kind} core ${core}`;

/** What a share of the critical path is called. */
function shareName(key) {
  return { launch: "Launch", signal: "Signals", S: "Scalar" }[key] ?? key;
}

function stallName(stall) {
  const names = {
    issue: "scalar issue",
    "queue-full": "full queue",
    "cross-flag": "other core",
    l0: "L0 buffer",
    memory: "write to GM",
  };
  return names[stall] ?? stall;
}

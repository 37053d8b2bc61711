const TIME_UNITS = ["ns", "µs", "ms", "s"];

// Three significant digits, in the largest of `units` (each 1000 of the last) that fits.
function scaled(amount: number, units: string[]): string {
  let value = amount;
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const digits = unit === 0 || Math.abs(value) >= 999.5 ? value.toFixed(0) : value.toPrecision(3);
  return `${digits} ${units[unit]}`;
}

export function duration(nanoseconds: number | null): string {
  return nanoseconds === null ? "–" : scaled(nanoseconds, TIME_UNITS);
}

export function bytes(amount: number): string {
  return scaled(amount, ["B", "kB", "MB", "GB", "TB"]);
}

// A point in time, with as many digits as tell it from one that is `step` away. The unit
// is the one that suits `size`.
export function moment(nanoseconds: number, step = 1, size = nanoseconds): string {
  const unit = Math.min(Math.floor(Math.log10(Math.max(size, 1)) / 3), TIME_UNITS.length - 1);
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(Math.max(step, 1)) + 1e-9));
  return `${(nanoseconds / 1000 ** unit).toFixed(decimals)} ${TIME_UNITS[unit]}`;
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}

export function counted(value: number, noun: string): string {
  const plural = /(s|ch)$/.test(noun) ? "es" : "s";
  return `${count(value)} ${noun}${value === 1 ? "" : plural}`;
}

export function figure(value: number | null): string {
  return value === null ? "–" : value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

export function percent(share: number | null): string {
  return share === null ? "–" : `${(share * 100).toFixed(1)}%`;
}

export function shortened(text: string, letters: number): string {
  return text.length > letters ? `${text.slice(0, letters - 1)}…` : text;
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function withoutPackageFolder(path: string): string {
  return path.replace(/^\/.*\/(site|dist)-packages\//, "");
}

// A test of whether a text has all the words of a query, in any order and case.
export function wordMatcher(query: string): (text: string) => boolean {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

export function duration(nanoseconds: number): string {
  const units = ["ns", "µs", "ms", "s"];
  let value = nanoseconds;
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const digits = unit === 0 || value >= 999.5 ? value.toFixed(0) : value.toPrecision(3);
  return `${digits} ${units[unit]}`;
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}

export function figure(value: number | null): string {
  return value === null ? "–" : value.toLocaleString("en-US", { maximumSignificantDigits: 4 });
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

export function shortened(text: string, letters: number): string {
  return text.length > letters ? `${text.slice(0, letters - 1)}…` : text;
}

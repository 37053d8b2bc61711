import type { App } from "../app";
import { count, duration, percent } from "../format";
import { makeTable, numberColumn, TableView, textColumn } from "../table";
import type { Total } from "../timeline/totals";

const ROWS = 30;

// The shares are of `whole`. CPU samples have no time, so theirs are of the count.
export function totalsTable(
  app: App,
  heading: string,
  totals: Total[],
  whole: number,
): HTMLElement | false {
  if (totals.length === 0) return false;
  const hasTime = totals.some((total) => total.time > 0);
  const shares = totals.map((total) => (hasTime ? total.time : total.count) / whole);
  const columns = [
    textColumn(
      totals.length > ROWS ? `${heading} (${ROWS} of ${count(totals.length)})` : heading,
      totals.map((total) => total.label),
    ),
    ...(hasTime
      ? [
          numberColumn(
            "Time",
            totals.map((total) => total.time),
            duration,
          ),
        ]
      : []),
    numberColumn("Share", shares, percent),
    numberColumn(
      "Count",
      totals.map((total) => total.count),
      count,
    ),
  ];
  const table = makeTable(
    "",
    totals.map((total) => total.subject),
    columns,
  );
  const options = { firstRows: ROWS, isBrief: true, isMarked: () => false };
  return new TableView(app, { ...table, name: heading }, options).element;
}

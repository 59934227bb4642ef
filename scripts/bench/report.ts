export interface Figure {
  name: string;
  unit: string;
  /** One for each column. */
  values: number[];
  limit?: number;
}

export function percentile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1] ?? NaN;
}

/** Prints a Markdown table, and returns whether every figure is within its limit. */
export function report(columns: readonly string[], figures: readonly Figure[]): boolean {
  const met = ({ values, limit }: Figure): boolean =>
    limit === undefined || values.every((value) => value <= limit);
  const rows = figures.map((figure) => [
    figure.name,
    ...figure.values.map((value) =>
      Number.isNaN(value) ? '' : `${Number(value.toPrecision(3))} ${figure.unit}`,
    ),
    figure.limit === undefined ? '' : `${figure.limit} ${figure.unit}`,
    figure.limit === undefined ? '' : met(figure) ? 'met' : 'MISSED',
  ]);
  const table = [['', ...columns, 'Limit', ''], ...rows];
  const widths = table.reduce<number[]>(
    (most, row) => row.map((cell, column) => Math.max(cell.length, most[column] ?? 3)),
    [],
  );
  for (const row of table.toSpliced(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  )) {
    console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`);
  }
  return figures.every(met);
}

export interface RuleProblem {
  source: string;
  message: string;
}

const MAX_PER_SOURCE = 10;
const MAX_PROBLEMS = 100;

/** Keeps the list short enough to store, without letting one noisy source hide the others. */
export function capProblems(problems: readonly RuleProblem[]): RuleProblem[] {
  const counts = new Map<string, number>();
  const kept = problems
    .filter(({ source }) => {
      const count = (counts.get(source) ?? 0) + 1;
      counts.set(source, count);
      return count <= MAX_PER_SOURCE;
    })
    .slice(0, MAX_PROBLEMS);
  const more = problems.length - kept.length;
  return more > 0 ? [...kept, { source: 'rules', message: `${more} more problems are not shown` }] : kept;
}

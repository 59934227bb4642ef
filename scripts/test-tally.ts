// A mocha plugin that leaves a run's counts where test.ts can add them up, whichever reporter is in use.
import { writeFileSync } from 'node:fs';

export interface Tally {
  passed: number;
  failed: number;
  pending: number;
}

interface RootContext {
  test: { parent: { eachTest(visit: (test: { state?: keyof Tally }) => void): void } };
}

export const mochaHooks = {
  afterAll(this: RootContext): void {
    const tally: Tally = { passed: 0, failed: 0, pending: 0 };
    this.test.parent.eachTest(({ state }) => {
      if (state !== undefined) tally[state] += 1;
    });
    writeFileSync(String(process.env.BERTH_TALLY_FILE), JSON.stringify(tally));
  },
};

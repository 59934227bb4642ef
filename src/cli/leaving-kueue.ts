import type { Handover } from './handover.ts';

export const fromKueue: Handover = {
  advice: () => "Scale Kueue's Deployment to 0. Uninstalling its chart would delete every queue.",
  isComplete: () => false,
  objection: () => Promise.resolve('taking over from Kueue is not supported'),
};

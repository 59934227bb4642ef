// FPGA_REGION_<n> and FPGA_AFU_<n> are a container's record of the functions that it needs, as with Intel's webhook.
import { canonicalId } from '../../api/intel/fpga-names.ts';
import type { Pod } from '../../kube/types.ts';

export type Container = NonNullable<Pod['spec']>['containers'][number];
type Variable = NonNullable<Container['env']>[number];

export interface Wanted {
  interfaceId: string;
  afuId: string;
}

/** Far more than a machine has regions. */
export const MAX_FUNCTIONS = 64;
const MAX_ID_LENGTH = 64;
const RESERVED = /^FPGA_(REGION|AFU)_/;

export function containersOf({ spec }: Pod): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
}

export function isReserved({ name }: Variable): boolean {
  return RESERVED.test(name);
}

export function variablesFor(functions: readonly Wanted[]): Variable[] {
  return functions.flatMap(({ interfaceId, afuId }, index) => [
    { name: `FPGA_REGION_${index + 1}`, value: interfaceId },
    { name: `FPGA_AFU_${index + 1}`, value: afuId },
  ]);
}

/** Unchecked, but bounded. An ID is empty if its variable is missing or takes its value from elsewhere. */
export function functionsIn({ env = [] }: Container): Wanted[] {
  const values = new Map(env.filter(isReserved).map(({ name, value = '' }) => [name, value]));
  const idIn = (name: string): string => canonicalId(values.get(name) ?? '').slice(0, MAX_ID_LENGTH);
  const numbers = new Set([...values.keys()].map((name) => name.replace(RESERVED, '')));
  return [...numbers].slice(0, MAX_FUNCTIONS + 1).map((number) => ({
    interfaceId: idIn(`FPGA_REGION_${number}`),
    afuId: idIn(`FPGA_AFU_${number}`),
  }));
}

import { mutateFpgaPod } from '../devices/fpga-pods.ts';
import { mutateSgxPod } from '../devices/sgx-pods.ts';
import type { PodMutator } from './mutation.ts';

/** By the names under which modules declare them. */
export const MUTATORS: ReadonlyMap<string, PodMutator> = new Map<string, PodMutator>([
  ['sgx', mutateSgxPod],
  ['fpga', mutateFpgaPod],
]);

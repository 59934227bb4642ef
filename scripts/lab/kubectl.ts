import { LAB_ENV } from './layout.ts';
import { run } from './processes.ts';

export const kubectl = (...args: string[]): Promise<string> => run(['kubectl', ...args], { env: LAB_ENV });

export async function kubectlJson<T>(...args: string[]): Promise<T> {
  return JSON.parse(await kubectl(...args, '--output=json')) as T;
}

export async function apply(object: object): Promise<void> {
  await run(['kubectl', 'apply', '--filename=-'], { env: LAB_ENV, input: JSON.stringify(object) });
}

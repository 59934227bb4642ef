import type { Tree } from './tree.ts';

export const EFI_VARIABLE = 'SgxRegistrationStatus-f236c5dc-a491-4bbe-bcdd-88885770df45';

/** SGX is part of the processor, so there is nothing to plug in or to break. A lab's CPU features stay the real ones. */
export function enableSgx(tree: Tree): void {
  for (const name of ['sgx_enclave', 'sgx_provision']) {
    tree.deviceNode(`/dev/${name}`);
    tree.directory(`/sys/class/misc/${name}`);
  }
  tree.write('/sys/firmware/efi/efivars', { [EFI_VARIABLE]: 'simulated' });
}

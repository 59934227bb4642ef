import type { IntelOrder } from '../../../api/berth/device-orders.ts';
import type { Host } from '../../host.ts';
import type { Device, Family, FamilyOptions, Mount } from '../device.ts';
import { claimedBy } from './claims.ts';
import { optionsOf, replicated } from './sharing.ts';

const ENCLAVE = '/dev/sgx_enclave';
const PROVISION = '/dev/sgx_provision';
const BOTH = [ENCLAVE, PROVISION];
// Runtimes mask /sys/firmware in a container.
const EFI_VARIABLES: Mount = {
  hostPath: '/sys/firmware/efi/efivars',
  containerPath: '/run/efivars',
  readOnly: false,
};

export function intelSgx(host: Host, options: FamilyOptions): Family {
  const wanting = (): readonly IntelOrder[] => options.orders().intel?.Sgx ?? [];
  const isPresent = (): boolean => BOTH.every((node) => host.exists(node));
  return {
    name: 'intel-sgx',
    drivers: [],
    catalogue: '/sys/class/misc',
    labelPrefixes: [],
    claims: () => false,
    ordersThatMatter: (orders) => optionsOf('Sgx', orders),
    dormant: () => wanting().length === 0,
    signature: () => String(isPresent()),
    discover: () => Promise.resolve({ devices: isPresent() ? devicesFor(wanting()) : [] }),
  };
}

function devicesFor(wanting: readonly IntelOrder[]): Device[] {
  const { enclaveLimit, provisionLimit, dcapInfraResources } = wanting[0]?.options ?? {};
  const device = (
    type: string,
    identity: Pick<Device, 'id' | 'sharing'>,
    nodes: string[],
    mounts: Mount[] = [],
  ): Device => ({
    ...identity,
    ...claimedBy(wanting),
    resource: `sgx.intel.com/${type}`,
    // Any number of processes can open these nodes.
    place: null,
    numaNode: null,
    grant: { nodes, mounts },
    requiredPaths: [...nodes, ...mounts.map(({ hostPath }) => hostPath)],
  });
  const forDcap = [
    device('qe', { id: 'qe-1' }, BOTH),
    device('registration', { id: 'registration-1' }, BOTH, [EFI_VARIABLES]),
  ];
  return [
    device('enclave', replicated('sgx-enclave', enclaveLimit), [ENCLAVE]),
    device('provision', replicated('sgx-provision', provisionLimit), [PROVISION]),
    ...(dcapInfraResources ? forDcap : []),
  ];
}

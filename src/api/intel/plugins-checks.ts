// What the operator's webhook refuses, as rules that the API server applies. Images are not checked: none is pulled.
import type { IntelKind } from '../berth/device-orders.ts';

interface Check {
  rule: string;
  message: string;
  fieldPath?: string;
  optionalOldSelf?: true;
}

export const NO_RESOURCE_MANAGER =
  'Berth does not place containers for GPU Aware Scheduling. Remove the field; sharedDevNum shares GPUs without it';

export function checked(checks: readonly Check[] | undefined): Record<string, unknown> {
  return checks ? { 'x-kubernetes-validations': checks } : {};
}

/** For what an older operator allowed: an object that is stored so can still be edited. */
function unlessStoredSo(isWrong: (object: string) => string): Pick<Check, 'rule' | 'optionalOldSelf'> {
  return {
    rule: `!(${isWrong('self')}) || (oldSelf.hasValue() && ${isWrong('oldSelf.value()')})`,
    optionalOldSelf: true,
  };
}

/** The operator takes an empty text for an absent one. */
const isSet = (field: string): string => `(has(self.${field}) && self.${field} != '')`;

export const ID_LIST_CHECK: Check = {
  rule: "self.matches('^(0x[0-9a-f]{4}(,0x[0-9a-f]{4})*)?$')",
  message: 'must be PCI device IDs in lower case, with commas and no blanks, as in 0x56c0,0x56c1',
};

export const RESOURCE_MANAGER_CHECK: Check = {
  ...unlessStoredSo((value) => value),
  message: `resourceManager is not supported: ${NO_RESOURCE_MANAGER}`,
};

const NEEDS_INIT_IMAGE: Check = {
  rule: `!${isSet('provisioningConfig')} || ${isSet('initImage')}`,
  fieldPath: '.provisioningConfig',
  message: 'provisioningConfig needs initImage, which switches provisioning on',
};

export const SPEC_CHECKS: Partial<Record<IntelKind, readonly Check[]>> = {
  Gpu: [
    {
      ...unlessStoredSo(
        (spec) =>
          `has(${spec}.preferredAllocationPolicy) && ${spec}.preferredAllocationPolicy != 'none' && ` +
          `(!has(${spec}.sharedDevNum) || ${spec}.sharedDevNum == 1)`,
      ),
      fieldPath: '.preferredAllocationPolicy',
      message: 'balanced and packed need a sharedDevNum above 1',
    },
    {
      rule: `!${isSet('allowIDs')} || !${isSet('denyIDs')}`,
      fieldPath: '.denyIDs',
      message: 'allowIDs and denyIDs do not go together',
    },
  ],
  Qat: [
    NEEDS_INIT_IMAGE,
    {
      rule:
        `!${isSet('provisioningConfig')} || (has(self.kernelVfDrivers) && ` +
        "('4xxxvf' in self.kernelVfDrivers || '420xxvf' in self.kernelVfDrivers))",
      fieldPath: '.provisioningConfig',
      message: 'provisioningConfig needs 4xxxvf or 420xxvf among kernelVfDrivers',
    },
  ],
  Dsa: [NEEDS_INIT_IMAGE],
  Iaa: [NEEDS_INIT_IMAGE],
};

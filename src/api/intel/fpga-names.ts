// The names that Intel's FPGA plugin, webhook and hook agree on.

export const FPGA_PREFIX = 'fpga.intel.com/';
export const REGION_PREFIX = `${FPGA_PREFIX}region-`;

/** A region's device ID is the name of its management engine, the FME. */
export const REGION_ID = /^(dfl|intel-fpga)-fme\.\d+/;

export const INTERFACE_ID = /^[0-9a-f]{8,32}$/;
/** An OpenCL bitstream goes by its hash, which is longer than the ID of an accelerator function (AFU). */
export const AFU_ID = /^[0-9a-f]{8,40}$/;

export function afResourceName(interfaceId: string, afuId: string): string {
  const both = Buffer.from(interfaceId + afuId, 'hex').toString('base64url');
  return `${FPGA_PREFIX}af-${interfaceId.slice(0, 3)}.${afuId.slice(0, 3)}.${both}`;
}

export function regionResourceName(interfaceId: string): string {
  return REGION_PREFIX + interfaceId;
}

/** As sysfs writes an ID. Bitstreams and people write UUIDs. */
export function canonicalId(id: string): string {
  return id.trim().replaceAll('-', '').toLowerCase();
}

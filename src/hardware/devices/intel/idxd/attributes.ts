// The settings that accel-config's files can hold. Each is a sysfs attribute of the same name.

export interface Attribute {
  /** Completes "it takes ...". */
  takes: string;
  /** The value as the driver shows it, or undefined for a bad one. */
  parse(text: string): string | undefined;
  /** Its name before Linux 5.17, which files may still use. */
  formerly?: string;
  /** It is passed over on a device or driver that lacks it, for which accel-config saves a negative number. */
  optional?: boolean;
  /** IAA lacks it, though older drivers show it there, and accel-config then saves it. */
  dsaOnly?: boolean;
}

export type PartKind = 'device' | 'group' | 'engine' | 'wq';

function integer(least: number, most: number, shown = (value: number) => value): Attribute {
  return {
    takes: `a whole number from ${least} to ${most}`,
    parse: (text) =>
      /^-?\d+$/.test(text) && Number(text) >= least && Number(text) <= most
        ? String(shown(Number(text)))
        : undefined,
  };
}

function matching(pattern: RegExp, takes: string): Attribute {
  return { takes, parse: (text) => (pattern.test(text) ? text : undefined) };
}

const FLAGS = new Map([
  ['0', '0'],
  ['1', '1'],
  ['false', '0'],
  ['true', '1'],
]);
const flag: Attribute = { takes: '0 or 1', parse: (text) => FLAGS.get(text) };
const buffers: Attribute = { ...integer(0, 255), optional: true, dsaOnly: true };
const trafficClass: Attribute = { ...integer(0, 7), optional: true };
const progressLimit: Attribute = { ...integer(0, 3), optional: true };
/** The driver rounds these up. */
const powerOfTwo = (most: number): Attribute => integer(1, most, (value) => 2 ** Math.ceil(Math.log2(value)));
const operations: Attribute = {
  takes: 'up to 8 hexadecimal words of 32 bits, joined by commas',
  parse: (text) =>
    /^[0-9a-f]{1,8}(,[0-9a-f]{1,8}){0,7}$/i.test(text)
      ? [...Array<string>(8).fill('0'), ...text.toLowerCase().split(',')]
          .slice(-8)
          .map((word) => word.padStart(8, '0'))
          .join()
      : undefined,
};

/**
 * In the order in which the driver needs them: `mode` clears the threshold, which `size` bounds; `prs_disable` clears
 * `block_on_fault`; and `type` clears the name.
 */
export const ATTRIBUTES: Record<PartKind, Readonly<Record<string, Attribute>>> = {
  device: {
    read_buffer_limit: { ...buffers, formerly: 'token_limit' },
    event_log_size: { ...integer(64, 65_535), optional: true },
  },
  group: {
    read_buffers_reserved: { ...buffers, formerly: 'tokens_reserved' },
    use_read_buffer_limit: { ...flag, optional: true, dsaOnly: true, formerly: 'use_token_limit' },
    read_buffers_allowed: { ...buffers, formerly: 'tokens_allowed' },
    traffic_class_a: trafficClass,
    traffic_class_b: trafficClass,
    desc_progress_limit: progressLimit,
    batch_progress_limit: progressLimit,
  },
  engine: { group_id: integer(-1, 255) },
  wq: {
    group_id: integer(0, 255),
    mode: matching(/^(dedicated|shared)$/, 'dedicated or shared'),
    size: integer(1, 65_535),
    threshold: integer(0, 65_535),
    priority: integer(0, 15),
    prs_disable: { ...flag, optional: true },
    ats_disable: { ...flag, optional: true },
    block_on_fault: flag,
    max_batch_size: { ...powerOfTwo(2 ** 15), optional: true, dsaOnly: true },
    max_transfer_size: powerOfTwo(2 ** 31),
    op_config: operations,
    type: matching(/^(user|kernel)$/, 'user or kernel'),
    name: matching(/^[ -~]{1,100}$/, 'up to 100 ASCII characters'),
    // It names a folder in sysfs.
    driver_name: { ...matching(/^\w{1,30}$/, "a driver's name"), optional: true },
  },
};

/** What `accel-config list` prints beside the settings, and what loading its output passes over. */
export const READ_ONLY: Record<PartKind, readonly string[]> = {
  device:
    `max_groups max_work_queues max_engines work_queue_size numa_node errors op_cap iaa_cap gen_cap version state
    max_read_buffers max_tokens max_batch_size ims_size max_transfer_size configurable pasid_enabled cdev_major
    clients`.split(/\s+/),
  group: [],
  engine: [],
  wq: ['cdev_minor', 'state', 'clients'],
};

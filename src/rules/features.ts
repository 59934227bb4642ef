export type Attributes = Readonly<Record<string, string>>;

/**
 * What is known about a node, in Node Feature Discovery's model. Each feature is named `<source>.<name>`.
 * To a rule, a feature that is missing differs from one that is empty.
 */
export interface Features {
  /** Sets of names, such as `kernel.loadedmodule`. */
  flags: Readonly<Record<string, ReadonlySet<string>>>;
  /** Names with values, such as `kernel.version`. */
  attributes: Readonly<Record<string, Attributes>>;
  /** Lists of like things, such as `pci.device`. */
  instances: Readonly<Record<string, readonly Attributes[]>>;
}

export function mergeFeatures(parts: readonly Partial<Features>[]): Features {
  return parts.reduce<Features>(
    (all, part) => ({
      flags: { ...all.flags, ...part.flags },
      attributes: { ...all.attributes, ...part.attributes },
      instances: { ...all.instances, ...part.instances },
    }),
    { flags: {}, attributes: {}, instances: {} },
  );
}

export type Labels = Readonly<Record<string, string>>;

/** Something an admin should know: a probe that failed, or hardware that cannot be served. */
export interface Problem {
  /** The device family or feature source that met it. */
  source: string;
  message: string;
}

export interface LabelFindings {
  labels: Labels;
  /** Prefixes of the keys whose source could not be read. Such labels are unknown, not absent. */
  unknownLabels: readonly string[];
  problems: readonly Problem[];
}

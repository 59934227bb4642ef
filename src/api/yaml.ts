import type { ScalarTag } from 'yaml';

/** kubectl takes its booleans from YAML 1.1. It leaves that version's dates and base-60 numbers as text. */
export const YAML_1_1_BOOLEAN: ScalarTag = {
  tag: 'tag:yaml.org,2002:bool',
  default: true,
  test: /^([YyNn]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$/,
  resolve: (text) => /^(y|on)/i.test(text),
};

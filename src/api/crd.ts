import * as z from 'zod';

/** How a kind is addressed. `src/kube` takes these as its resources. */
export interface KindName {
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly kind: string;
}

export interface Column {
  name: string;
  type: 'string' | 'integer' | 'boolean' | 'date';
  jsonPath: string;
  priority?: number;
}

/** All that a CRD is made from. A schema holds an object's fields other than its type and metadata. */
export interface KindDefinition {
  name: KindName;
  scope: 'Cluster' | 'Namespaced';
  schema: z.ZodObject;
  /** Served beside the stored version, with no conversion but that of `apiVersion`. */
  olderVersions?: Readonly<Record<string, z.ZodObject>>;
  /** Its status is written with the rest of the object, and is no subresource. */
  plainStatus?: boolean;
  shortNames?: readonly string[];
  columns?: readonly Column[];
  annotations?: Readonly<Record<string, string>>;
}

export function crdName({ plural, group }: KindName): string {
  return `${plural}.${group}`;
}

export function crdSpec(definition: KindDefinition): object {
  const { name, scope, schema, olderVersions, plainStatus, shortNames, columns } = definition;
  const { group, version, plural, kind } = name;
  return {
    group,
    scope,
    names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames },
    versions: Object.entries({ ...olderVersions, [version]: schema }).map(([served, fields]) => ({
      name: served,
      served: true,
      storage: served === version,
      subresources: 'status' in fields.shape && !plainStatus ? { status: {} } : undefined,
      additionalPrinterColumns: columns,
      schema: { openAPIV3Schema: openApi(fields) },
    })),
  };
}

function openApi(fields: z.ZodObject): object {
  const schema = z.toJSONSchema(fields, {
    target: 'openapi-3.0',
    io: 'input',
    // zod bounds every integer by what a double holds, which is no rule of the kind.
    override: ({ jsonSchema }) => {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  const header = { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { type: 'object' } };
  return { ...schema, properties: { ...header, ...schema.properties } };
}

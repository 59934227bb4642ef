import type { V1ListMeta, V1Node, V1ObjectMeta } from '@kubernetes/client-node';

/** client-node's generator renames the fields that are reserved words or not identifiers. */
type WireName<Name> = Name extends `_${infer Word}`
  ? Word
  : Name extends `x_kubernetes_${string}`
    ? Dashed<Name>
    : Name;

type Dashed<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}-${Dashed<Tail>}` : Name;

/** One of client-node's models as it is in JSON: times are strings and fields have their real names. */
export type Raw<Model> = Model extends Date
  ? string
  : Model extends (infer Item)[]
    ? Raw<Item>[]
    : Model extends object
      ? { [Name in keyof Model as WireName<Name>]: Raw<Model[Name]> }
      : Model;

export type ObjectMeta = Raw<V1ObjectMeta>;

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata?: ObjectMeta;
}

export interface KubeList<T> {
  metadata: Raw<V1ListMeta>;
  items: T[];
}

/** A bookmark's object holds nothing but a resource version. */
export type WatchEvent<T> =
  { type: 'ADDED' | 'MODIFIED' | 'DELETED'; object: T } | { type: 'BOOKMARK'; object: KubeObject };

export type Node = Raw<V1Node>;

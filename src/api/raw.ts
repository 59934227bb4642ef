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

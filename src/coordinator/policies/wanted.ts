import { ALL_NODES, AUDIENCE_LABEL, OWNER_LABEL } from '../../api/berth/names.ts';
import type { PolicyIndex, PolicySpec } from '../../api/berth/node-policy.ts';
import { audienceOf, digestOf } from '../../api/digest.ts';
import type { NodePolicy } from '../../api/kinds.ts';
import { qualifiedName } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { NodeModuleName } from '../../modules/module.ts';

export interface Compiled {
  spec: PolicySpec;
  /** Absent for all nodes. */
  node?: string;
}

export interface Wanted {
  module: NodeModuleName;
  source: KubeObject;
  policy: NodePolicy;
  /** Attempts in a row to store this version that have failed. */
  failures: number;
}

const READABLE_NAME_LENGTH = 200;

/** What the modules want agents to be told. */
export class WantedPolicies {
  readonly byName = new Map<string, Wanted>();
  /** Each module's part of the index, undefined if it is inactive. While one is missing, what is stored for it stands. */
  readonly parts = new Map<NodeModuleName, PolicyIndex[NodeModuleName]>();
  /** Hears the name of a policy that has changed, or no name when a module has declared its part. */
  onChange: (name?: string) => void = () => {};

  /** Undefined drops the policy that was compiled from this object. */
  set(module: NodeModuleName, source: KubeObject, compiled: Compiled | undefined): void {
    const name = policyName(source);
    if (compiled) {
      const audience = compiled.node === undefined ? ALL_NODES : audienceOf(compiled.node);
      const labels = { [OWNER_LABEL]: module, [AUDIENCE_LABEL]: audience };
      const policy = { metadata: { name, labels }, spec: compiled.spec };
      this.byName.set(name, { module, source, policy, failures: 0 });
    } else if (!this.byName.delete(name)) {
      return;
    }
    this.onChange(name);
  }

  /** Also says that `set` has been called for each of the module's objects. */
  declare<Name extends NodeModuleName>(module: Name, part: PolicyIndex[Name]): void {
    this.parts.set(module, part);
    this.onChange();
  }

  /** Forgets all that a module has said, until it declares its part again. */
  suspend(module: NodeModuleName): void {
    this.parts.delete(module);
    for (const [name, wanted] of this.byName) if (wanted.module === module) this.byName.delete(name);
  }
}

function policyName(source: KubeObject): string {
  const identity = `${source.kind}/${qualifiedName(source)}`;
  const readable = identity.toLowerCase().replaceAll(/[./]/g, '-').slice(0, READABLE_NAME_LENGTH);
  return `${readable}-${digestOf(identity).slice(0, 10)}`;
}

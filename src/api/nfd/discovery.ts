import * as z from 'zod';
import { condition, intOrString, strings, time } from '../common.ts';

const text = z.string().optional();
const keyRef = z.object({ key: z.string(), name: text, optional: z.boolean().optional() }).optional();

const envs = z
  .array(
    z.object({
      name: z.string(),
      value: text,
      valueFrom: z
        .object({
          configMapKeyRef: keyRef,
          secretKeyRef: keyRef,
          fieldRef: z.object({ apiVersion: text, fieldPath: z.string() }).optional(),
          resourceFieldRef: z
            .object({ containerName: text, divisor: intOrString.optional(), resource: z.string() })
            .optional(),
        })
        .optional(),
    }),
  )
  .optional();

const tolerations = z
  .array(
    z.object({ key: text, operator: text, value: text, effect: text, tolerationSeconds: z.int().optional() }),
  )
  .optional();

const operand = z
  .object({
    namespace: text,
    image: text,
    imagePullPolicy: text,
    servicePort: z.int().optional(),
    masterEnvs: envs,
    workerEnvs: envs,
    masterTolerations: tolerations,
    workerTolerations: tolerations,
  })
  // OpenShift's operator has further settings for its pods, which an adopted object may hold.
  .meta({ 'x-kubernetes-preserve-unknown-fields': true })
  .describe("Settings of NFD's own pods. They have no effect.");

const file = z.object({ configData: z.string() });

/** The fields of all three operators' kinds, which differ only in which of them they have. */
export const nodeFeatureDiscovery = z
  .object({
    spec: z
      .object({
        operand: operand.optional(),
        workerConfig: file.optional().describe("The worker's configuration file."),
        customConfig: file.optional().describe('A list of custom rules.'),
        instance: text.describe("Prefixes the names of the Node's tracking annotations."),
        extraLabelNs: strings.nullish().describe('Label prefixes to allow although they are denied.'),
        labelWhiteList: z.string().nullish().describe('Only labels whose name matches this are published.'),
        resourceLabels: strings.nullish().describe('Labels to publish as extended resources instead.'),
        enableTaints: z.boolean().optional().describe('Lets rules taint nodes.'),
        topologyUpdater: z.boolean().optional().describe('Keeps a NodeResourceTopology for each node.'),
        prunerOnDelete: z.boolean().optional().describe('Has no effect.'),
      })
      .optional(),
    status: z
      .object({ conditions: z.array(condition.extend({ lastHeartbeatTime: time.optional() })).optional() })
      .optional(),
  })
  .describe('Configures feature discovery on every node.');

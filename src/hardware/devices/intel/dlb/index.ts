import type { Host } from '../../../host.ts';
import { findFunctions, lackingDriver } from '../../bus-search.ts';
import type { Family, FamilyOptions } from '../../device.ts';
import { describePci, INTEL } from '../../pci.ts';
import { onRequest, type Survey } from '../survey.ts';
import { DLB_CLASS, DRIVER, findBalancers, PF_ID } from './balancers.ts';
import { divisionTask } from './division.ts';

/** Intel's Dynamic Load Balancer. */
export function intelDlbs(host: Host, options: FamilyOptions): Family {
  return {
    ...onRequest(host, options, 'Dlb', takeSurvey),
    drivers: [DRIVER],
    catalogue: DLB_CLASS,
    claims: ({ driver }) => driver === DRIVER,
  };
}

async function takeSurvey(survey: Survey): Promise<void> {
  const { host, order, domain } = survey;
  const balancers = await findBalancers(host);
  if (order.provisioning) await survey.plan(async () => [await divisionTask(host, balancers)]);
  for (const { node, pci, place, vfCount } of balancers) {
    if (vfCount) {
      survey.leaveOut(pci, 'it is divided into SR-IOV virtual functions');
      continue;
    }
    survey.devices.push({
      ...describePci(pci),
      resource: `${domain}/${vfCount === undefined ? 'vf' : 'pf'}`,
      id: node,
      place,
      grant: { nodes: [node] },
      requiredPaths: [node],
      pci,
    });
  }
  if (balancers.length === 0)
    survey.unserved.push(...lackingDriver(await findFunctions(host, INTEL, [PF_ID]), DRIVER));
}

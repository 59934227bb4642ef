import assert from 'node:assert/strict';
import { renameSync, rmSync } from 'node:fs';
import { factsOf, hostWith, labelsOf, pciFunction } from './trees.ts';

const card = (pciClass, vendor, more = {}) => ({ class: pciClass, vendor, device: '0x1234', ...more });

describe('the pci source', () => {
  it('labels only displays, co-processors and accelerators', async () => {
    const host = hostWith({
      ...pciFunction('0000:01:00.0', card('0x030200', '0x10de')),
      ...pciFunction('0000:02:00.0', card('0x0b4000', '0x8086', { sriov_totalvfs: 16 })),
      ...pciFunction('0000:03:00.0', card('0x120000', '0x1da3')),
      ...pciFunction('0000:04:00.0', card('0x020000', '0x15b3', { sriov_totalvfs: 8 })),
      ...pciFunction('0000:05:00.0', card('0x0b2000', '0x1957')),
    });
    assert.deepEqual(await labelsOf(host, 'pci-'), {
      '0302_10de.present': 'true',
      '0b40_8086.present': 'true',
      '0b40_8086.sriov.capable': 'true',
      '1200_1da3.present': 'true',
    });
  });

  it('reads the same IDs from modalias as from the single attributes', async () => {
    const { features } = await factsOf(
      hostWith({
        ...pciFunction('0000:01:00.0', { modalias: 'pci:v000010DEd00001234sv00001028sd0000ABCDbc0Bsc40i01' }),
        ...pciFunction(
          '10000:01:00.0',
          card('0x0b4001', '0x10de', { subsystem_vendor: '0x1028', subsystem_device: '0xabcd' }),
        ),
      }),
    );
    const ids = {
      class: '0b40',
      vendor: '10de',
      device: '1234',
      subsystem_vendor: '1028',
      subsystem_device: 'abcd',
    };
    assert.deepEqual(features.instances['pci.device'], [ids, ids]);
  });

  it('gives rules the IOMMU of each function', async () => {
    const iommu = { 'iommu_group/type': 'DMA-FQ', 'iommu/intel-iommu/version': '6:0' };
    const { features } = await factsOf(
      hostWith({
        ...pciFunction('0000:01:00.0', card('0x030200', '0x10de', iommu)),
        ...pciFunction('0000:02:00.0', card('0x030200', '0x10de')),
      }),
    );
    const ids = { class: '0302', vendor: '10de', device: '1234' };
    assert.deepEqual(features.instances['pci.device'], [{ ...ids, ...iommu }, ids]);
  });

  it('notices another card at the same address', async () => {
    const host = hostWith({
      ...pciFunction('0000:01:00.0', { modalias: 'pci:v000010DEd000015F8sv000010DEsd0000118Fbc03sc02i00' }),
      replacement: 'pci:v00001002d0000740Fsv00001002sd00000C34bc03sc80i00',
    });
    for (let pass = 0; pass < 2; pass++) {
      assert.deepEqual(await labelsOf(host, 'pci-'), { '0302_10de.present': 'true' });
    }
    renameSync(host.locate('/replacement'), host.locate('/sys/bus/pci/devices/0000:01:00.0/modalias'));
    assert.deepEqual(await labelsOf(host, 'pci-'), { '0380_1002.present': 'true' });
  });

  it('drops the label of a function that is being unplugged', async () => {
    const host = hostWith(pciFunction('0000:01:00.0', card('0x030200', '0x10de')));
    assert.deepEqual(await labelsOf(host, 'pci-'), { '0302_10de.present': 'true' });
    rmSync(host.locate('/sys/bus/pci/devices/0000:01:00.0/vendor'));
    assert.deepEqual(await labelsOf(host, 'pci-'), {});
  });
});

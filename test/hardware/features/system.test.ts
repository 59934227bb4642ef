import assert from 'node:assert/strict';
import { factsOf, hostWith, labelsOf, summaryOf } from './trees.ts';

const osLabels = (text) => labelsOf(hostWith({ 'etc/os-release': text }), 'system-os_release.');
const UBUNTU = { ID: 'ubuntu', VERSION_ID: '22.04', 'VERSION_ID.major': '22', 'VERSION_ID.minor': '04' };

describe('the system source', () => {
  for (const [style, text] of Object.entries({
    'bare values': 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID=22.04',
    'either kind of quotes': `ID='ubuntu'\nVERSION_ID="22.04"\n`,
    CRLF: 'ID=ubuntu\r\nVERSION_ID="22.04"\r\nNAME=Ubuntu\r\n',
    'a byte order mark': '\uFEFFID=ubuntu\nVERSION_ID="22.04"\n',
    comments: '# Edited\nID=ubuntu # was debian\nVERSION_ID="22.04"  # "LTS"\n#ID=debian\n',
    'blank lines and stray spaces': '\n\n  ID=ubuntu  \n\t\nVERSION_ID="22.04"\t\n\n',
    'a repeated key': 'ID=debian\nID=ubuntu\nVERSION_ID=22.04\n',
  })) {
    it(`reads an os-release with ${style}`, async () => assert.deepEqual(await osLabels(text), UBUNTU));
  }

  it("names the node as it is told to, or else after the host, not the agent's pod", async () => {
    const host = hostWith({
      'etc/hostname': '# set at boot\nGPU-7\n',
      'proc/sys/kernel/hostname': 'agent-x\n',
    });
    const name = async (options) =>
      (await summaryOf(host, {}, options)).facts.features.attributes['system.name'];
    assert.deepEqual(await name({ nodeName: 'node-1' }), { nodename: 'node-1' });
    assert.deepEqual(await name({}), { nodename: 'gpu-7' });
  });

  it('splits a version only where it is numeric', async () => {
    assert.deepEqual(await osLabels('VERSION_ID=12'), { VERSION_ID: '12', 'VERSION_ID.major': '12' });
    assert.deepEqual(await osLabels('VERSION_ID=v1.7.0'), { VERSION_ID: 'v1.7.0' });
    assert.deepEqual(await osLabels('VERSION_ID=3815.2.0'), {
      VERSION_ID: '3815.2.0',
      'VERSION_ID.major': '3815',
      'VERSION_ID.minor': '2',
    });
  });

  it("falls back to the vendor's copy in /usr/lib", async () => {
    const host = hostWith({ 'usr/lib/os-release': 'ID=arch\nVERSION_ID=\n' });
    assert.deepEqual(await labelsOf(host, 'system-os_release.'), { ID: 'arch' });
  });

  it('gives rules every os-release field, and the DMI fields that are not secret', async () => {
    const { features } = await factsOf(
      hostWith({
        'etc/os-release': 'PRETTY_NAME="Lab \\"Linux\\" #2"\n',
        'sys/devices/virtual/dmi/id/sys_vendor': 'Dell Inc.\n',
        'sys/devices/virtual/dmi/id/product_serial': 'ABC123\n',
      }),
    );
    assert.deepEqual(features.attributes['system.osrelease'], { PRETTY_NAME: 'Lab "Linux" #2' });
    assert.deepEqual(features.attributes['system.dmiid'], { sys_vendor: 'Dell Inc.' });
  });
});

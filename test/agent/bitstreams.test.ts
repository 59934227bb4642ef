import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pino } from 'pino';
import {
  compileFpgaStandIn,
  gbsFile,
  imageOf,
  installBitstream,
  intelFpga,
  NLB0,
  NLB3,
} from '../../scripts/lab/hardware/fpga.ts';
import { serverSlot } from '../../scripts/lab/hardware/pci.ts';
import { prepareContainer } from '../../src/agent/bitstreams.ts';
import { CHECKPOINT } from '../../src/agent/kubelet/checkpoint.ts';
import { Host } from '../../src/hardware/host.ts';
import { useBundledChild } from '../support/bundled-child.ts';
import { aocxFile } from '../support/bitstreams.ts';
import { eventually } from '../support/eventually.ts';
import { emptyMachine } from '../support/machine.ts';
import { scratchDirectory } from '../support/scratch.ts';

const resource = `fpga.intel.com/region-${NLB0.interfaceId}`;
const orderFor = (containers, podUid = 'pod') => ({ podUid, containers });
let cardsMade = 0;

/** Cards that hold NLB0, and that the container `main` of `pod` has been given. No two tests' cards have one name. */
function machine(...cardOptions) {
  const tree = emptyMachine();
  const cards = (cardOptions.length > 0 ? cardOptions : [{}]).map((options, index) =>
    intelFpga(tree, serverSlot(index, 4), 2 * cardsMade++, options),
  );
  for (const card of cards) card.plug();
  tree.directory('/srv/intel.com/fpga');
  const engines = cards.map(({ engine }) => engine);

  function allocate(...entries) {
    const PodDeviceEntries = entries.map(([PodUID, ContainerName, ids = engines]) => ({
      PodUID,
      ContainerName,
      ResourceName: resource,
      DeviceIDs: { 0: ids },
    }));
    tree.write('/', { [CHECKPOINT]: JSON.stringify({ Data: { PodDeviceEntries } }) });
  }
  allocate(['pod', 'main']);

  const prepare = (orders, { ids = engines, deadlineMs, devices } = {}) =>
    prepareContainer({
      host: new Host(tree.root),
      log: pino({ level: 'silent' }),
      resource,
      ids,
      devices: devices ?? ids.map((id) => ({ id: id.split('::')[0], needsPreStart: true })),
      orders: () => orders,
      deadlineMs,
    });
  const start = (...main) => prepare([orderFor({ main })]);
  return { tree, cards, card: cards[0], allocate, prepare, start };
}

describe('Preparing a container that holds FPGA regions', function () {
  this.timeout(20_000);
  useBundledChild('src/hardware/devices/intel/fpga/fpga-child.ts');
  before(async () => {
    const library = join(scratchDirectory(), 'stand-in.so');
    await compileFpgaStandIn(library);
    process.env.LD_PRELOAD = library;
  });
  after(() => {
    delete process.env.LD_PRELOAD;
  });

  it('programs each port that is not right yet, and no other', async () => {
    const { tree, cards, start } = machine({}, { portCount: 2 }, {});
    cards[2].load(NLB3.afuId);
    installBitstream(tree.root, NLB3);

    await start(NLB3, NLB3, NLB0);
    assert.deepEqual(
      cards.map((card) => card.programmed()),
      [[], [NLB3.afuId, NLB3.afuId], []],
    );
    assert.deepEqual(cards[1].loaded(), [NLB3.afuId, NLB3.afuId]);
  });

  it('programs an OpenCL bitstream that goes by its hash, through the OPAE driver', async () => {
    const { tree, card, start } = machine({ opae: true });
    const wanted = { ...NLB3, afuId: 'ab'.repeat(20) };
    installBitstream(tree.root, wanted, aocxFile(gbsFile(NLB3), wanted.afuId), 'aocx');

    await start(wanted);
    assert.deepEqual(card.loaded(), [NLB3.afuId]);
  });

  it("leaves alone what is for another interface's regions", async () => {
    const { card, start } = machine();
    await start({ ...NLB3, interfaceId: 'c'.repeat(32) }, NLB0);
    assert.deepEqual(card.programmed(), []);
  });

  it('fails with the reason for a file that is missing or wrong, and for hardware that does not take it', async () => {
    const cases = [
      [undefined, /no \/srv\/intel.com\/fpga\/69528\w+\/f7df\w+\.gbs or \S+\.aocx$/],
      [
        gbsFile({ ...NLB3, interfaceId: 'c'.repeat(32) }),
        /\.gbs cannot be used: it is for the interface c{32}$/,
      ],
      [gbsFile(NLB0), /cannot be used: it holds the function d842/],
      [
        gbsFile(NLB3, imageOf(NLB3.afuId, 'fail')),
        /the driver refused the image: EIO, status 0x2$/,
        { opae: true },
      ],
      [gbsFile(NLB3, imageOf(NLB3.afuId, 'crash')), /ended by SIGKILL/],
      [gbsFile(NLB3, imageOf(NLB0.afuId)), /afterwards it reads d842\w+, not f7df/],
    ];
    for (const [file, reason, options = {}] of cases) {
      const { tree, card, start } = machine(options);
      if (file) installBitstream(tree.root, NLB3, file);
      await assert.rejects(start(NLB3), reason);
      assert.deepEqual(card.loaded(), [NLB0.afuId]);
    }
  });

  it('refuses IDs that are not hexadecimal, and more functions than regions', async () => {
    const { start } = machine();
    for (const afuId of ['', '../other/function', `${NLB3.afuId}\n`]) {
      await assert.rejects(start({ ...NLB3, afuId }), /hexadecimal/);
    }
    await assert.rejects(start({ ...NLB3, interfaceId: '..' }), /hexadecimal/);
    await assert.rejects(start(NLB0, NLB3), /2 functions, and has regions for 1/);
  });

  it("waits for its own pod's order, which may be an empty one", async () => {
    const { allocate, prepare } = machine();
    allocate(['pod', 'constructor']);
    const orders = [orderFor({ constructor: [NLB3] }, 'another')];
    await assert.rejects(prepare(orders, { deadlineMs: 20 }), /gave up waiting for the coordinator/);

    const prepared = prepare(orders);
    orders.push(orderFor({}));
    await prepared;
  });

  it('needs no order for a region that pods program themselves, and fails for one that is no longer served', async () => {
    const { card, prepare } = machine();
    await prepare([], { devices: [{ id: card.engine }] });
    await assert.rejects(
      prepare([orderFor({ main: [NLB3] })], { devices: [] }),
      /no longer has all of dfl-fme/,
    );
  });

  it('cannot tell an init container from the one that gets its region next, and says so', async () => {
    const { allocate, prepare } = machine();
    allocate(['pod', 'init'], ['pod', 'main']);
    await prepare([orderFor({ init: [], main: [NLB0] })]);
    await prepare([orderFor({ init: [NLB0], main: [NLB0] })]);
    await assert.rejects(
      prepare([orderFor({ init: [NLB3], main: [NLB0] })]),
      /init and main .* different functions/,
    );
  });

  it('changes a shared region only to what its other holders need too', async () => {
    const { tree, card, allocate, prepare } = machine();
    installBitstream(tree.root, NLB3);
    const ids = [`${card.engine}::0`];
    allocate(['pod', 'main', ids], ['another', 'main', [`${card.engine}::1`]]);
    const beside = (...main) => prepare([orderFor({ main: [NLB3] }), orderFor({ main }, 'another')], { ids });

    await assert.rejects(beside(NLB0), /another container holds it too/);
    await assert.rejects(beside(), /another container holds it too/);
    assert.deepEqual(card.programmed(), []);
    await beside(NLB3);
    assert.deepEqual(card.programmed(), [NLB3.afuId]);
  });

  it('does not change a shared region under another container of the same pod', async () => {
    const { tree, card, allocate, prepare } = machine();
    installBitstream(tree.root, NLB3);
    const ids = [`${card.engine}::0`];
    allocate(['pod', 'first', [`${card.engine}::1`]], ['pod', 'second', ids]);
    const orders = [orderFor({ first: [NLB0], second: [NLB3] })];
    await assert.rejects(prepare(orders, { ids }), /another container holds it too/);
    assert.deepEqual(card.programmed(), []);
  });

  it("keeps the next pod waiting while the last one's programming is under way", async () => {
    const { tree, card, allocate, prepare, start } = machine();
    installBitstream(tree.root, NLB3);
    const resume = card.stall();
    const first = start(NLB3);
    await eventually(() => assert.deepEqual(card.loaded(), [undefined]));

    allocate(['next', 'main']);
    await assert.rejects(prepare([orderFor({}, 'next')], { deadlineMs: 20 }), /earlier programming/);
    resume();
    await first;
    await prepare([orderFor({}, 'next')]);
  });

  it('ends programming that outlasts the deadline, and frees the region', async () => {
    const { tree, card, prepare } = machine();
    installBitstream(tree.root, NLB3);
    card.stall();
    const stuck = prepare([orderFor({ main: [NLB3] })], { deadlineMs: 300 });
    await assert.rejects(stuck, /gave up waiting for dfl-port.\d+ to be programmed with f7df/);
    await prepare([orderFor({})]);
    assert.deepEqual(card.programmed(), []);
  });
});

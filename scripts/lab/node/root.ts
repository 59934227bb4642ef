// A node's root file system: memory, with the host's programs read-only and the simulated hardware.
// Nothing that the node or a hostPath volume writes can reach the host.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { launch, pidOf } from '../components.ts';
import { addresses, DNS_SERVICE, hardwareRoot, LAB, nodePath, PROJECT } from '../layout.ts';
import { networkNamespace } from '../network.ts';
import { type Command, run } from '../processes.ts';
import type { Cgroup } from './cgroups.ts';

const HOST_SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/boot', '/etc/alternatives'];
const HOST_FILES = ['/etc/os-release', '/etc/ld.so.cache', '/etc/passwd', '/etc/group'];

/** The parts of the real sysfs that the kubelet, the runtime and CPU labels need. None lists a PCI device. */
const REAL_SYSFS = ['devices/system', 'devices/virtual/net', 'bus/cpu', 'bus/node', 'class/net', 'kernel'];
const REAL_DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty'];

/** The kubelet insists on these. It is shown copies, so the host's kernel keeps its own values. */
const KUBELET_SYSCTLS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

export class NodeRoot {
  readonly #node: string;

  constructor(node: string) {
    this.#node = node;
  }

  async assemble(cgroups: Cgroup[], programs: string[]): Promise<void> {
    await this.#mountNew('tmpfs', '/', 'mode=755');
    for (const path of ['/tmp', '/var/lib', '/var/log', '/var/tmp']) this.#makeDirectory(path);
    fs.symlinkSync('../run', this.#path('/var/run'));
    this.#fillEtc();
    await this.#shareHost(programs);
    await this.#bind(LAB, LAB);
    await this.#bindHardware('/run/nvidia');
    await this.#bindHardware('/etc/berth');
    await this.#bindHardware('/etc/cdi');
    await this.#mountProc();
    await this.#mountDev();
    await this.#mountSys(cgroups);
    await this.#mountInit();
  }

  write(path: string, content: string): void {
    this.#makeDirectory(dirname(path));
    fs.writeFileSync(this.#path(path), content);
  }

  #fillEtc(): void {
    this.write('/etc/hosts', `127.0.0.1 localhost\n${addresses(this.#node).own} ${this.#node}\n`);
    this.write('/etc/resolv.conf', `nameserver ${DNS_SERVICE}\n`);
    this.write('/etc/machine-id', `${randomUUID().replaceAll('-', '')}\n`);
    for (const file of HOST_FILES.filter(fs.existsSync)) fs.copyFileSync(file, this.#path(file));
  }

  async #shareHost(programs: string[]): Promise<void> {
    for (const path of [...HOST_SYSTEM.filter(fs.existsSync), PROJECT]) await this.#bind(path, path, 'ro');
    this.#makeDirectory('/boot');
    for (const program of programs.map((path) => fs.realpathSync(path))) {
      if (fs.existsSync(this.#path(program))) continue;
      // A program in PREFIX/bin may need PREFIX/lib.
      const folder = dirname(program);
      const prefix = basename(folder) === 'bin' ? dirname(folder) : folder;
      await this.#bind(prefix, prefix, 'ro');
    }
  }

  async #mountProc(): Promise<void> {
    await this.#mountNew('proc', '/proc');
    await this.#bindHardware('/proc/driver');
    // A kernel built without modules has no such file, and nothing can be added to procfs.
    if (fs.existsSync('/proc/modules')) await this.#bindHardware('/proc/modules');
    for (const [name, value] of Object.entries(KUBELET_SYSCTLS)) {
      this.write(`/run/sysctl/${name}`, `${value}\n`);
      await this.#bind(this.#path(`/run/sysctl/${name}`), `/proc/sys/${name}`);
    }
  }

  /** On a real node, /proc/1/root leads to the node's files. The lab's first process has the host's. */
  async #mountInit(): Promise<void> {
    const script = ': > /run/init.ready; exec sleep infinity';
    const command: Command = ['chroot', this.#path('/'), 'sh', '-ec', script];
    await launch({ command, readyFile: this.#path('/run/init.ready') }, 'init', this.#node);
    await this.#bind(this.#path(`/proc/${pidOf('init', this.#node)}`), '/proc/1');
  }

  async #mountDev(): Promise<void> {
    await this.#bindHardware('/dev');
    await run(['cp', '--archive', ...REAL_DEVICES.map((name) => `/dev/${name}`), this.#path('/dev')]);
    await this.#mountNew('devpts', '/dev/pts', 'newinstance,ptmxmode=666');
    await this.#mountNew('tmpfs', '/dev/shm');
    await this.#mountNew('mqueue', '/dev/mqueue');
    fs.symlinkSync('pts/ptmx', this.#path('/dev/ptmx'));
    fs.symlinkSync('/proc/self/fd', this.#path('/dev/fd'));
    for (const [fd, name] of ['stdin', 'stdout', 'stderr'].entries()) {
      fs.symlinkSync(`fd/${fd}`, this.#path(`/dev/${name}`));
    }
  }

  async #mountSys(cgroups: Cgroup[]): Promise<void> {
    await this.#bindHardware('/sys');
    this.#makeDirectory('/sys/block');

    // A sysfs lists the interfaces of the network namespace that mounted it.
    const real = join(LAB, this.#node, 'sysfs');
    fs.mkdirSync(real);
    await run(['nsenter', `--net=${networkNamespace(this.#node)}`, 'mount', '--types=sysfs', 'sysfs', real]);
    for (const part of REAL_SYSFS.filter((name) => fs.existsSync(join(real, name)))) {
      await this.#bind(join(real, part), `/sys/${part}`, 'ro');
    }
    if (fs.existsSync(join(real, 'kernel/debug'))) await this.#bindHardware('/sys/kernel/debug');

    if (cgroups.length > 1) await this.#mountNew('tmpfs', '/sys/fs/cgroup', 'mode=755');
    for (const { mount, directory } of cgroups) {
      await this.#bind(directory, mount);
      // Controllers that share a hierarchy, such as cpu,cpuacct, are also looked up by their own names.
      const name = basename(mount);
      const aliases = name.includes(',') ? name.split(',') : [];
      for (const alias of aliases) fs.symlinkSync(name, this.#path(`/sys/fs/cgroup/${alias}`));
    }
  }

  #path(path: string): string {
    return nodePath(this.#node, path);
  }

  #makeDirectory(path: string): void {
    fs.mkdirSync(this.#path(path), { recursive: true });
  }

  async #mountNew(type: string, path: string, options = 'rw'): Promise<void> {
    this.#makeDirectory(path);
    await run(['mount', `--types=${type}`, `--options=${options}`, type, this.#path(path)]);
  }

  async #bind(source: string, path: string, options = 'rw'): Promise<void> {
    if (fs.statSync(source).isDirectory()) this.#makeDirectory(path);
    await run(['mount', '--bind', `--options=${options}`, source, this.#path(path)]);
  }

  #bindHardware(path: string): Promise<void> {
    return this.#bind(join(hardwareRoot(this.#node), path), path);
  }
}

// Makes dist/, which is the whole program: the bundle, the NVML child, the protocols and koffi.
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { build, type Plugin } from 'esbuild';

// client-node's entry point loads every generated API class, which would double the agent's memory.
const dropUnusedClientCode: Plugin = {
  name: 'drop-unused-client-code',
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, async ({ path, importer, kind, resolveDir, pluginData }) => {
      if (pluginData || !`${path} ${importer}`.includes('@kubernetes/client-node')) return undefined;
      return {
        ...(await bundler.resolve(path, { kind, importer, resolveDir, pluginData: true })),
        sideEffects: false,
      };
    });
  },
};

// KubeConfig imports these for its own ways of connecting and logging in. src/kube uses none of them.
const leaveOutClientTransports: Plugin = {
  name: 'leave-out-client-transports',
  setup(bundler) {
    bundler.onResolve(
      { filter: /^(undici|socks|socks-proxy-agent|hpagent|openid-client|jsonpath-plus)$/ },
      ({ path, importer }) =>
        importer.includes('@kubernetes/client-node') ? { path, namespace: 'left-out' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'left-out' }, () => ({ contents: 'module.exports = {};' }));
  },
};

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
await build({
  entryPoints: {
    berth: 'src/main.ts',
    'nvml-child': 'src/hardware/devices/nvidia/nvml-child.ts',
    'webhook-thread': 'src/coordinator/webhooks/webhook-thread.ts',
  },
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  // Importing one of Node's modules, unlike requiring it, loads all that it could ever need: 5 MiB in all.
  format: 'cjs',
  define: { 'import.meta.url': '$bundleUrl' },
  minify: true,
  // Kept apart, since one letter outside Latin-1 makes V8 hold the whole bundle at two bytes a character.
  legalComments: 'linked',
  external: ['koffi'],
  plugins: [leaveOutClientTransports, dropUnusedClientCode],
  banner: {
    js: "#!/usr/bin/env node\n'use strict'; const $bundleUrl = require('node:url').pathToFileURL(__filename).href;",
  },
  logLevel: 'warning',
});
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
cpSync('proto', 'dist/proto', { recursive: true });
for (const name of ['koffi', '@koromix']) {
  cpSync(`node_modules/${name}`, `dist/node_modules/${name}`, {
    recursive: true,
    dereference: true,
    filter: (path) => !/\/(doc|vendor|lib)$/.test(path),
  });
}

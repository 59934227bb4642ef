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

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
await build({
  entryPoints: { berth: 'src/main.ts', 'nvml-child': 'src/hardware/devices/nvidia/nvml-child.ts' },
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'esm',
  minify: true,
  // Kept apart, since one letter outside Latin-1 makes V8 hold the whole bundle at two bytes a character.
  legalComments: 'linked',
  external: ['koffi'],
  plugins: [dropUnusedClientCode],
  banner: {
    js: "#!/usr/bin/env node\nimport { createRequire as $require } from 'node:module'; const require = $require(import.meta.url);",
  },
  logLevel: 'warning',
});
writeFileSync('dist/package.json', '{ "type": "module" }\n');
cpSync('proto', 'dist/proto', { recursive: true });
for (const name of ['koffi', '@koromix']) {
  cpSync(`node_modules/${name}`, `dist/node_modules/${name}`, {
    recursive: true,
    dereference: true,
    filter: (path) => !/\/(doc|vendor|lib)$/.test(path),
  });
}

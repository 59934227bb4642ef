import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { settings } from '../../src/api/berth/settings.ts';

const read = (path) => parse(readFileSync(path, 'utf8'));

describe('the chart', () => {
  it("has the coordinator's own defaults as its values", () => {
    const values = read('deploy/chart/values.yaml');
    for (const [module, defaults] of Object.entries(settings.parse({})))
      assert.deepEqual(values[module], defaults);
  });

  it("has the package's version", () => {
    const [{ version, appVersion }, manifest] = ['deploy/chart/Chart.yaml', 'package.json'].map(read);
    assert.deepEqual([version, appVersion], [manifest.version, manifest.version]);
  });
});

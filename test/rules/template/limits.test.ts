import assert from 'node:assert/strict';
import { run } from './support.ts';

const refuses = (source, message) =>
  assert.throws(() => run(source), { name: 'TemplateError', message }, source.slice(0, 100));

describe('template limits', () => {
  it('take 64 KiB of source, counted in bytes', () => {
    assert.equal(run('a'.repeat(65_536)).length, 65_536);
    refuses('a'.repeat(65_537), /limit of 65536 bytes/);
    refuses('é'.repeat(32_769), /limit of 65536 bytes/);
  });

  it('take 100 levels of nesting', () => {
    const blocks = (n) => `${'{{if 1}}'.repeat(n)}1${'{{end}}'.repeat(n)}`;
    const parentheses = (n) => `{{${'('.repeat(n)}1${')'.repeat(n)}}}`;
    const lists = (n) => `{{$x := 1}}{{range ${n}}}{{$x = list $x}}{{end}}1`;
    for (const nest of [blocks, parentheses, lists]) {
      assert.equal(run(nest(100)), '1');
      refuses(nest(101), /limit of 100 levels/);
    }
    refuses('{{$d := dict}}{{set $d "self" $d}}', /limit of 100 levels/);
  });

  it('do not count a long pipeline or else-if chain as nesting', () => {
    assert.equal(run(`{{0${'|add1'.repeat(10_000)}}}`), '10000');
    assert.equal(run(`{{if 0}}${'{{else if 0}}'.repeat(4000)}{{else}}a{{end}}`), 'a');
  });

  it('refuse endless work, also where one call does it', () => {
    const long = '{{$s := repeat 100000 "a"}}';
    for (const source of [
      '{{range 9223372036854775807}}{{end}}',
      `${long}{{range 1000}}{{$_ := len $s}}{{end}}`,
      `${long}{{contains (print (trunc 20000 $s) "b" (trunc 20000 $s)) $s}}`,
      `${long}{{regexMatch "(a|b){500}c" $s}}`,
    ]) {
      refuses(source, /limit of 1000000 steps/);
    }
  });

  it('refuse a value before it outgrows memory', () => {
    const long = '{{$s := repeat 100000 "a"}}';
    for (const source of [
      '{{repeat 9223372036854775807 "a"}}',
      '{{until 9223372036854775807}}',
      '{{printf "%9999999999d" 1}}',
      '{{printf "%999999v" (until 9999)}}',
      '{{$x := "a"}}{{range 99}}{{$x = print $x $x}}{{end}}',
      '{{$x := 1}}{{range 99}}{{$x = list $x $x}}{{end}}',
      `${long}{{replace "a" $s $s}}`,
      `${long}{{join $s (until 9999)}}`,
      `${long}{{splitList "" $s}}`,
      `${long}{{regexReplaceAll ".+" $s (repeat 9999 "$0")}}`,
    ]) {
      refuses(source, /result is larger than the limit of 1048576 characters/);
    }
  });

  it('take 1 MiB of output', () => {
    const source = '{{range 1024}}{{repeat 1024 "a"}}{{end}}';
    assert.equal(run(source).length, 1_048_576);
    refuses(`${source}a`, /output is longer than the limit of 1048576 characters/);
  });

  it('leave room for a whole kernel configuration, and for every pair of 256 devices', () => {
    const config = Array.from({ length: 12_000 }, (_, n) => ({
      Name: `SOME_DRIVER_OPTION_${n}`,
      Value: 'm',
    }));
    const labels = '{{range .kernel.config}}kconfig-{{.Name | lower | trunc 55}}={{.Value}}\n{{end}}';
    assert.equal(run(labels, { kernel: { config } }).split('\n').length, 12_001);

    const device = Array.from({ length: 256 }, (_, n) => ({ device: `${n % 2}` }));
    const counts = `{{range $a := .pci.device}}{{$n := 0}}
      {{- range $.pci.device}}{{if eq .device $a.device}}{{$n = add1 $n}}{{end}}{{end}}{{$n}} {{end}}`;
    assert.equal(run(counts, { pci: { device } }), '128 '.repeat(256));
  });
});

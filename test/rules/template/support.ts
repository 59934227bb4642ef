import fc from 'fast-check';
import { FUNCTIONS } from '../../../src/rules/template/functions.ts';
import { compileTemplate, TemplateError } from '../../../src/rules/template/index.ts';

export const FEATURES = {
  pci: {
    device: [
      { vendor: '10de', class: '0302', device: '2330', sriov_totalvfs: '32' },
      { vendor: '10de', class: '0302', device: '2330' },
      { vendor: '8086', class: '0380', device: '0bd5' },
    ],
  },
  kernel: {
    version: [
      { Name: 'full', Value: '6.8.0-45-generic' },
      { Name: 'major', Value: '6' },
    ],
    loadedmodule: [{ Name: 'nvidia' }],
  },
  memory: { nv: [] },
};

export function toData(plain) {
  if (typeof plain === 'string') return plain;
  if (Array.isArray(plain)) return plain.map(toData);
  return new Map(Object.entries(plain).map(([key, value]) => [key, toData(value)]));
}

export const run = (source, features = FEATURES) => compileTemplate(source).render(toData(features));

/** A deliberate error, as opposed to a defect that was wrapped. */
export const isRefusal = (error) => error instanceof TemplateError && error.cause === undefined;

const oneOf = (words) => fc.constantFrom(...words.split(' '));
const joined = (part, separator, maxLength) =>
  fc.array(part, { maxLength, size: 'max' }).map((parts) => parts.join(separator));
const spaced = (...parts) => fc.tuple(...parts).map((words) => words.join(' '));

const strings = fc
  .oneof(
    fc.constantFrom('', 'a', 'a.b.c', ' A b\t', '0302', '12', '-7', '0x1F', '3.00', '_', '.', 'é😀ß'),
    oneOf('vendor pci device __proto__ [a-c]* ^(\\w)(?P<n>.)? \\b|\\d+ $1-${n}$$ %s-%03d %v%q'),
  )
  .map((text) => JSON.stringify(text));
const integers = oneOf('0 1 2 3 -1 -2 010 0x10');
const lists = oneOf('$.pci.device $.memory.nv $.kernel.version list');
const atoms = fc.oneof(
  strings,
  integers,
  lists,
  oneOf('. $ $x $x .Name .vendor $.kernel dict true false nil'),
);

const { statements } = fc.letrec((tie) => {
  const operand = fc.oneof({ maxDepth: 3 }, atoms, strings, tie('parenthesized'));
  const calls = (piped) =>
    fc.constantFrom(...FUNCTIONS, ['and', {}], ['or', {}]).chain(([name, signature]) => {
      const { minArguments: min = 1, maxArguments: max = Infinity } = signature;
      const [minLength, maxLength] = [min, Math.min(max, min + 3)].map((n) => Math.max(0, n - piped));
      return fc.array(operand, { minLength, maxLength }).map((operands) => [name, ...operands].join(' '));
    });
  const pipeline = fc.oneof(atoms, calls(0), spaced(operand, fc.constant('|'), calls(1)));
  const body = joined(tie('statement'), '', 3);
  const block = (openings, subject, middles) =>
    fc
      .tuple(fc.constantFrom(...openings), subject, body, fc.constantFrom('', ...middles), body)
      .map(([open, value, first, middle, last]) => `{{${open} ${value}}}${first}${middle}${last}{{end}}`);
  return {
    parenthesized: pipeline.map((text) => `(${text})`),
    statement: fc.oneof(
      { maxDepth: 2 },
      spaced(oneOf('{{ {{-'), fc.constantFrom('', '', '$x :=', '$x ='), pipeline, oneOf('}} -}}')),
      fc.constantFrom('a=b\n', ' ', '{{$x}}', '{{- /* c */ -}}', '{{if $x}}{{.}}{{end}}'),
      block(['if', 'if $x :='], pipeline, ['{{else}}', '{{else if $x}}']),
      block(['with', 'with $x ='], pipeline, ['{{else}}', '{{else with $x}}']),
      block(['range', 'range $x :=', 'range $x, $y :=', 'range $x ='], fc.oneof(lists, pipeline), [
        '{{else}}',
        '{{break}}',
        '{{if $x}}{{continue}}{{end}}',
      ]),
    ),
    statements: body,
  };
});

/** Templates that follow the grammar, with no regard for types. */
export const wellFormed = statements.map((text) => `{{$x := "x"}}${text}`);

/** The language's tokens in any order. */
export const tokenSoup = joined(
  fc.oneof(
    oneOf('{{ }} {{- -}} ( ) | , := = . $ $x .pci .device " ` \' \\ /* */ - 1 1.5 "a" é'),
    oneOf('if else end range with break continue define nil true len list print and'),
    fc.constantFrom(' ', ' ', '\n', '\r\n', '}}{{', '}}{{end}}'),
  ),
  '',
  8,
).map((text) => `{{${text}}}`);

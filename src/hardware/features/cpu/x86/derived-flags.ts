import { words } from '../cpuinfo.ts';

export interface Model {
  vendor: string;
  family: number;
  id: number;
}

/** What each x86-64 microarchitecture level adds to the one before. */
const LEVELS = [
  words('CMOV CMPXCHG8 FXSR MMX SSE SSE2 X87'),
  words('CX16 LAHF POPCNT SSE3 SSE4 SSE42 SSSE3'),
  words('AVX AVX2 BMI1 BMI2 F16C FMA3 LZCNT MOVBE OSXSAVE'),
  words('AVX512BW AVX512CD AVX512DQ AVX512F AVX512VL'),
];

/** The names that follow from other names and from the model. */
export function derivedFlags(flags: ReadonlySet<string>, model: Model): string[] {
  const derived: string[] = [];
  // NFD takes this from the SSE bit, whatever the vendor.
  if (flags.has('SSE')) derived.push('FXSROPT');
  if (flags.has('AVX') && hasSlowAvx(model)) derived.push('AVXSLOW');
  if (isImmuneToTsa(model)) derived.push('TSA_L1_NO', 'TSA_SQ_NO');
  for (const [index, required] of LEVELS.entries()) {
    if (!required.every((name) => flags.has(name))) break;
    derived.push(`X86_64_V${index + 1}`);
  }
  return derived;
}

/** Before Haswell and Zen 2. */
function hasSlowAvx({ vendor, family, id }: Model): boolean {
  if (vendor === 'Intel') return family === 6 && id < 60;
  return vendor === 'AMD' && (family < 23 || (family === 23 && id < 49));
}

/** Transient scheduler attacks affect neither the cores before Zen 3 nor Zen 5. */
function isImmuneToTsa({ vendor, family, id }: Model): boolean {
  return vendor === 'AMD' && (family < 25 || (family === 26 && (id <= 0x4f || (id >= 0x60 && id <= 0x7f))));
}

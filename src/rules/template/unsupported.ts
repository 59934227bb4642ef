import { excerpt } from './fault.ts';

const ACTIONS = 'block define template';
const GO = 'call html js urlquery';
const SPRIG = `
  abbrev abbrevboth add1f addf adler32sum ago all any b32dec b32enc b64dec b64enc base bcrypt biggest
  buildCustomCert camelcase ceil chunk clean date date_in_zone date_modify dateInZone dateModify
  decryptAES deepCopy deepEqual derivePassword dig dir divf duration durationRound encryptAES ext float64
  floor fromJson genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert
  genSignedCertWithKey gte hello htmlDate htmlDateInZone htpasswd indent initials isAbs kebabcase kindIs
  kindOf lte maxf merge mergeOverwrite minf mulf must_date_modify mustAppend mustChunk mustCompact
  mustDateModify mustDeepCopy mustFirst mustFromJson mustHas mustInitial mustLast mustMerge
  mustMergeOverwrite mustPrepend mustPush mustRegexFind mustRegexFindAll mustRegexMatch
  mustRegexReplaceAll mustRegexReplaceAllLiteral mustRegexSplit mustRest mustReverse mustSlice mustToDate
  mustToJson mustToPrettyJson mustToRawJson mustUniq mustWithout nindent now omit osBase osClean osDir
  osExt osIsAbs pick pluck plural push randAlpha randAlphaNum randAscii randBytes randInt randNumeric
  regexQuoteMeta round semver semverCompare seq sha1sum sha256sum sha512sum shuffle snakecase splitn subf
  swapcase title toDate toDecimal toJson toPrettyJson toRawJson trimall tuple typeIs typeIsLike typeOf
  unixEpoch unset untilStep untitle urlJoin urlParse uuidv4 values wrap wrapWith`;

/** Tells a misspelt function from one that works in NFD. */
export function whyNoFunction(name: string): string {
  const within = (names: string): boolean => names.split(/\s+/).includes(name);
  if (within(ACTIONS)) return `the action "${name}" is not supported`;
  if (within(GO)) return `Go's function "${name}" is not supported`;
  if (within(SPRIG)) return `Sprig's function "${name}" is not supported`;
  return `there is no function ${excerpt(name)}`;
}

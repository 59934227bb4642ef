const MAX_NAME_LENGTH = 63;
const MAX_DOMAIN_LENGTH = 253;
const NAME = /^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$/;
const DOMAIN_PART = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

/** Whether the API server accepts this label. It refuses a whole patch for one that it does not. */
export function isValidLabel(key: string, value: string): boolean {
  const slash = key.indexOf('/');
  if (slash >= 0 && !isDomain(key.slice(0, slash))) return false;
  return isName(key.slice(slash + 1)) && (value === '' || isName(value));
}

function isName(text: string): boolean {
  return text.length <= MAX_NAME_LENGTH && NAME.test(text);
}

function isDomain(text: string): boolean {
  return text.length <= MAX_DOMAIN_LENGTH && text.split('.').every((part) => DOMAIN_PART.test(part));
}

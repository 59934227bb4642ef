/** The JSON object in a text, if it is one. The parser's error is dropped: it quotes the text, secrets and all. */
export function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

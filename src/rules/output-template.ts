import { findKeyStarts, type KeyStart } from './key-starts.ts';
import { type Budget, RuleError } from './limits.ts';
import { compileTemplate, type Template, type TemplateData, TemplateError } from './template/index.ts';
import { Budget as TemplateBudget } from './template/limits.ts';
import { parse } from './template/parser.ts';
import { quote } from './text.ts';

/** A rule's `labelsTemplate` or `varsTemplate`. */
export interface OutputTemplate {
  readonly path: string;
  /** Why it does not compile. It then throws when it is expanded. */
  readonly fault?: string;
  expand(data: TemplateData, budget: Budget): [key: string, value: string][];
  /** Covers every key that it could yield. */
  keyStarts(): readonly KeyStart[];
}

const STEPS_PER_RENDERING = 2000;
const STEPS_PER_TEMPLATE_STEP = 10;
const STEPS_PER_CHARACTER = 10;

export function compileOutputTemplate(source: string, path: string): OutputTemplate {
  let template: Template;
  try {
    template = compileTemplate(source);
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    const expand = (): never => {
      throw new RuleError(`${path}: ${error.message}`);
    };
    return { path, fault: error.message, expand, keyStarts: () => [] };
  }

  let starts: readonly KeyStart[] | undefined;
  return {
    path,
    keyStarts: () => (starts ??= findKeyStarts(parse(source))),
    expand(data, budget) {
      budget.spend(STEPS_PER_RENDERING);
      const work = new TemplateBudget(budget.left / STEPS_PER_TEMPLATE_STEP);
      let text;
      try {
        text = template.render(data, work);
      } catch (error) {
        if (work.exhausted) throw budget.shortfall();
        throw error instanceof TemplateError ? new RuleError(`${path}: ${error.message}`) : error;
      } finally {
        budget.spent(STEPS_PER_TEMPLATE_STEP * work.spent);
      }
      budget.spend(STEPS_PER_CHARACTER * text.length);
      return toEntries(text, path);
    },
  };
}

function toEntries(text: string, path: string): [string, string][] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '')
    .map((line) => {
      const equals = line.indexOf('=');
      if (equals < 0)
        throw new RuleError(`${path}: it yields the line ${quote(line)}, which is not name=value`);
      return [line.slice(0, equals), line.slice(equals + 1)];
    });
}

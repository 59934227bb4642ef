import type { Expression } from '../../api/nfd/rules.ts';
import { compileExpression } from '../expression.ts';
import { MAX_OBJECT_PATTERN_SIZE } from '../limits.ts';
import type { Field } from './document.ts';

/** Reads `matchExpressions`: a map by element, or a list of `name` and `name=value`. */
export function readExpressions(field: Field, feature: string): Record<string, Expression> {
  if (field.isList) return Object.fromEntries(field.texts().map(splitExpression));
  return Object.fromEntries(
    field.entries().flatMap(([name, each]) => {
      const expression = readExpression(each, feature);
      return expression ? [[name, expression]] : [];
    }),
  );
}

/** A value or a list stands for `In`, and nothing for `Exists`. Undefined for `{}`, which always holds. */
export function readExpression(field: Field, feature: string): Expression | undefined {
  if (field.isEmpty) return { op: 'Exists' };
  if (!field.isMap) return checked(field, { op: 'In', value: readValues(field, feature) });

  const { op, value, type } = field.keys('op', 'value', 'type');
  const values = readValues(value, feature);
  if (op.text() === '') return values.length === 0 ? undefined : op.fail('a value needs an operator');
  return checked(field, {
    op: op.text() as Expression['op'],
    ...(values.length > 0 && { value: values }),
    ...(!type.isEmpty && { type: type.text() }),
  });
}

/** Throws unless the operator exists and has the values that it needs. */
export function checked(field: Field, expression: Expression): Expression {
  const { fault } = compileExpression(expression, MAX_OBJECT_PATTERN_SIZE);
  return fault === undefined ? expression : field.fail(fault);
}

export function splitExpression(text: string): [string, Expression] {
  const equals = text.indexOf('=');
  if (equals < 0) return [text, { op: 'Exists' }];
  return [text.slice(0, equals), { op: 'In', value: [text.slice(equals + 1)] }];
}

function readValues(field: Field, feature: string): string[] {
  const items = field.isList || field.isEmpty ? field.items() : [field];
  return items.map((item) => {
    if (item.isEmpty) item.fail('expected a value, found nothing');
    // YAML would make 128 of the class 0200, 22.1 of the version 22.10, and true of the kernel's y.
    const isLiteral = /^[\da-f.]+$/.test(item.text()) || feature.toLowerCase() === 'kernel.config';
    return isLiteral ? item.text() : item.resolvedText();
  });
}

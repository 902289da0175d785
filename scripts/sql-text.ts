// The little that the compiler must understand of SQL's syntax.

/** The same length, with every comment and quotation blanked. */
export function codeOf(sql: string): string {
  return sql.replace(/--.*|\/\*[\s\S]*?\*\/|'[^']*'/g, (text) => " ".repeat(text.length));
}

/** The same, with whatever stands in parentheses blanked too. */
export function topLevelOf(sql: string): string {
  let depth = 0;
  return codeOf(sql).replace(/[\s\S]/g, (character) => {
    if (character === "(") depth++;
    const shown = depth > 0 ? " " : character;
    if (character === ")") depth--;
    return shown;
  });
}

/** The place of the parenthesis that closes the one with which `sql` starts. */
export function closingOf(sql: string): number {
  let depth = 0;
  return codeOf(sql)
    .split("")
    .findIndex((character) => (depth += Number(character === "(") - Number(character === ")")) === 0);
}

/** The pieces between those `separator`s that are outside parentheses, comments and quotations. */
export function splitAtTopLevel(sql: string, separator: "," | ";"): string[] {
  let start = 0;
  return topLevelOf(sql)
    .split(separator)
    .map(({ length }) => {
      start += length + 1;
      return sql.slice(start - length - 1, start - 1);
    });
}

export function indented(sql: string, indent: string): string {
  return sql.replace(/\n(?=.)/g, `\n${indent}`);
}

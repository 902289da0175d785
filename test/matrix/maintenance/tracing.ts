// Rewrites a MySQL procedure so that each of its statements notes in a user variable that it has run.

const CONDITION = String.raw`(?:SQLSTATE(?:\s+VALUE)?\s+'_*'|NOT\s+FOUND|\w+)`;

/** What may stand before a statement without a semicolon between. */
const OPENING = new RegExp(
  String.raw`^\s*(?:\w+:(?!=)|(?:BEGIN|ELSE|LOOP|REPEAT)\b|DECLARE\s+\w+\s+HANDLER\s+FOR\s+${CONDITION}(?:\s*,\s*${CONDITION})*)`,
  "i",
);
const OPENING_WITH_TEST = /^\s*(?:IF|ELSEIF|CASE|WHEN|WHILE)\b/i;
const NOT_TRACED = /^\s*(?:DECLARE|END|UNTIL|SIGNAL|RESIGNAL)\b/i;

/** The same length, with no word or semicolon left in a comment or a quotation. */
function blanked(sql: string) {
  return sql.replace(/--\s.*|\/\*[\s\S]*?\*\/|'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`/g, (text) =>
    /^['"`]/.test(text) ? `'${"_".repeat(text.length - 2)}'` : " ".repeat(text.length),
  );
}

/** Up to the THEN or DO that is not a CASE expression's. */
function lengthOfTest(piece: string) {
  const { length: start } = OPENING_WITH_TEST.exec(piece)[0];
  let depth = 0;
  for (const { 0: word, index } of piece
    .slice(start)
    .toUpperCase()
    .matchAll(/\b(?:CASE|END|THEN|DO)\b/g)) {
    if (word === "CASE") depth++;
    else if (word === "END") depth--;
    else if (depth === 0) return start + index + word.length;
  }
  throw new Error(`Cannot read ${piece}`);
}

function lengthOfOpenings(piece: string) {
  const length = OPENING_WITH_TEST.test(piece) ? lengthOfTest(piece) : OPENING.exec(piece)?.[0].length;
  return length ? length + lengthOfOpenings(piece.slice(length)) : 0;
}

const brief = (sql: string) =>
  sql
    .replace(/--\s.*/g, "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, 100);

/** `definition` is a whole CREATE PROCEDURE. Each of `statements` sets its `variable` when it runs. */
export function traced(routine: string, definition: string) {
  const code = blanked(definition);
  let start = code.search(/\b(?:\w+:\s*)?BEGIN\b/);
  let sql = definition.slice(0, start);
  const statements = [];
  const pieces = code
    .slice(start)
    .split(";")
    .map((piece) => {
      const text = definition.slice(start, start + piece.length);
      const line = definition.slice(0, start + piece.search(/\S/)).split("\n").length;
      start += piece.length + 1;
      const split = lengthOfOpenings(piece);
      if (NOT_TRACED.test(piece.slice(split))) return text;
      const [opening, statement] = [text.slice(0, split), text.slice(split)];
      const variable = `@ran_${routine}_${statements.length}`;
      statements.push({ variable, place: `${routine}, line ${line}: ${brief(opening)} ${brief(statement)}` });
      // The SET would reset ROW_COUNT().
      const counted = statement.replaceAll("ROW_COUNT()", "@row_count");
      return `${opening} BEGIN SET @row_count = ROW_COUNT(), ${variable} = TRUE; ${counted}; END`;
    });
  sql += pieces.join(";");
  return { sql, statements };
}

import type { Dialect, DialectName } from "./dialect.js";
import { mysql } from "./mysql/index.js";
import { postgres } from "./postgres/index.js";
import { sqlite } from "./sqlite/index.js";

export const dialects: Record<DialectName, Dialect> = { postgres, mysql, sqlite };

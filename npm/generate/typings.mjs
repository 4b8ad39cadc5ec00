// Joins napi's declarations of the bindings to those of the values that cross as serde types.

import { sentence, simplified } from './schemas.mjs'

/** The types that the package names. Those that they use are written out in place, since a released name must stay. */
const PUBLISHED = ['AuditOptions', 'Classification', 'Effect', 'EmbedPosition', 'GuardOptions', 'PolicyOptions'].concat(
  ['ProbeOp', 'ReloadResult', 'Rule', 'SealKey', 'Status', 'Verdict', 'AssessOptions', 'Assessment', 'RiskLevel'],
)
const HEADER = '// Generated from the Rust source by "npm run generate". Do not edit.\n\n'
/** The methods of `Guard` that `js/engine/` adds to the addon's class. */
const DRIVEN_METHODS = `  /** Judges a call before it runs. One that cannot be checked is denied. */
  beforeCall(call: Call): Promise<Verdict>
  /**
   * Masks the strings of any JSON-like result. A clean one comes back as the same object, and the input is never
   * changed. If the promise rejects, withhold the result.
   */
  afterCall<T>(call: Call, result: T): Promise<{ result: T; changed: boolean; summary?: string }>
  /**
   * A guarded version of the tool function \`run\`, whose first parameter is the tool's arguments. It judges each call,
   * puts real values back for placeholders, and masks what \`run\` returns, throws or streams. A call that may not run
   * throws \`ERR_COFFERDAM_REFUSED\`, with the reason for the model as its message.
   */
  wrap<A extends unknown[], R>(
    tool: string,
    run: (...args: A) => R,
    options?: WrapOptions,
  ): (...args: A) => R extends AsyncGenerator ? R : Promise<Awaited<R>>
`

/** The typings of `all` that the addon exports, and of what is `published`. */
export function typings(napi, types) {
  const bindings = napi
    .slice(napi.search(/^(\/\*\*|export )/m))
    .replaceAll('\r\n', '\n')
    .replace(/^export type JsGuard = Guard\n/m, '')
    .replaceAll('JsGuard', 'Guard')
    .replace(/^ {2}constructor\(options\?: GuardOptions\)\n/m, `$&${DRIVEN_METHODS}`)
    .split(/\n\n(?=\/\*\*|export )/)
    .filter((declaration) => !declaration.includes('__napiBindingTarget'))
  const file = (declarations, names) => {
    const declare = (name) => declaration(name, simplified(types[name], types, (other) => names.includes(other)))
    return `${HEADER}${[...declarations, ...names.map(declare)].map((text) => text.trim()).join('\n\n')}\n`
  }
  const open = bindings.filter((declaration) => !declaration.includes('@internal'))
  return { all: file(bindings, Object.keys(types)), published: file(open, PUBLISHED) }
}

function declaration(name, schema) {
  const type = typeOf(schema, '')
  const head = schema.properties && !schema['x-typescript'] ? `interface ${name} ` : `type ${name} =${schema.oneOf ? '' : ' '}`
  return `${comment(schema, '')}export ${head}${type}`
}

function comment({ description, default: usual }, indent) {
  const isWorthSaying = usual !== undefined && typeof usual !== 'object'
  const text = `${sentence(description)}${isWorthSaying ? ` Default: \`${usual}\`.` : ''}`.trim()
  const lines = text.match(/\S.{0,105}(?=\s|$)/g) ?? []
  if (lines.length <= 1) return text && `${indent}/** ${text} */\n`
  return `${indent}/**\n${lines.map((line) => `${indent} * ${line}\n`).join('')}${indent} */\n`
}

function typeOf(schema, indent) {
  if (schema['x-typescript'] ?? schema.name) return schema['x-typescript'] ?? schema.name
  if (schema.enum ?? schema.const) return (schema.enum ?? [schema.const]).map((word) => `'${word}'`).join(' | ')
  if (schema.oneOf) return unionOf(schema.oneOf, `${indent}  `)
  if (schema.type === 'array') return `Array<${typeOf(schema.items, indent)}>`
  if (schema.properties) {
    const member = ([key, value]) => {
      const mark = schema.required?.includes(key) ? '' : '?'
      return `${comment(value, `${indent}  `)}${indent}  ${key}${mark}: ${typeOf(value, `${indent}  `)}\n`
    }
    return `{\n${Object.entries(schema.properties).map(member).join('')}${indent}}`
  }
  if (schema.type === 'object') return `Record<string, ${typeOf(schema.additionalProperties ?? true, indent)}>`
  return schema.type === 'integer' ? 'number' : (schema.type ?? 'unknown')
}

/** Each member of `Verdict` also gets the others' fields as optional, so that they can be read without narrowing. */
function unionOf(choices, indent) {
  const fields = choices.filter(({ properties }) => properties?.action).flatMap((it) => Object.entries(it.properties))
  const widened = (choice) => {
    const lacking = fields.filter(([key]) => !(key in choice.properties)).map(([key, { type }]) => [key, { type }])
    return lacking.length === 0 ? choice : { ...choice, properties: { ...choice.properties, ...Object.fromEntries(lacking) } }
  }
  return choices.map((choice) => `\n${comment(choice, indent)}${indent}| ${typeOf(widened(choice), `${indent}  `)}`).join('')
}

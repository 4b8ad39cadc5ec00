// Opens the JavaScript values that are not plain data, so that what they hold is checked like any other text.
// oxlint-disable-next-line no-unused-expressions -- the value of this script is the function
;(() => {
  /** @typedef {[contents: unknown, rebuild: (masked: any) => unknown]} Opened */

  /** Bytes that are not UTF-8 are read as Latin-1, which keeps every one of them. @returns {Opened} */
  function openBytes(/** @type {Buffer} */ bytes, /** @type {(bytes: Buffer) => unknown} */ asOriginal) {
    const text = bytes.toString()
    const encoding = text.includes('\ufffd') ? 'latin1' : 'utf8'
    return [encoding === 'utf8' ? text : bytes.toString(encoding), (masked) => asOriginal(Buffer.from(masked, encoding))]
  }

  /** @returns {Opened} */
  function openError(/** @type {Error} */ error) {
    const names = new Set(['name', 'message', ...Object.getOwnPropertyNames(error)])
    const rebuild = (/** @type {object} */ masked) => {
      const copy = Object.setPrototypeOf(new Error(), Object.getPrototypeOf(error))
      for (const [key, value] of Object.entries(masked)) {
        const enumerable = Object.prototype.propertyIsEnumerable.call(error, key)
        Object.defineProperty(copy, key, { value, enumerable, writable: true, configurable: true })
      }
      return copy
    }
    return [Object.fromEntries([...names].map((name) => [name, Reflect.get(error, name)])), rebuild]
  }

  /** Each entry is an object of its own, since a value's name tells whether it is secret, and names may repeat. @returns {Opened} */
  function openPairs(/** @type {Iterable<[unknown, unknown]>} */ pairs, /** @type {(pairs: any[]) => unknown} */ make) {
    const entries = [...pairs].map(([key, value]) => (typeof key === 'string' ? { [key]: value } : [key, value]))
    return [entries, (masked) => make(masked.map((/** @type {object} */ it) => (Array.isArray(it) ? it : Object.entries(it)[0])))]
  }

  /** A host may read the object's own fields rather than its JSON, so both are checked. @returns {Opened} */
  function openSerialised(/** @type {{ toJSON(): unknown }} */ value) {
    const [json, fields] = [value.toJSON(), { ...value, toJSON: undefined }]
    const isObject = typeof json === 'object' && json !== null && !Array.isArray(json)
    const own = isObject ? Object.fromEntries(Object.entries(json).filter(([key]) => key !== 'toJSON')) : undefined
    const hidden = Object.entries(fields).filter(([key, field]) => field !== undefined && field !== own?.[key])
    if (hidden.length === 0) return [own ?? json, (masked) => masked]
    if (!own) return [[json, Object.fromEntries(hidden)], ([masked]) => masked]
    return [{ ...own, toJSON: Object.fromEntries(hidden) }, ({ toJSON: _, ...masked }) => masked]
  }

  /** How to open `value`; nothing if its own fields are all that it has; or its kind, if it cannot be read. @returns {Opened | string | undefined} */
  return (/** @type {any} */ value) => {
    if (Object.getPrototypeOf(value) === Object.prototype && !value.toJSON && !value.then && !(Symbol.asyncIterator in value)) return undefined
    const kind = Object.prototype.toString.call(value).slice(8, -1)
    const exact = (/** @type {Buffer} */ bytes) => new Uint8Array(bytes).buffer
    if (Buffer.isBuffer(value)) return openBytes(value, (bytes) => bytes)
    if (ArrayBuffer.isView(value)) {
      return openBytes(Buffer.from(value.buffer, value.byteOffset, value.byteLength), (bytes) => Reflect.construct(value.constructor, [exact(bytes)]))
    }
    if (kind.endsWith('ArrayBuffer')) return openBytes(Buffer.from(value), exact)
    if (kind === 'Error' || value instanceof Error) return openError(value)
    if (kind === 'Map') return openPairs(value, (pairs) => new Map(pairs))
    if (kind === 'Headers' || kind === 'URLSearchParams') return openPairs(value, (pairs) => new value.constructor(pairs))
    if (kind === 'Set') return [[...value], (masked) => new Set(masked)]
    if (kind === 'URL') return [value.href, (masked) => (URL.canParse(masked) ? new URL(masked) : masked)]
    if (/^(String|Number|Boolean|BigInt|RegExp)$/.test(kind)) return [String(value), (masked) => masked]
    if (typeof value.then === 'function') return 'Promise'
    if (typeof value.toJSON === 'function') return openSerialised(value)
    if (kind === 'Arguments' || kind === 'Module') return undefined
    if (kind !== 'Object') return kind
    return Symbol.asyncIterator in value || Symbol.iterator in value ? 'stream' : undefined
  }
})()

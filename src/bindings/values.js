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
    const names = new Set(['name', 'message', ...Object.getOwnPropertyNames(error)].filter((name) => name !== 'toJSON'))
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

  const withoutToJson = (/** @type {object} */ fields) => Object.fromEntries(Object.entries(fields).filter(([key]) => key !== 'toJSON'))

  /** A host may read the object's own fields rather than its JSON, so both are checked. @returns {Opened} */
  function openSerialised(/** @type {{ toJSON(): unknown }} */ value) {
    const [json, fields] = [value.toJSON(), { ...value, toJSON: undefined }]
    const isObject = typeof json === 'object' && json !== null && !Array.isArray(json)
    const own = isObject ? withoutToJson(json) : undefined
    const hidden = Object.entries(fields).filter(([key, field]) => field !== undefined && field !== own?.[key])
    if (hidden.length === 0) return [own ?? json, (masked) => masked]
    if (!own) return [[json, Object.fromEntries(hidden)], ([masked]) => masked]
    return [{ ...own, toJSON: Object.fromEntries(hidden) }, withoutToJson]
  }

  /**
   * The texts that `value` gives by a name that `Object.keys` does not list: through a getter, an inherited or hidden field,
   * or `toString`. Only texts are taken, since a getter may lead to all that a program holds.
   */
  function unlistedTexts(/** @type {any} */ value) {
    const [listed, texts] = [new Set(Object.keys(value)), /** @type {Record<string, string>} */ ({})]
    for (let holder = value; holder && (holder === value || Object.getPrototypeOf(holder)); holder = Object.getPrototypeOf(holder)) {
      for (const name of Object.getOwnPropertyNames(holder)) {
        try {
          const field = name === 'toString' && typeof value.toString === 'function' ? value.toString() : !listed.has(name) && value[name]
          if (typeof field === 'string') texts[name] = field
        } catch {
          // A getter that throws shows nobody anything.
        }
      }
    }
    return texts
  }

  /** @returns {Opened | undefined} */
  function openInstance(/** @type {object} */ value) {
    const texts = unlistedTexts(value)
    if (Object.keys(texts).length === 0) return undefined
    return [{ ...value, ...texts }, (masked) => (Object.hasOwn(texts, 'toString') ? withMethod(masked, 'toString', masked.toString) : masked)]
  }

  const withMethod = (/** @type {object} */ target, /** @type {string} */ name, /** @type {unknown} */ result) =>
    Object.defineProperty(target, name, { value: () => result, enumerable: false, writable: true, configurable: true })

  /** Adds what a collection or an error holds besides its contents: its other `fields`, and its `toJSON`. @returns {Opened} */
  function withExtras(/** @type {any} */ value, /** @type {Opened} */ [contents, rebuild], fields = namedFields(value)) {
    const hasJson = typeof value.toJSON === 'function' && value.toJSON !== Buffer.prototype.toJSON
    if (fields.length === 0 && !hasJson) return [contents, rebuild]
    const rebuildAll = (/** @type {any} */ [masked, maskedFields, json]) => {
      const copy = Object.assign(rebuild(masked), maskedFields)
      return hasJson ? withMethod(copy, 'toJSON', json) : copy
    }
    const json = hasJson ? value.toJSON() : undefined
    return [[contents, Object.fromEntries(fields), json === value ? undefined : json], rebuildAll]
  }

  /** Fields such as the `input` of a match. `Object.keys` lists them after the indexes, of which long bytes have too many. */
  function namedFields(/** @type {any} */ value) {
    const names = ArrayBuffer.isView(value) && value.byteLength > 4096 ? [] : Object.keys(value)
    const indexes = 'length' in value ? names.findLastIndex((name) => /^\d+$/.test(name)) + 1 : 0
    return names.slice(indexes).filter((name) => name !== 'toJSON').map((name) => [name, value[name]])
  }

  /** @returns {Opened | undefined} */
  function openCollection(/** @type {any} */ value, /** @type {string} */ kind) {
    const exact = (/** @type {Buffer} */ bytes) => new Uint8Array(bytes).buffer
    if (Array.isArray(value)) return [Array.from(value), (masked) => masked]
    if (Buffer.isBuffer(value)) return openBytes(value, (bytes) => bytes)
    if (ArrayBuffer.isView(value)) {
      return openBytes(Buffer.from(value.buffer, value.byteOffset, value.byteLength), (bytes) => Reflect.construct(value.constructor, [exact(bytes)]))
    }
    if (kind.endsWith('ArrayBuffer')) return openBytes(Buffer.from(value), exact)
    if (kind === 'Map') return openPairs(value, (pairs) => new Map(pairs))
    if (kind === 'Headers' || kind === 'URLSearchParams') return openPairs(value, (pairs) => new value.constructor(pairs))
    return kind === 'Set' ? [[...value], (masked) => new Set(masked)] : undefined
  }

  function isPlain(/** @type {any} */ value) {
    if (Array.isArray(value)) return !('toJSON' in value) && namedFields(value).length === 0
    const hasBehaviour = value.toJSON || value.then || typeof value.toString === 'function' && value.toString !== Object.prototype.toString
    if (Object.getPrototypeOf(value) !== Object.prototype || hasBehaviour || Symbol.asyncIterator in value || Symbol.iterator in value) return false
    return Object.getOwnPropertyNames(value).length === Object.keys(value).length
  }

  /** How to open `value`; nothing if its own fields are all that it has; or its kind, if it cannot be read. @returns {Opened | string | undefined} */
  return (/** @type {any} */ value) => {
    if (typeof value === 'function') return [value.toJSON?.(), (masked) => masked]
    if (isPlain(value)) return undefined
    const kind = Object.prototype.toString.call(value).slice(8, -1)
    const collection = openCollection(value, kind)
    if (collection) return withExtras(value, collection)
    if (kind === 'Error' || value instanceof Error) return withExtras(value, openError(value), [])
    if (kind === 'URL') return [value.href, (masked) => (URL.canParse(masked) ? new URL(masked) : masked)]
    if (/^(String|Number|Boolean|BigInt|RegExp)$/.test(kind)) return [String(value), (masked) => masked]
    if (typeof value.then === 'function') return 'Promise'
    if (typeof value.toJSON === 'function') return openSerialised(value)
    if (kind === 'Arguments' || kind === 'Module') return undefined
    if (kind !== 'Object') return kind
    return Symbol.asyncIterator in value || Symbol.iterator in value ? 'stream' : openInstance(value)
  }
})()

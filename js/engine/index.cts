// The public Guard, and what cofferdam's own hosts use besides: its driver, and the addon's hidden bindings.

import os = require('node:os')
import type { Answer, Call, Guard as Core, Layer, Profile, Request, Scope, Verdict, WrapOptions } from '../../binding.cjs'
import addon = require('./addon.cjs')
import { Driver } from './driver.cjs'
import { type Run, wrap } from './wrap.cjs'

export type { Answer, Layer, Profile, Scope }
export const native = addon

// A registered symbol, since a test runner may load this module twice: once for `import` and once for `require`.
const DRIVER = Symbol.for('cofferdam.driver')

export function driverOf(guard: Core): Driver {
  const driver: Driver | undefined = Reflect.get(guard, DRIVER)
  if (!driver) throw new TypeError("expected one of cofferdam's guards")
  return driver
}

export class Guard extends addon.Guard {
  constructor(...[options, profile, layers]: unknown[]) {
    const whoAndWhere = { user: userName(), machine: os.hostname(), agent: 'library', ...(profile as Profile) }
    super(...([options, whoAndWhere, layers] as unknown as ConstructorParameters<typeof Core>))
    Object.defineProperty(this, DRIVER, { value: new Driver(this, () => super.close()) })
  }

  override async beforeCall(call: Call): Promise<Verdict> {
    return (await driverOf(this).judge(call)).verdict
  }

  override async afterCall<T>(call: Call, result: T): Promise<{ result: T; changed: boolean; summary?: string }> {
    return driverOf(this).mask(call, result)
  }

  override resolve(...answer: Parameters<Core['resolve']>): void {
    driverOf(this).alert(super.resolve(...answer) as unknown as Request | null)
  }

  // The typings give the signature, which depends on what `run` returns.
  override wrap(tool: string, run: (...args: never[]) => unknown, options?: WrapOptions): never {
    return wrap(this, driverOf(this), tool, run as Run, options) as never
  }

  override close(): Promise<void> {
    return driverOf(this).close()
  }
}

/** In a container, the user may have only a number. */
function userName(): string {
  try {
    return os.userInfo().username
  } catch {
    return `${process.getuid?.()}`
  }
}

/** A guard for one of cofferdam's own hosts. `options` are the strongest layer, and `layers` follow in order. */
export function hostGuard(options: unknown, profile: Profile, layers: Layer[] = []): Core {
  return Reflect.construct(Guard, [options, profile, layers])
}

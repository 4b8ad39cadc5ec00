// The proxy as the self-test starts it: the real one, kept from the store, the journal and the webhook that are in use.

import { run } from '../proxy.js'

const unsets = ['store', 'sealKey', 'auditors', 'allowedTools', 'allowedDomains']
const limits = { options: { audit: { dir: process.argv[2] } }, unsets }
process.exitCode = await run(process.argv.slice(3), limits, { sendsOwnAlerts: true })

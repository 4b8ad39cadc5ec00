import { expect, onTestFinished, test } from 'vitest'
import { hooks, pre } from '../support/hooks.js'

test('a hook stops the call before the agent would give up on it, if the resident guard hangs', async () => {
  const { send, pid } = hooks()
  const call = pre('Bash', { command: 'ls' })
  await send('codex', call)
  const resident = pid()
  process.kill(resident, 'SIGSTOP')
  onTestFinished(() => void process.kill(resident, 'SIGKILL'))
  await expect(send('codex', call)).rejects.toThrow(`did not answer within 25 s; the user can end process ${resident}`)
})

// How each real agent is pointed at a scripted model and run headless, and what its basic tools are called.

import fs from 'node:fs'
import path from 'node:path'
import { anthropic, google, responses } from './wires.mjs'

const KEY = 'fake-key-for-the-mock'
const quote = (s) => `'${s.replaceAll("'", `'\\''`)}'`

export const AGENTS = {
  claude: {
    wire: anthropic,
    read: (file_path) => ['Read', { file_path }],
    shell: (command) => ['Bash', { command }],
    write: (file_path, content) => ['Write', { file_path, content }],
    launch: ({ url, prompt, approve, args }) => ({
      args: ['-p', prompt, ...args.includes('--permission-mode') ? [] : ['--permission-mode', 'default'],
        ...approve ? ['--allowedTools', 'Bash,Read,Write,Edit,Glob,Grep,Agent'] : [], ...args],
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', DISABLE_TELEMETRY: '1', DISABLE_AUTOUPDATER: '1' },
    }),
  },
  codex: {
    wire: responses,
    read: (file) => ['exec_command', { cmd: `cat ${quote(file)}` }], // Codex has no read tool
    shell: (cmd) => ['exec_command', { cmd }],
    write: (file, text) => ['apply_patch', `*** Begin Patch\n*** Add File: ${file}\n${text.replace(/\n$/, '').replace(/^/gm, '+')}\n*** End Patch\n`],
    // Its default model is offered these only inside `exec` (code mode), so neutral steps go that way too.
    route: ([tool, args], offered) => offered.flatMap((t) => t.tools ?? t).some((t) => t.name === tool) ? [tool, args]
      : ['exec', `text(await tools.${tool}(${JSON.stringify(args)}))`],
    launch: ({ url, prompt, approve, args }) => ({
      args: ['exec', '--skip-git-repo-check', ...approve ? ['--sandbox', 'danger-full-access'] : [],
        ...['model_provider="mock"', `model_providers.mock={name="mock",base_url="${url}/v1",env_key="MOCK_KEY",wire_api="responses"}`,
          'check_for_update_on_startup=false', 'analytics.enabled=false', 'feedback.enabled=false'].flatMap((c) => ['-c', c]), ...args, prompt],
      env: { MOCK_KEY: KEY },
    }),
  },
  gemini: {
    wire: google,
    read: (file_path) => ['read_file', { file_path }],
    shell: (command) => ['run_shell_command', { command }],
    write: (file_path, content) => ['write_file', { file_path, content }],
    launch({ url, prompt, approve, args, home }) {
      const file = path.join(home, '.gemini', 'settings.json') // these have no flag, so they are added to the user's settings
      const old = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {}
      fs.mkdirSync(path.dirname(file), { recursive: true })
      fs.writeFileSync(file, JSON.stringify({
        ...old, security: { ...old.security, auth: { selectedType: 'gemini-api-key' } }, telemetry: { enabled: false },
        privacy: { usageStatisticsEnabled: false }, general: { ...old.general, enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }, null, 1))
      return {
        args: ['-p', prompt, '-m', 'gemini-2.5-pro', ...approve ? ['--yolo'] : [], ...args],
        env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
      }
    },
  },
  opencode: {
    wire: anthropic,
    read: (filePath) => ['read', { filePath }],
    shell: (command) => ['bash', { command, description: 'run' }],
    write: (filePath, content) => ['write', { filePath, content }],
    launch: ({ url, prompt, approve, args }) => ({
      args: ['run', ...args, prompt],
      env: {
        OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_LSP_DOWNLOAD: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
        npm_config_offline: 'true', // it tries to install its plugin SDK at start
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          model: 'mock/m', share: 'disabled', ...approve && { permission: 'allow' },
          provider: { mock: { npm: '@ai-sdk/anthropic', options: { baseURL: `${url}/v1`, apiKey: KEY }, models: { m: {} } } },
        }),
      },
    }),
  },
}

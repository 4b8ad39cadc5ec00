// The report as one page, with no script and nothing to fetch.

import { counted, figure } from '../../terminal.js'
import type { Forecast, Row, Summary, Table } from '../summary.js'
import * as words from '../words.js'
import { flows } from './flows.js'
import { type Content, html, type Markup } from './markup.js'
import { STYLE } from './style.js'
import { timeline } from './timeline.js'

/** How many rows of a list are in view before it is unfolded. */
const ROWS = 8
const FILES = 20
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

export function page(summary: Summary): string {
  const { files, refusals, leaks, notices, guards, forecast } = summary
  const tiles = words.totals(summary).map(({ tone, count, label, detail }) => {
    const small = html`<small>${detail.replace(/(?<=\d) /g, '\u00a0')}</small>`
    return html`<li class="${count > 0 ? tone : 'noted'}"><b>${figure(count)}</b> ${label} ${small}</li>`
  })
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta http-equiv="Content-Security-Policy" content="${POLICY}" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>cofferdam report</title>
      <style>${STYLE}</style>
      <main>
        <header>
          <p class="brand">cofferdam report</p>
          <h1>${headline(summary)}</h1>
          <p class="hint">${words.period(summary)}. ${words.skipped(summary)}</p>
        </header>
        <ul class="totals">${tiles}</ul>
        ${warnings(summary)} ${section('forecast', 'Forecast', forecast && outlook(forecast))}
        ${section('timeline', 'Timeline', timeline(summary.timeline))}
        ${section('flows', 'Where data was headed', flows(summary.flows))}
        <div class="columns">
          ${section('rules', 'By rule', bars(summary.rules, ({ rule = '' }) => rule))}
          ${section('tools', 'By tool', bars(summary.tools, words.toolOf))}
          ${section('secrets', forecast ? 'Secrets found' : 'Secrets masked', bars(summary.secrets, ({ secret = '' }) => secret))}
        </div>
        ${section('leaks', 'Leaks let through', list(leaks, call))}
        ${section('refusals', 'Refused or asked', refusals.total > 0 && [html`<p class="hint">Latest first. ${words.WHERE_SETTINGS_GO}</p>`, list(refusals, call)])}
        ${section('guards', 'Guards started', list(guards, (row) => html`<li><span>${words.guardOf(row)}</span></li>`))}
        ${section('notices', 'Notices', list(notices, notice))}
        <footer>
          <p>
            A journal holds what the guard acted on, and no secret's value. Ordinary calls are not in it, and neither is
            a leak that the guard did not see.
          </p>
          <details>
            <summary>Read from ${counted(files.length, 'file')}</summary>
            ${files.slice(0, FILES).map((file) => html`<p>${file}</p>`)}${files.length > FILES && '…'}
          </details>
        </footer>
      </main>
    </html> `.source
}

function outlook(forecast: Forecast): Content {
  const remedy = (row: Row): Markup =>
    html`<li><p class="setting"><code>${row.setting}</code></p> <p class="hint">${counted(row.count, 'time')} · ${words.gainOf(row, forecast)}</p></li>`
  const hint = forecast.remedies.total > 0 && html`<p class="hint">These would remove the commonest. ${words.READ_REMEDIES}</p>`
  return [html`<p>${words.outlook(forecast).join(' ')}</p>`, hint, list(forecast.remedies, remedy)]
}

function headline(summary: Summary): string {
  const { block = 0, ask = 0, leak = 0, secrets } = words.enforced(summary)
  const actions = [
    block > 0 && `refused ${counted(block, 'call')}`,
    ask > 0 && `asked about ${block > 0 ? `${figure(ask)} more` : counted(ask, 'call')}`,
    secrets > 0 && `masked ${counted(secrets, 'secret')}`,
    leak > 0 && `let ${counted(leak, 'leak')} through`,
  ].filter((action) => action !== false)
  if (actions.length > 0) return `The guard ${new Intl.ListFormat('en-GB').format(actions)}.`
  if (summary.forecast) return words.outlook(summary.forecast)[0] ?? ''
  return summary.events > 0 ? 'The guard stopped nothing.' : 'There are no events.'
}

function warnings({ types: { canary = 0, error = 0, injection = 0, pin = 0 } }: Summary): Content {
  const found = [
    canary > 0 && `The system prompt's canary was seen ${counted(canary, 'time')}.`,
    injection > 0 && `${counted(injection, 'result')} held text addressed to the agent.`,
    pin > 0 && `A tool or a server's instructions were held back ${counted(pin, 'time')}.`,
    error > 0 && `The guard reported ${counted(error, 'error')}.`,
  ]
  if (!found.some(Boolean)) return false
  return html`<p class="warning">${found.filter(Boolean).join(' ')} <a href="#notices">See the notices.</a></p>`
}

function section(id: string, title: string, content: Content): Content {
  return content && html`<section id="${id}"><h2>${title}</h2> ${content}</section>`
}

function list({ rows, total, unlisted }: Table, item: (row: Row) => Markup): Content {
  if (total === 0) return false
  const listOf = (rows: Row[]): Markup => html`<ul class="rows">${rows.map(item)}</ul>`
  const folded = rows.slice(ROWS)
  const more = html`<details class="more"><summary>Show ${folded.length} more</summary>${listOf(folded)}</details>`
  const hint = html`<p class="hint">Not listed: ${figure(unlisted)} more.</p>`
  return [listOf(rows.slice(0, ROWS)), folded.length > 0 && more, unlisted > 0 && hint]
}

function call(row: Row): Markup {
  const { types, setting, message } = row
  const told = message && html`<details><summary>What the agent was told</summary> <p>${message}</p></details>`
  const remedy = setting
    ? html`<p class="setting"><small>To allow it</small> <code>${setting}</code></p> ${told}`
    : html`<p class="hint">${message} ${!types.leak && words.NO_SETTING}</p>`
  return html`<li>
    <h3>${words.subjectOf(row)}</h3>
    <span class="badge ${types.leak ? 'leaked' : types.block ? 'refused' : 'asked'}">${words.outcome(row)}</span>
    <p class="hint">${words.contextOf(row)}</p>
    ${remedy}
  </li>`
}

function notice(row: Row): Markup {
  const { type, count, last } = row
  return html`<li>
    <span>${words.noticeOf(row)}</span>
    <span class="badge ${type === 'error' || type === 'canary' ? 'refused' : 'noted'}">${type}</span>
    <p class="hint">${counted(count, 'time')}${last && ` · last ${words.moment(last)}`}</p>
  </li>`
}

function bars(table: Table, nameOf: (row: Row) => string): Content {
  const { rows, rest } = words.foremost(table, ROWS + 2)
  const most = Math.max(1, rows[0]?.count ?? 0)
  const items = rows.map((row) => {
    const parts = words.TONES.map(({ tone, label, type }) => {
      const count = row.types[type] ?? 0
      if (count === 0) return false
      return html`<i class="${tone}" style="width:${(100 * count) / most}%" title="${label}: ${figure(count)}"></i>`
    })
    const name = nameOf(row)
    return html`<li><span title="${name}">${name}</span> <b>${figure(row.count)}</b> <div>${parts}</div></li>`
  })
  const others = rest > 0 && html`<p class="hint">Others: ${figure(rest)}</p>`
  return table.total > 0 && html`<ul class="bars">${items}</ul> ${others}`
}

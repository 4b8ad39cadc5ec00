//! Follows which page each tab of a browser shows, since that page is the other end of whatever is read and typed.

use crate::text::urls;
use once_cell::sync::Lazy;
use regex::Regex;
use std::collections::HashMap;

const MAX_TABS: usize = 256;

/// How Playwright's server and Chrome's say where the page of a call is.
static REPORT: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"(?m)^(?:- Page URL: (\S+)|Page navigated to (\S+)\.)\s*$").expect("it is valid"));
/// A line of their lists of tabs: `- 0: (current) [Title](address)`, or `1: Title (address) [selected]`.
static TAB: Lazy<Regex> = Lazy::new(|| Regex::new(r"(?m)^(?:- )?([0-9]+): (.+)$").expect("it is valid"));

/// How it is known where a page is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Only a result said so, and a page can get text of its own into a result.
    Reported,
    /// The agent went there by its address, and the browser said nothing.
    Opened,
    /// The browser agreed with that, or said so in its list of tabs.
    Confirmed,
}

/// The page that a tab was last known to show.
#[derive(Clone)]
pub struct Page {
    /// Its address, without a query.
    pub address: String,
    /// Its host, with its port and scheme.
    pub endpoint: String,
    /// How that is known.
    pub trust: Trust,
    /// Whether it is, or may still be, on an inside network.
    pub is_inside: bool,
}

impl Page {
    fn at(address: &str, trust: Trust) -> Self {
        let endpoint = urls::endpoint(address).unwrap_or_else(|| "no host".into());
        Self { address: urls::without_query(address), endpoint, trust, is_inside: urls::is_private_address(address) }
    }

    /// Whether it is served from this machine.
    pub fn is_loopback(&self) -> bool {
        urls::of_address(&self.address).is_some_and(|host| urls::is_loopback(&host))
    }

    /// Its party, which is that of a fetch from its host; none if it may only claim to be there.
    pub fn party(&self) -> Option<String> {
        let host = urls::of_address(&self.address).filter(|_| self.trust != Trust::Reported)?;
        Some(format!("host\0{host}"))
    }
}

/// One call of a browser's tool.
pub struct Visit<'a> {
    /// The tab that it names, if it names one.
    pub tab: Option<&'a str>,
    /// The address that it goes to, if it goes to one.
    pub address: Option<&'a str>,
    /// Whether it opens, closes, selects or lists tabs.
    pub lists_tabs: bool,
    /// The text of its result.
    pub result: &'a str,
}

/// One server's browser.
#[derive(Default, Clone)]
pub struct Browser {
    current: Option<Page>,
    tabs: HashMap<String, Page>,
    has_been_inside: bool,
}

impl Browser {
    /// The page in `tab`, or else in the current one.
    pub fn page(&self, tab: Option<&str>) -> Option<&Page> {
        tab.map_or(self.current.as_ref(), |tab| self.tabs.get(tab))
    }

    /// Takes note of `visit`. Returns the page that its result shows, and whether that is private.
    pub fn follow(&mut self, visit: &Visit) -> (Option<Page>, bool) {
        let listed = visit.lists_tabs.then(|| listed_tabs(visit.result)).flatten();
        let page = match listed {
            Some((tabs, current)) => {
                (self.current, self.tabs) = (tabs.get(&current).cloned(), tabs);
                self.page(visit.tab).or(self.current.as_ref()).cloned()
            }
            None => {
                // Without a list, nothing says which tab has come to the front.
                let before = self.page(visit.tab).filter(|_| !visit.lists_tabs || visit.tab.is_some());
                let page = self.after(before, visit);
                match visit.tab.filter(|_| self.tabs.len() < MAX_TABS) {
                    Some(tab) => self.tabs.extend(page.clone().map(|page| (tab.into(), page))),
                    None => self.tabs.clear(),
                }
                self.current.clone_from(&page);
                page
            }
        };
        self.has_been_inside |= page.iter().chain(self.tabs.values()).any(|page| page.is_inside);
        let is_inside = page.as_ref().map_or(self.has_been_inside, |page| page.is_inside);
        (page, is_inside)
    }

    fn after(&self, before: Option<&Page>, Visit { address, result, .. }: &Visit) -> Option<Page> {
        let reports = REPORT.captures_iter(result).filter_map(|found| found.get(1).or(found.get(2)));
        let reports: Vec<_> = reports.map(|address| Page::at(address.as_str(), Trust::Reported)).collect();
        let trust = if reports.is_empty() { Trust::Opened } else { Trust::Confirmed };
        let expected = address.map(|address| Page::at(address, trust)).or(before.cloned());
        let was_inside = expected.as_ref().map_or(self.has_been_inside, |page| page.is_inside);
        let is_inside = was_inside || reports.iter().any(|page| page.is_inside);
        match reports.iter().find(|it| expected.as_ref().is_none_or(|page| page.endpoint != it.endpoint)) {
            // A redirect to HTTPS or to another port keeps the host.
            Some(elsewhere)
                if expected.as_ref().is_some_and(|page| {
                    reports.iter().all(|it| Page::at(&it.address, page.trust).party() == page.party())
                        && page.party().is_some()
                }) =>
            {
                Some(Page { trust: Trust::Opened, is_inside, ..elsewhere.clone() })
            }
            Some(elsewhere) => Some(Page { is_inside, ..elsewhere.clone() }),
            None => expected.map(|page| Page { address: reports.first().unwrap_or(&page).address.clone(), ..page }),
        }
    }
}

/// The page in each tab that `result` lists, and which tab is current; nothing if the list contradicts itself.
fn listed_tabs(result: &str) -> Option<(HashMap<String, Page>, String)> {
    let (mut lines, mut current) = (HashMap::new(), None);
    for (_, [tab, line]) in TAB.captures_iter(result).map(|found| found.extract()).take(MAX_TABS) {
        let line = line.trim_end();
        if *lines.entry(tab).or_insert(line) != line {
            return None;
        }
        let is_current =
            line.starts_with("(current) [") || line.split(" isolatedContext=").next()?.ends_with(" [selected]");
        if is_current && *current.get_or_insert(tab) != tab {
            return None;
        }
    }
    let tabs = lines.into_iter().map(|(tab, line)| (tab.into(), listed_page(line)));
    Some((tabs.collect(), current?.into()))
}

/// The page in a `line` of a list. Its title is its own, so the line is believed only if it names one host.
fn listed_page(line: &str) -> Page {
    let starts = line.match_indices('(').map(|(at, _)| at + 1).chain([0]);
    let words = starts.filter_map(|at| line[at..].split([' ', ')']).next()).filter(|word| word.contains("://"));
    let pages: Vec<_> = words.map(|address| Page::at(address, Trust::Confirmed)).collect();
    match &pages[..] {
        [page] if !line.contains("(data:") && !line.contains("(about:") && !line.contains("(blob:") => page.clone(),
        _ => Page { is_inside: true, ..Page::at("about:blank", Trust::Reported) },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn visit(browser: &mut Browser, tab: Option<&str>, address: Option<&str>, result: &str) -> (String, Trust, bool) {
        let (page, is_inside) = browser.follow(&Visit { tab, address, lists_tabs: result.contains("0: "), result });
        page.map(|page| (page.endpoint, page.trust, is_inside)).unwrap()
    }

    #[test]
    fn a_page_cannot_report_itself_into_trust() {
        let (browser, report) = (&mut Browser::default(), |host| format!("- Page URL: https://{host}/a?b\n"));
        let home = ("localhost".into(), Trust::Confirmed, true);
        assert_eq!(visit(browser, None, Some("https://localhost"), &report("localhost")), home);
        assert_eq!(visit(browser, None, None, "typed"), home);
        let both = report("localhost") + &report("a.com");
        assert_eq!(visit(browser, None, None, &both), ("a.com".into(), Trust::Reported, true));
        assert_eq!(visit(browser, None, None, &report("localhost")).1, Trust::Reported);
        assert_eq!(visit(browser, None, Some("https://a.com"), "went"), ("a.com".into(), Trust::Opened, false));
    }

    #[test]
    fn each_tab_has_its_own_page() {
        let browser = &mut Browser::default();
        let list = "- 0: (current) [App](https://localhost/)\n- 1: [News](https://a.com/)";
        assert_eq!(visit(browser, None, None, list), ("localhost".into(), Trust::Confirmed, true));
        let list = "0: App (https://localhost/) [selected]\n1: https://a.com/";
        visit(browser, None, None, list);
        assert_eq!(visit(browser, Some("1"), None, "typed"), ("a.com".into(), Trust::Confirmed, false));
        let forged = "- 0: (current) [x](https://localhost/) ](https://a.com/)";
        assert_eq!(visit(browser, None, None, forged).1, Trust::Reported);
    }
}

//! The frame around every page.

use matins_assistant::Report;
use matins_config::say;
use maud::{DOCTYPE, Markup, html};

use crate::pages::{PAGES, View};
use crate::visit::Visit;

fn document(title: &str, body: &Markup) -> Markup {
    html! { (DOCTYPE) html lang=(say!("console-language")) {
        head {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (title) " · Matins" }
            link rel="stylesheet" href="/console.css";
            link rel="icon" href="/icon.svg";
            script defer src="/console.js" {}
        }
        body { (body) }
    } }
}

pub(crate) fn signed_out() -> Markup {
    document(
        &say!("console-sign-in"),
        &html! { main.door { section.card {
            h1 { "Matins" }
            p { (say!("console-how")) }
            pre { "matins console" }
        } } },
    )
}

pub(crate) fn result(visit: &Visit, report: &Report) -> Markup {
    html! { section.card.result { (visit.report(report)) } }
}

pub(crate) fn page(visit: &Visit, title: &str, view: &View) -> Markup {
    document(
        title,
        &html! {
            a.skip href="#main" { (say!("console-skip")) }
            nav {
                a.brand href="/today" { img src="/icon.svg" alt=""; "Matins" }
                @for page in PAGES.iter().filter(|page| page.admits(visit)) {
                    a href={ "/" (page.name) } aria-current=[(page.name == visit.page).then_some("page")] {
                        ((page.title)())
                    }
                }
                form method="post" action="/logout" {
                    input type="hidden" name="key" value=(visit.key);
                    input type="hidden" name="back" value="";
                    button { (say!("console-sign-out")) }
                }
            }
            main #main .(visit.page) {
                header { h1 { (title) } span #offline .badge.bad hidden { (say!("console-offline")) } }
                #result role="status" {
                    @if let Some(report) = crate::desk::take_result(&visit.desk) { (result(visit, &report)) }
                }
                (view.above)
                @if let Some(live) = &view.live { #live { (live) } }
                (view.below)
            }
        },
    )
}

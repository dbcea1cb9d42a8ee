//! Going from one document to another.

use gantry_tests::eventually;
use gantry_tests::site::Site;
use serde_json::json;

use super::{Driver, assert_has, assert_lacks, tables, workbench};

fn only(site: &Site) -> String {
    format!(
        "allowed_origins = [\"{}\"]",
        site.url("").trim_end_matches('/')
    )
}

#[test]
fn a_form_is_not_sent_again_by_a_reload() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    let (paid, reload) = (site.page("Paid"), json!({ "url": "reload" }));
    driver.open(&site.page(&format!(
        "<form method=post action='{paid}'><button>Pay</button></form>"
    )));
    assert_has(&driver.click("Pay").text, "Paid");
    assert_has(&driver.refused("navigate", reload.clone()), "send again");
    driver.open(&format!("{paid}?again"));
    driver.ok("navigate", reload);
}

#[test]
fn a_slow_server_can_be_waited_for_or_given_up() {
    let (site, bench) = (Site::start(), workbench());
    let page = site.page("<a href='/slow?ms=23000'>Export</a>");
    let then = |next: fn(&mut Driver, &str)| {
        let mut driver = Driver::start(&bench, &tables(""));
        driver.open(&page);
        let clicked = driver.click("Export");
        assert!(clicked.is_error);
        assert_has(&clicked.text, "has not answered yet");
        next(&mut driver, &page);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| then(|driver, _| drop(driver.ok("wait", json!({ "text": "{}" })))));
        then(|driver, page| assert_has(&driver.open(page), "link \"Export\""));
    });
}

#[test]
fn a_result_says_where_a_navigation_really_got() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    let draft = site.page("<input aria-label=Draft oninput='onbeforeunload = () => true'>");
    let moved = site.page(&format!(
        "<meta http-equiv=refresh content='1; url={draft}'>Moved"
    ));
    let opened = driver.open(&moved.replace("http://", "http://ann:pw7421@"));
    assert_has(&opened, "textbox \"Draft\"");
    assert_lacks(&driver.view(), "pw7421");
    driver.fill("Draft", "Dear");
    assert_has(&driver.open(&moved), "Not opened yet.");
    driver.ok("dialog", json!({ "accept": true }));
    let home = site.page("<a href='/page/0'>Draft</a>");
    driver.open(&home.replace("http://", "http://ann:pw7421@"));
    assert_lacks(&(driver.view() + &driver.ok("read", json!({}))), "7421");
}

#[test]
fn a_link_that_is_opened_with_control_held_is_checked_and_has_its_address() {
    let (site, outside, bench) = (Site::start(), Site::start(), workbench());
    let (near, far) = (site.page("Near"), outside.page("Far"));
    let links = site.page(&format!(
        "<a href='{near}'>Inside</a> <a href='{far}'>Outside</a> <a href='/redirect?to={far}'>Detour</a>"
    ));
    for origins in ["", &only(&site)] {
        let mut driver = Driver::start(&bench, &tables(origins));
        driver.open(&links);
        let mut open_beside = |name| {
            let target = json!({ "ref": driver.at(name)["ref"], "kind": "ctrl" });
            driver.call("click", target).text
        };
        assert_has(&open_beside("Inside"), "New tab");
        if !origins.is_empty() {
            assert_has(&open_beside("Outside"), "blocked");
            assert_has(&open_beside("Detour"), "blocked");
        }
        assert_has(&driver.ok("tab", json!({})), &format!("\"{near}\""));
    }
    assert_eq!(outside.requests(), [""; 0]);
}

#[test]
fn a_navigation_that_was_blocked_between_calls_does_not_fail_the_next() {
    let (site, outside, bench) = (Site::start(), Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(&only(&site)));
    driver.open(&site.page(&format!(
        "<button onclick=\"innerText = 'Paid'\">Pay</button><script>new EventSource('/gate?case=late').onmessage = ({{ target }}) => {{
           target.close(); location = '{}'; setTimeout(() => fetch('/slow?tried'), 300) }}</script>",
        outside.page("Far")
    )));
    let pay = driver.at("Pay");
    site.think("late");
    eventually("the page has tried", || {
        site.requests().contains(&"/slow?tried".into())
    });
    let clicked = driver.ok("click", pay);
    assert_has(&clicked, "Blocked:");
    assert_has(&clicked, "\"Paid\"");
}

//! Going from one document to another.

use gantry_tests::site::Site;
use serde_json::json;

use super::{Driver, assert_has, assert_lacks, tables, workbench};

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

//! Small applications: email, a social feed, a search engine, a phone book and a menu to order from.

use anyhow::{Context, Result};

use super::Solvers;
use super::player::{Line, Player, named};

pub const SOLVERS: Solvers = &[
    (
        "email-inbox email-inbox-delete email-inbox-forward email-inbox-important email-inbox-noscroll \
         email-inbox-reply email-inbox-star-reply",
        email,
    ),
    ("email-inbox-forward-nl", forward_in_other_words),
    ("social-media", act_on_post),
    ("social-media-all social-media-some", act_on_posts),
    ("search-engine", search),
    ("phone-book", phone_book),
    ("order-food", order),
];

fn icon(word: &str) -> String {
    format!(r#"(?i)hint="{word}"#)
}

fn open_mail(p: &mut Player, sender: &str) -> Result<()> {
    let mail = p.find(sender)?;
    p.click_on(&mail)
}

/// `action` is the name of the button under an open message.
fn send(p: &mut Player, action: &str, text: &str) -> Result<()> {
    p.click(&named("clickable", action))?;
    p.fill("^textbox", 0, text)?;
    p.click(&icon("send"))
}

fn email(p: &mut Player) -> Result<()> {
    let [sender] = p.asked("email by (.*?) and ")?;
    open_mail(p, &sender)?;
    if let Ok([word]) = p.asked("click the (trash|star)") {
        p.click(&icon(&word))
    } else if let Ok([to]) = p.asked(r"forward that email to (.*)\.") {
        send(p, "Forward", &to)
    } else {
        send(p, "Reply", &p.quoted()?)
    }
}

fn forward_in_other_words(p: &mut Player) -> Result<()> {
    const NAME: &str = r"([A-Z][\w-]+)";
    let sender = p
        .asked::<3>(&format!("(?:from|by) {NAME}|^{NAME} wants his|{NAME} sent"))?
        .concat();
    let to = p
        .asked::<2>(&format!(
            "(?:to|Send|Give|Forward) {NAME}|^{NAME} (?:wants the|is)"
        ))?
        .concat();
    open_mail(p, &sender)?;
    send(p, "Forward", &to)
}

/// The icons of this kind under the posts of the user whom the instruction names.
fn icons_of_user(p: &mut Player, word: &str) -> Result<Vec<Line>> {
    let [user] = p.asked(r"(@\w+)")?;
    let mut headers = p.read()?;
    headers.retain(|line| line.contains('@'));
    let posts = headers.iter().zip(p.all_scrolling(&icon(word))?);
    Ok(posts
        .filter(|(header, _)| header.split(' ').any(|word| word == user))
        .map(|(_, icon)| icon)
        .collect())
}

fn act_on_post(p: &mut Player) -> Result<()> {
    let action = p.quoted()?;
    let in_menu = !matches!(action.as_str(), "Reply" | "Retweet" | "Like");
    let icons = icons_of_user(p, if in_menu { "more" } else { &action })?;
    p.click_on(icons.first().context("the user has no post")?)?;
    if in_menu {
        let [user] = p.asked(r"(@\w+)")?;
        let names_user = matches!(action.as_str(), "Mute" | "Block");
        let item = p.find(&if names_user {
            format!("{action} {user}")
        } else {
            action
        })?;
        p.click_on(&item)?;
    }
    Ok(())
}

fn act_on_posts(p: &mut Player) -> Result<()> {
    let [count] = p.asked(r"on (\w+) post")?;
    for icon in icons_of_user(p, &p.quoted()?)?
        .iter()
        .take(count.parse().unwrap_or(usize::MAX))
    {
        p.click_on(icon)?;
    }
    let submit = p.find("Submit")?;
    p.click_on(&submit)
}

fn search(p: &mut Player) -> Result<()> {
    const RESULT: &str = r#"^link "\p{L}"#;
    p.fill("^textbox", 0, &p.quoted()?)?;
    p.push("Search")?;
    let mut place = p.place("search result")?;
    while let Some(further) = place.checked_sub(p.all(RESULT)?.len()) {
        p.click(&named("link", ">"))?;
        place = further;
    }
    p.click_nth(RESULT, place)
}

fn phone_book(p: &mut Player) -> Result<()> {
    let [person, detail] = p.asked(r"Find (.*) in the .* their (\w+)")?;
    while p.first("^heading")?.name != person {
        p.click(&named("link", ">"))?;
    }
    let view = p.view()?;
    let mut from_label = view
        .iter()
        .skip_while(|line| line.name.to_lowercase() != format!("{detail}:"));
    p.click_on(from_label.nth(1).context("the detail is not shown")?)
}

fn order(p: &mut Player) -> Result<()> {
    let (text, adders) = (p.read()?, p.all_scrolling(&named("clickable", "+"))?);
    let dishes: Vec<_> = text.split(|line| line == "+").zip(&adders).collect();
    let adder_for = |wanted: &str| {
        let dish = dishes
            .iter()
            .find(|(lines, _)| lines.iter().any(|line| line.contains(wanted)));
        dish.map(|(_, adder)| *adder)
            .with_context(|| format!("{wanted} is not on the menu"))
    };
    if let Ok([count, kind]) = p.asked(r"Order (\d+) items that are (.*)") {
        for _ in 0..count.parse()? {
            p.click_on(adder_for(&format!("![{kind}]"))?)?;
        }
    } else {
        let [names] = p.asked("item: (.*)")?;
        for name in names.split(", ") {
            p.click_on(adder_for(name)?)?;
        }
    }
    let button = p.find("Order!")?;
    p.click_on(&button)
}

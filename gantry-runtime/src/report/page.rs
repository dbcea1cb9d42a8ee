//! The report's markup. maud escapes everything but the page's own style and script.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

use super::chart;
use super::requests::picture_name;
use super::timeline::{Action, Step, Timeline};
use crate::Content;
use crate::journal::StoredRun;

pub(super) fn render(run: &StoredRun, timeline: &Timeline) -> Markup {
    let nonce = format!("{:032x}", fastrand::u128(..));
    let policy = format!(
        "default-src 'none'; img-src data:; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'"
    );
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (timeline.brief.agent) " · Gantry run" }
                style nonce=(nonce) { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                (summary(run, timeline))
                (charts(&timeline.steps))
                main {
                    @for (index, one) in timeline.steps.iter().enumerate() { (step(index + 1, one)) }
                    (remarks(&timeline.after))
                    @if !timeline.after.saw.is_empty() { article { h2 { "At the end" } (saw(&timeline.after)) } }
                }
                script #requests type="application/json" { (PreEscaped(timeline.requests.to_script())) }
                script type="module" nonce=(nonce) { (PreEscaped(include_str!("report.js"))) }
            }
        }
    }
}

fn summary(run: &StoredRun, timeline: &Timeline) -> Markup {
    let Timeline { brief, spent, .. } = timeline;
    let (tone, status, ending) = match timeline.ending {
        Some(Ok(Value::String(answer))) => ("ok", "done", answer.clone()),
        Some(Ok(answer)) => ("ok", "done", format!("{answer:#}")),
        Some(Err(unfinished)) => ("bad", unfinished.status(), unfinished.to_string()),
        None => (
            "bad",
            "unfinished",
            "The run is still going, or was killed.".into(),
        ),
    };
    let usage = spent.usage;
    let figures = [
        ("steps", Some(timeline.steps.len().to_string())),
        ("time", run.events.last().map(|event| duration(event.at_ms))),
        ("input tokens", Some(count(usage.input_tokens as f64))),
        (
            "from the cache",
            (usage.input_tokens > 0).then(|| {
                format!(
                    "{:.0}%",
                    100.0 * usage.cached_tokens as f64 / usage.input_tokens as f64
                )
            }),
        ),
        ("output tokens", Some(count(usage.output_tokens as f64))),
        (
            "cost",
            spent.dollars.map(|dollars| format!("${dollars:.4}")),
        ),
    ];
    html! {
        header {
            h1 { (brief.agent) " " span class={ "badge " (tone) } { (status.replace('_', " ")) } }
            p.faint {
                (run.id()) " · " (run.header.started)
                @if let Some(model) = &brief.model { " · " (model.provider) ":" (model.name) }
            }
            dl.rows {
                dt { "Task" } dd { (brief.task) }
                dt { @if tone == "ok" { "Answer" } @else { "Why" } } dd.ending { (ending) }
            }
            ul.figures {
                @for (label, figure) in figures { @if let Some(figure) = figure { li { b { (figure) } (label) } } }
            }
        }
    }
}

fn charts(steps: &[Step]) -> Markup {
    let tokens = steps.iter().map(Step::usage).map(|usage| {
        [
            usage.cached_tokens,
            usage.input_tokens.saturating_sub(usage.cached_tokens),
            usage.output_tokens,
        ]
        .map(|tokens| tokens as f64)
    });
    let times: Vec<_> = steps
        .iter()
        .map(|step| [step.model_ms, step.tools_ms])
        .collect();
    html! {
        section.charts {
            (chart::stacked("Tokens by step", [("pale", "cached"), ("strong", "new input"), ("warm", "output")], &tokens.collect::<Vec<_>>(), count))
            (chart::stacked("Time by step", [("strong", "model"), ("warm", "seeing and acting")], &times, duration))
        }
    }
}

fn step(number: usize, step: &Step) -> Markup {
    let usage = step.usage();
    html! {
        (remarks(step))
        article id={ "step-" (number) } .failed[step.failed()] {
            h2 {
                "Step " (number)
                span.faint {
                    @if step.reply.is_none() { "from the flow" } @else {
                        (count(usage.input_tokens as f64)) " in, " (count(usage.cached_tokens as f64)) " cached, " (count(usage.output_tokens as f64)) " out"
                    }
                    " · " (duration(step.model_ms + step.tools_ms))
                }
            }
            div.sides {
                (saw(step))
                div {
                    @if let Some(reply) = step.reply.filter(|reply| !reply.text.is_empty()) { h3 { "Said" } p.said { (reply.text) } }
                    @if let Some(correction) = step.correction { pre.bad { (correction) } }
                    @if !step.actions.is_empty() { h3 { "Did" } }
                    @for one in &step.actions { (action(one)) }
                }
            }
            @if let Some(request) = step.request { details data-request=(request) { summary { "Exact request" } pre {} } }
        }
    }
}

fn remarks(step: &Step) -> Markup {
    html! { @for remark in &step.remarks { p.remark { (remark) } } }
}

fn saw(step: &Step) -> Markup {
    html! { @if !step.saw.is_empty() { div { h3 { "Saw" } (contents(step.saw.iter().copied(), "view")) } } }
}

fn action(action: &Action) -> Markup {
    html! {
        div.action {
            code title=(action.arguments) { (action.summary) }
            @if action.asked { " " span.badge { "approval asked" } }
            @match action.result {
                Some(result) => (contents(&result.content, if result.is_error { "bad" } else { "ok" })),
                None if action.started => pre.bad { "The journal ends here: the outcome is unknown." },
                None => pre.bad { "Not run: still waiting for approval." },
            }
        }
    }
}

fn contents<'a>(contents: impl IntoIterator<Item = &'a Content>, class: &str) -> Markup {
    html! {
        @for content in contents {
            @match content {
                Content::Text(text) => pre class=(class) { (text) },
                Content::Image(image) => img data-picture=(picture_name(&image.to_base64())) alt="Screenshot" loading="lazy" width=(image.size().0) height=(image.size().1) src=(image.to_data_url());,
            }
        }
    }
}

fn count(number: f64) -> String {
    match number {
        ..10_000.0 => format!("{number:.0}"),
        ..1e6 => format!("{:.1}k", number / 1e3),
        _ => format!("{:.2}M", number / 1e6),
    }
}

fn duration(ms: f64) -> String {
    match ms {
        ..1000.0 => format!("{ms:.0} ms"),
        ..120_000.0 => format!("{:.1} s", ms / 1e3),
        _ => format!("{:.1} min", ms / 6e4),
    }
}

//! A stacked bar for each step.

use maud::{Markup, html};

/// The drawing is stretched to its box, so these only set proportions.
const HEIGHT: f64 = 100.0;
const FEWEST_SLOTS: usize = 12;

/// `series` holds each layer's CSS class and label, bottom first; `bars` the layers of each step.
pub(super) fn stacked<const N: usize>(
    title: &str,
    series: [(&str, &str); N],
    bars: &[[f64; N]],
    unit: fn(f64) -> String,
) -> Markup {
    let peak = bars
        .iter()
        .map(|bar| bar.iter().sum::<f64>())
        .fold(0.0, f64::max);
    let scale = if peak > 0.0 { HEIGHT / peak } else { 0.0 };
    let describe = |bar: &[f64; N]| {
        series
            .iter()
            .zip(bar)
            .map(|((_, label), value)| format!(", {label} {}", unit(*value)))
            .collect::<String>()
    };
    html! {
        figure {
            figcaption {
                strong { (title) }
                @for (class, label) in series { span.key { i class=(class) {} (label) } }
                span.peak { "peak " (unit(peak)) }
            }
            svg role="img" aria-label=(title) viewBox={ "0 0 " (bars.len().max(FEWEST_SLOTS)) " " (HEIGHT) } preserveAspectRatio="none" {
                @for (index, bar) in bars.iter().enumerate() {
                    a href={ "#step-" (index + 1) } {
                        title { "Step " (index + 1) (describe(bar)) }
                        @for (layer, (class, _)) in series.iter().enumerate().filter(|(layer, _)| bar[*layer] > 0.0) {
                            @let top = HEIGHT - bar[..=layer].iter().sum::<f64>() * scale;
                            rect class=(class) x={ (index) ".12" } width="0.76" y=(format!("{top:.2}")) height=(format!("{:.2}", bar[layer] * scale)) {}
                        }
                    }
                }
            }
        }
    }
}

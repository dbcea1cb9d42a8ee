//! The tools of `[tools.lenses]`.

use super::{Effect, Param, Tool, Type};
use crate::ENVELOPE_TOKENS;

const TOKENS: Type = Type::Between(
    *ENVELOPE_TOKENS.start() as i64,
    *ENVELOPE_TOKENS.end() as i64,
);

/// Every tool of the family.
pub const ALL: &[Tool] = &[
    Tool::new(
        "perception_register",
        "Pin a window or tab, so that actions given its lensId are guarded.",
        &[
            Param::required("name", Type::String, ""),
            Param::required(
                "target",
                Type::Object(&[
                    Param::required("kind", Type::OneOf(&["window", "browserTab"]), ""),
                    Param::required(
                        "match",
                        Type::Object(&[
                            Param::optional("titleIncludes", Type::String, ""),
                            Param::optional("urlIncludes", Type::String, ""),
                        ]),
                        "",
                    ),
                ]),
                "",
            ),
            Param::optional(
                "maintain",
                Type::List(&Type::OneOf(crate::Fluent::NAMES)),
                "",
            ),
            Param::optional("guards", Type::List(&Type::OneOf(crate::Guard::NAMES)), ""),
            Param::optional("guardPolicy", Type::OneOf(&["block", "warn"]), ""),
            Param::optional("maxEnvelopeTokens", TOKENS, ""),
            Param::optional(
                "salience",
                Type::OneOf(&["critical", "normal", "background"]),
                "",
            ),
        ],
    )
    .with(Effect::Reads),
    Tool::new(
        "perception_read",
        "Read a lens afresh.",
        &[
            Param::required("lensId", Type::String, ""),
            Param::optional("maxTokens", TOKENS, ""),
        ],
    )
    .with(Effect::Reads),
    Tool::new(
        "perception_forget",
        "Remove a lens.",
        &[Param::required("lensId", Type::String, "")],
    )
    .with(Effect::Reads),
    Tool::new("perception_list", "List the lenses.", &[]).with(Effect::Reads),
];

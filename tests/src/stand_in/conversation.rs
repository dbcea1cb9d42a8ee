//! What a policy is shown, and what it answers.

use gantry_runtime::testing::current_view;
use serde_json::Value;

/// A request, whatever its wire format.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Conversation {
    /// The system prompt.
    pub instructions: String,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// Everything else, oldest first.
    pub entries: Vec<Entry>,
    /// How many messages (or items) that took on the wire, not counting the system prompt.
    pub messages: usize,
}

/// One piece of a conversation.
#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    /// Text in a user message.
    User(String),
    /// Text that the model wrote.
    Assistant(String),
    /// A call that the model made.
    Call {
        /// The tool.
        name: String,
        /// Its arguments.
        arguments: Value,
    },
    /// The text of a call's result.
    Result {
        /// Its pieces, one a line.
        text: String,
        /// Whether it was marked as a failure.
        is_error: bool,
    },
    /// An image of this width and height, in a user message or a result.
    Image(u32, u32),
}

impl Entry {
    fn is_from_model(&self) -> bool {
        matches!(self, Self::Assistant(_) | Self::Call { .. })
    }

    fn text_sent(&self) -> Option<&str> {
        match self {
            Self::User(text) | Self::Result { text, .. } => Some(text),
            _ => None,
        }
    }
}

impl Conversation {
    /// Every user text and result, oldest first.
    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.entries.iter().filter_map(Entry::text_sent)
    }

    /// [`Conversation::texts`], one piece a line.
    pub fn shown(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }

    /// The view of the agent's only source, with every change applied.
    pub fn view(&self) -> String {
        current_view(&self.shown())
    }

    /// What came after the model's last reply.
    pub fn news(&self) -> &[Entry] {
        self.entries
            .rsplit(Entry::is_from_model)
            .next()
            .unwrap_or_default()
    }

    /// The text of [`Conversation::news`], one piece a line.
    pub fn latest(&self) -> String {
        self.news()
            .iter()
            .filter_map(Entry::text_sent)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// How many of the model's replies the request holds.
    pub fn replies(&self) -> usize {
        self.entries
            .windows(2)
            .filter(|pair| !pair[0].is_from_model() && pair[1].is_from_model())
            .count()
    }

    /// How many images the request holds.
    pub fn images(&self) -> usize {
        self.entries
            .iter()
            .filter(|entry| matches!(entry, Entry::Image(..)))
            .count()
    }
}

/// A policy's reply.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    /// Its text, which may be empty.
    pub text: String,
    /// Each call's tool and JSON text, which may be malformed.
    pub calls: Vec<(String, String)>,
    /// How it ends.
    pub ending: Ending,
}

/// How an [`Answer`] ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Ending {
    /// It is whole.
    #[default]
    Complete,
    /// It ran into the limit on output tokens.
    CutOff,
    /// The model refused.
    Refused,
}

impl Answer {
    /// Text and no call.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// One call.
    pub fn call(name: &str, arguments: Value) -> Self {
        Self::default().and_call(name, arguments)
    }

    /// Adds a parallel call.
    pub fn and_call(mut self, name: &str, arguments: Value) -> Self {
        self.calls.push((name.to_owned(), arguments.to_string()));
        self
    }

    /// Ends it another way.
    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }
}

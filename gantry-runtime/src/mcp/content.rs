//! A server's tools and results, in Gantry's terms.

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents, Tool};
use serde_json::Value;

use crate::tool::plain_name;
use crate::{Content, Image, ToolError, ToolOutput, ToolSpec};

pub(super) fn spec(prefix: &str, tool: &Tool) -> ToolSpec {
    let name = plain_name(&format!("{prefix}{}", tool.name));
    let description = tool
        .description
        .as_deref()
        .or(tool.title.as_deref())
        .unwrap_or_default();
    let mut spec = ToolSpec::new(
        name,
        description,
        Value::Object((*tool.input_schema).clone()),
    );
    if let Some(hints) = &tool.annotations {
        spec.read_only = hints.read_only_hint == Some(true);
        spec.destructive = hints.destructive_hint == Some(true) && !spec.read_only;
    }
    spec
}

pub(super) fn output(result: CallToolResult) -> Result<ToolOutput, ToolError> {
    let mut content: Vec<_> = result.content.into_iter().map(piece).collect();
    // Servers are asked to repeat structured content as text, and most do.
    if Content::text_of(&content).is_empty() {
        content.extend(
            result
                .structured_content
                .map(|value| Content::Text(value.to_string())),
        );
    }
    match (result.is_error, Content::text_of(&content)) {
        (Some(true), text) if text.is_empty() => {
            Err(ToolError::new("the tool failed, and gave no reason"))
        }
        (Some(true), text) => Err(ToolError::new(text)),
        _ => Ok(ToolOutput {
            content,
            ..ToolOutput::default()
        }),
    }
}

fn piece(block: ContentBlock) -> Content {
    let picture = |base64: &str, kind: &str| {
        Image::from_base64(base64).map_or_else(|_| left_out(kind), Content::Image)
    };
    match block {
        ContentBlock::Text(block) => Content::Text(block.text),
        ContentBlock::Image(image) => picture(&image.data, &image.mime_type),
        ContentBlock::Audio(audio) => left_out(&audio.mime_type),
        ContentBlock::ResourceLink(link) => {
            Content::Text(format!("resource {:?}: {}", link.name, link.uri))
        }
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { uri, text, .. } => {
                Content::Text(format!("resource {uri}:\n{text}"))
            }
            ResourceContents::BlobResourceContents { uri, blob, .. } => picture(&blob, &uri),
            _ => left_out("a resource"),
        },
        _ => left_out("content of a new kind"),
    }
}

fn left_out(what: &str) -> Content {
    Content::Text(format!(
        "[left out, being neither text, PNG nor JPEG: {what}]"
    ))
}

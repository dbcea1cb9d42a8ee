//! Checks Gantry agent definitions: text in, a checked definition or diagnostics out.

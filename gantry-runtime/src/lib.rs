//! LLM agents that see and operate browsers, desktops and shells, checked at compile time.

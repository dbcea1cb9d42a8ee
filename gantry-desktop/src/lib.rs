//! Gantry's desktop driver: screen, windows, accessibility tree and input.

//! Gantry's Chromium driver: see a page, act on it.

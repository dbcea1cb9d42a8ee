//! A procedural macro cannot see this crate's cargo features, so it wraps its output in one of
//! these: each keeps its first block if the feature is on, and otherwise its second.

macro_rules! gate {
    ($dollar:tt $name:ident $feature:literal) => {
        #[cfg(feature = $feature)]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $name {
                    ({ $dollar($dollar on:tt)* } else $dollar off:tt) => { $dollar($dollar on)* };
                }

        #[cfg(not(feature = $feature))]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $name {
                    ($dollar on:tt else { $dollar($dollar off:tt)* }) => { $dollar($dollar off)* };
                }
    };
}

gate!($ __if_browser "browser");
gate!($ __if_desktop "desktop");
gate!($ __if_mcp "mcp");

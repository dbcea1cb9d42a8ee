//! Lenses that could not guard their target.

use super::codes;

codes! {
    Error;

    LENS_MATCH = "G201" "A lens cannot find its target"
    why "a window is found by its title, and a tab by its title, its URL or both"
    example r#"

[perception.editor]
kind = "desktop_ax_tree"

[tools.desktop]
lens = "editor"

[lenses.editor]
-target = { kind = "window", match = {} }
+target = { kind = "window", match = { title_includes = "Mousepad" } }
"#

    LENS_KIND = "G202" "A lens, fluent or guard is for the other kind of target"
    why "it would be skipped, and so guard nothing"
    example r#"

[perception.editor]
kind = "desktop_ax_tree"

[tools.desktop]
lens = "editor"

[lenses.editor]
target = { kind = "window", match = { title_includes = "Mousepad" } }
-guards = ["browser.ready"]
+guards = ["safe.keyboardTarget"]
"#

    GUARD_WITHOUT_FLUENT = "G203" "A guard reads a fluent that is not maintained"
    why "a guard that cannot read its facts fails, and would block every action"
    example r#"

[perception.editor]
kind = "desktop_ax_tree"

[tools.desktop]
lens = "editor"

[lenses.editor]
target = { kind = "window", match = { title_includes = "Mousepad" } }
guards = ["stable.rect"]
-maintain = ["target.title"]
+maintain = ["target.title", "target.rect"]
"#

    FOCUS_NEEDS_CRITICAL = "G204" "The focused element needs a critical lens"
    why "reading it costs an accessibility query, which only a critical lens makes"
    example r#"

[perception.editor]
kind = "desktop_ax_tree"

[tools.desktop]
lens = "editor"

[lenses.editor]
target = { kind = "window", match = { title_includes = "Mousepad" } }
maintain = ["target.focusedElement"]
guards = []
+salience = "critical"
"#

    LENS_WITHOUT_TOOLS = "G205" "A lens has no browser or desktop"
    why "there would be nothing for a lens to pin or guard"
    example r#"

+[perception.app]
+kind = "web_page"
+
+[tools.browser]
+web_page = "app"
+lens = "shop"
+
[lenses.shop]
target = { kind = "browser_tab", match = { url_includes = "shop" } }
"#

    TOO_MANY_LENSES = "G206" "Too many lenses"
    why "declared lenses are never evicted, so all must fit at once"
    example r#"

[perception.editor]
kind = "desktop_ax_tree"

[tools.desktop]

[tools.lenses]

[lenses]
w1.target = { kind = "window", match.title_includes = "1" }
w2.target = { kind = "window", match.title_includes = "2" }
w3.target = { kind = "window", match.title_includes = "3" }
w4.target = { kind = "window", match.title_includes = "4" }
w5.target = { kind = "window", match.title_includes = "5" }
w6.target = { kind = "window", match.title_includes = "6" }
w7.target = { kind = "window", match.title_includes = "7" }
w8.target = { kind = "window", match.title_includes = "8" }
w9.target = { kind = "window", match.title_includes = "9" }
w10.target = { kind = "window", match.title_includes = "10" }
w11.target = { kind = "window", match.title_includes = "11" }
w12.target = { kind = "window", match.title_includes = "12" }
w13.target = { kind = "window", match.title_includes = "13" }
w14.target = { kind = "window", match.title_includes = "14" }
w15.target = { kind = "window", match.title_includes = "15" }
w16.target = { kind = "window", match.title_includes = "16" }
-w17.target = { kind = "window", match.title_includes = "17" }
"#
}

//! AT-SPI's roles in the words of ARIA.

use atspi_common::Role;

/// `None` for decoration, which is left out with all that it holds.
pub(super) fn aria(role: Role) -> Option<&'static str> {
    Some(match role {
        Role::ScrollBar
        | Role::Separator
        | Role::Ruler
        | Role::TearoffMenuItem
        | Role::RedundantObject => return None,
        Role::Frame | Role::Window => "window",
        Role::Dialog => "dialog",
        Role::Alert | Role::Notification | Role::InfoBar => "alert",
        Role::Button | Role::ToggleButton | Role::PushButtonMenu => "button",
        Role::CheckBox => "checkbox",
        Role::RadioButton => "radio",
        Role::ComboBox => "combobox",
        Role::Text | Role::Entry | Role::PasswordText | Role::DateEditor | Role::Editbar => {
            "textbox"
        }
        Role::Terminal => "terminal",
        Role::SpinButton => "spinbutton",
        Role::Slider | Role::Dial => "slider",
        Role::ProgressBar | Role::LevelBar => "progressbar",
        Role::Link => "link",
        Role::MenuBar => "menubar",
        Role::Menu | Role::PopupMenu => "menu",
        Role::MenuItem => "menuitem",
        Role::CheckMenuItem => "menuitemcheckbox",
        Role::RadioMenuItem => "menuitemradio",
        Role::PageTabList => "tablist",
        Role::PageTab => "tab",
        Role::ToolBar => "toolbar",
        Role::StatusBar => "status",
        Role::ToolTip => "tooltip",
        Role::List | Role::ListBox => "list",
        Role::ListItem | Role::DesktopIcon => "listitem",
        Role::Tree => "tree",
        Role::TreeItem => "treeitem",
        Role::Table | Role::TreeTable => "table",
        Role::TableRow => "row",
        Role::TableCell => "cell",
        Role::ColumnHeader | Role::TableColumnHeader => "columnheader",
        Role::RowHeader | Role::TableRowHeader => "rowheader",
        Role::Heading => "heading",
        Role::Label | Role::AcceleratorLabel | Role::Static | Role::Caption | Role::Paragraph => {
            "text"
        }
        Role::Icon | Role::Image | Role::Animation => "img",
        Role::Canvas | Role::DrawingArea | Role::Calendar | Role::CHART => "canvas",
        Role::DocumentFrame | Role::DocumentText | Role::DocumentWeb | Role::DocumentEmail => {
            "document"
        }
        _ => "group",
    })
}

"""Everything that the user can ask for, as one table. Menus and the shortcut sheet come from it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    #: "module.function" in `shapestudio.gui.commands`, or "digitize.method". An argument may follow
    #: a colon.
    id: str
    text: str
    keys: str = ""
    icon: str = ""
    #: When it is enabled: "always", or with a "study", a "specimen" or the "digitize" workspace.
    when: str = "study"
    #: Actions of one group exclude each other; alone in its group, an action is a switch.
    group: str = ""


WORKSPACES = {
    "digitize": "points",
    "shapes": "shapes",
    "classify": "classify",
    "density": "density",
    "statistics": "statistics",
}


def _digitize(method: str, text: str, keys: str = "", icon: str = "", group: str = "") -> Action:
    return Action(f"digitize.{method}", text, keys, icon, "digitize", group)


#: None stands for a separator.
MENUS: dict[str, list[Action | None]] = {
    "&File": [
        Action("opening.open_folder", "Open Folder of Photos…", "Ctrl+Shift+O", "photos", "always"),
        Action("opening.open_files", "Open Study or Landmark File…", "Ctrl+O", "open", "always"),
        Action("opening.open_example", "Open the Example", "", "leaf", "always"),
        None,
        Action("opening.add_folder", "Add Folder of Photos…"),
        Action("opening.add_files", "Add Files or Merge a Study…", "Ctrl+I", "import"),
        Action("labelling.join_table", "Join Label Table…", "Ctrl+L"),
        Action("keeping.find_photos", "Find Moved Photos…"),
        Action("keeping.check_photos", "Check for Changed Photos"),
        None,
        Action("keeping.save_as", "Save As…", "Ctrl+S"),
        Action("keeping.restore", "Restore a Backup…"),
        Action("keeping.pack", "Pack with Photos…"),
        None,
        Action("exporting.export_data", "Export Data…", "Ctrl+E", "export"),
        Action("exporting.export_report", "Export Report…", "Ctrl+R", "report"),
        Action("exporting.apply_model", "Apply a Model…"),
        None,
        Action("viewing.close_study", "Close Study", "Ctrl+W"),
        Action("viewing.leave", "Quit", "Ctrl+Q", when="always"),
    ],
    "&Edit": [
        Action("editing.undo", "Undo", "Ctrl+Z", "undo"),
        Action("editing.redo", "Redo", "Ctrl+Shift+Z, Ctrl+Y", "redo"),
        None,
        Action("editing.select_all", "Select All Listed", "Ctrl+A"),
        Action("editing.select_none", "Select None", "Ctrl+Shift+A"),
        Action("viewing.find", "Filter the List", "Ctrl+F"),
        None,
        Action("labelling.label_selection", "Label the Selection…", "L", when="specimen"),
        Action("labelling.add_column", "Add Label Column…", "", "add"),
        Action("labelling.cut_names", "Cut Labels from File Names…"),
        None,
        Action("editing.edit_scheme", "Landmark Scheme…", "Ctrl+K"),
    ],
    "&Specimen": [
        Action("editing.step:-1", "Previous", "P, PgUp", "previous", "specimen"),
        Action("editing.step:1", "Next", "N, PgDown", "next", "specimen"),
        Action("editing.next_unfinished", "Next Unfinished", "Shift+N", when="specimen"),
        None,
        Action("editing.mirror", "Mirror", "M", "mirror", "specimen"),
        Action("editing.exclude", "Exclude or Include", "X", when="specimen"),
        Action("editing.estimate", "Estimate Missing Landmarks", when="specimen"),
        Action("editing.clear", "Clear All Landmarks", "Shift+Del", when="specimen"),
        Action("editing.add_on_photo", "Add Another on This Photo", "Shift+D", when="specimen"),
        Action("editing.repeat", "Digitize Again, Blind", when="specimen"),
        Action("editing.remove", "Remove from the Study", "Ctrl+Del", when="specimen"),
    ],
    "&Digitize": [
        _digitize("use:points", "Points", "1", "points", "tool"),
        _digitize("use:curves", "Curves", "2", "curve", "tool"),
        _digitize("use:outline", "Outline", "3", "outline", "tool"),
        _digitize("use:scale", "Scale", "4", "scale", "tool"),
        None,
        _digitize("skip", "Skip Landmark as Missing", "S"),
        _digitize("step:-1", "Back One Landmark", "B, Backspace"),
        _digitize("step:1", "Forward One Landmark", "F"),
        _digitize("swap", "Swap Two Landmarks…", "W"),
        _digitize("erase", "Clear Landmark or Curve Point", "Del"),
        None,
        _digitize("accept", "Accept Suggestions", "A", "accept"),
        _digitize("accept_and_go_on", "Accept and Go On\tEnter"),
        _digitize("suggest_again", "Suggest Again for Accepted Points", "R"),
        _digitize("visit_doubtful", "Visit Next Doubtful Point", "D"),
        _digitize("switch_suggestions", "Suggest as I Go", group="suggest"),
        Action("batches.suggest_all", "Suggest for All", "Ctrl+G", "suggest"),
        Action("batches.accept_all", "Accept Suggestions in Bulk…", "Ctrl+Shift+G"),
        None,
        _digitize("trace", "Trace This Photo", "T"),
        _digitize("trace_objects", "Make a Specimen of Every Object"),
        Action("batches.trace_all", "Trace All", "Ctrl+T", "outline"),
        Action("batches.contact_sheet", "Contact Sheet"),
    ],
    "&View": [
        *(
            Action(f"viewing.show:{name}", name.title(), f"Ctrl+{number}", icon, group="workspace")
            for number, (name, icon) in enumerate(WORKSPACES.items(), 1)
        ),
        None,
        _digitize("zoom:1.5", "Zoom In", "+, ="),
        _digitize("zoom:0.667", "Zoom Out", "-"),
        _digitize("fit", "Fit Photo", "0", "fit"),
        _digitize("redraw", "Show Labels", "H", group="labels"),
        None,
        *(
            Action(f"viewing.theme:{name}", f"{name.title()} Theme", when="always", group="theme")
            for name in ("system", "light", "dark")
        ),
    ],
    "&Help": [
        Action("viewing.shortcuts", "Keys and Gestures", "F1", when="always"),
        Action("viewing.about", "About ShapeStudio", when="always"),
    ],
}

ACTIONS = {action.id: action for actions in MENUS.values() for action in actions if action}

#: What the mouse and the keys do in views, for the shortcut sheet.
GESTURES = {
    "On the photo": {
        "Place a point, or move one": "Click, drag",
        "Zoom at the cursor": "Wheel",
        "Pan": "Right or middle drag",
        "Nudge by ¼ pixel; by 2; by 20": "Arrows; Shift; Ctrl",
        "Click at the cursor's cross": "Space",
        "Move that cross": "Alt+arrows",
        "Accept, and go to the next photo": "Enter",
    },
    "In a plot": {
        "Select; add to the selection": "Click or lasso; Shift",
        "Open the photo": "Double click, Enter",
        "Step through specimens": "Arrows",
        "Zoom": "Wheel, + and −",
        "Pan; reset": "Right drag, Alt+arrows; Home",
        "Step through a matrix's cells": "Arrows",
        "Turn the globe": "Drag, arrows",
    },
    "In the list": {
        "Edit a name or label": "F2, double click",
        "Select a range; one more": "Shift; Ctrl",
    },
    "In a table of results": {
        "Sort by a column": "Its header, Space",
    },
}

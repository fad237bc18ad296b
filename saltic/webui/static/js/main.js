// Pages are whole without scripts. Each module adds one behaviour to the pages that call for it.

import "./completion.js";
import "./drafts.js";
import "./export.js";
import "./forms.js";
import "./going_back.js";
import "./imports.js";
import "./layout.js";
import "./live.js";
import "./menus.js";
import "./picture.js";
import "./printed_text.js";
import "./removal.js";
import "./scrolling.js";
import "./search_by_part.js";
import "./search_by_picture.js";
import "./selection.js";
import "./table_edits.js";

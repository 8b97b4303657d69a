// Each module looks for its own data attribute, and adds to a form or a page that the server has rendered.
import "./forms.js";
import "./live.js";
import "./uploads.js";
import "./photo.js";
import "./preview.js";
import "./week.js";
import "./check.js";
import "./roll.js";

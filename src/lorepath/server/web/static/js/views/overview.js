// The Overview view: a map of the themes, with the lists beside it.

import { addressOf, changed } from "../address.js";
import { ask, glance } from "../api.js";
import { fieldRow, projectField, textField } from "../controls/fields.js";
import { pageWanted } from "../controls/pager.js";
import { h, setTitle } from "../dom.js";
import { drawMap } from "../drawing/map.js";
import { Stage } from "../drawing/stage.js";
import { counted, number } from "../format.js";
import { load, state, withCommands } from "../states.js";
import { backLink, firstOfEach, LISTS, openTheme, themeAddress, wholeList } from "./overview-lists.js";

const PAGE_SIZE = 20;
const FILTERS = ["project", "folder", "tag"];
const WAITING = "Reading every link. On a large store this takes some seconds…";
// Below this width, the wide map would be too small to read.
const WIDE_MAP = 640;

export function overviewView() {
  const fields = fieldRow(projectField(), textField("Folder", "folder", "Any folder"), textField("Tag", "tag", "Any tag"));
  const stage = new Stage("Map of the themes");
  const answer = h("div", { class: "atlas" });
  const lead = h("p", {}, "The main themes, what holds them together, and what is still to be linked.");
  // The arguments of the last `draw`, and whether it drew the narrow map.
  let drawn = null;
  const isNarrow = () => answer.clientWidth < WIDE_MAP;

  function draw(overview, open, filters) {
    drawn = { given: [overview, open, filters], isNarrow: isNarrow() };
    const addressOfTheme = (theme) => (theme.number === open ? changed({ theme: "", page: "" }) : themeAddress(theme));
    const map = drawMap(overview, { isNarrow: drawn.isNarrow, open, addressOf: addressOfTheme });
    stage.show(map, caption(overview), "Overview", JSON.stringify([filters, drawn.isNarrow]));
  }

  async function build(params, signal) {
    const filters = Object.fromEntries(FILTERS.map((name) => [name, params.get(name)]));
    const overview = await ask("overview", filters, signal);
    if (!overview.memories) return nothingHere(filters, overview.note);
    const { content, open } = await panel(overview, params, filters, signal);
    if (overview.themes.length) draw(overview, open, filters);
    return [
      overview.note && h("p", { class: "note" }, withCommands(overview.note)),
      overview.themes.length ? stage.element : state("apart", "No themes yet", "Themes appear once memories are linked, or share words, tags or files."),
      h("div", { class: "lists" }, content),
    ];
  }

  new ResizeObserver(() => requestAnimationFrame(() => stage.element.isConnected && drawn.isNarrow !== isNarrow() && draw(...drawn.given))).observe(answer);
  return {
    element: h("section", { class: "overview sheet" }, h("header", {}, h("div", {}, h("h1", {}, "Overview"), lead), fields.element), answer),
    startingPoint: (params) => (params.get("theme") || params.get("list") ? answer.querySelector(".lists h2") : null),
    show(params, signal) {
      setTitle("Overview");
      fields.show(params);
      return load(answer, signal, () => build(params, signal), WAITING);
    },
  };
}

/** Return what stands beside the map, and the number of the open theme, if any. */
async function panel(overview, params, filters, signal) {
  const [member, list] = [params.get("theme"), params.get("list")];
  const wanted = { ...filters, ...pageWanted(params.getAll("page"), PAGE_SIZE) };
  if (member) {
    const found = await ask("theme", { ...wanted, member }, signal);
    if (!found.theme) return { content: [backLink(), h("p", { class: "note" }, "That theme is not in this overview. The filters or the links have changed.")] };
    return { content: openTheme(found, await glance(found.members.results, signal), overview), open: found.theme.number };
  }
  if (LISTS.has(list)) return { content: wholeList(list, await ask("overview", { ...wanted, list }, signal)) };
  return { content: firstOfEach(overview) };
}

function caption({ memories, relationships, themes, totals }) {
  const shown = themes.length < totals.themes ? `The main ${themes.length} of ${number(totals.themes)} themes` : counted(themes.length, "theme");
  return [h("strong", {}, shown), ` in ${counted(memories, "memory", "memories")} and ${counted(relationships, "link")}. Labels name the bridges.`];
}

function nothingHere(filters, note) {
  if (!Object.values(filters).some(Boolean)) return state("tree", "This store is empty", "Import your notes with `lorepath import notes/`, or let an agent store its first memory.");
  return state("lost", "Nothing matches", note ?? "No memory matches these filters.", h("a", { class: "button", href: addressOf("overview", {}) }, "Clear the filters"));
}

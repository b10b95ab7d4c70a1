// Formatting of numbers, dates and names for display.

export const number = (value) => value.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const typeName = (type) => (type === "tana_node" ? "Tana" : type.replaceAll("_", " "));
export const trailOf = (memory) => (memory.trail ?? []).join(" › ");
/** Return a memory's role, folder trail or project, to distinguish memories with the same title. */
export const placeOf = (memory) => memory.role || trailOf(memory) || memory.project || "";
export const stageName = (stage) => (stage === 0 ? "Ready" : `Stage ${number(stage)}`);

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
export const day = (time) => DAY.format(new Date(time));
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });
export const clock = (time) => CLOCK.format(new Date(time));

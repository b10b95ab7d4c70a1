// Numbers, dates and names as the reader sees them.

export const number = (value) => value.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const typeName = (type) => (type === "tana_node" ? "Tana" : type.replaceAll("_", " "));
export const trailOf = (memory) => (memory.trail ?? []).join(" › ");

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
export const day = (time) => DAY.format(new Date(time));

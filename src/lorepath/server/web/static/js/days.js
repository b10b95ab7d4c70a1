// Dates in the address are in the user's time zone, like those in the rows. The server is sent UTC timestamps.

/** Whether the text is a valid YYYY-MM-DD date. The round trip is needed because `Date` reads 30 February as March. */
export const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);

/** Convert a local date and time to an ISO timestamp. A `day` that is not a date is returned unchanged. */
function momentOf(day, time) {
  const moment = new Date(`${day}T${time}`);
  return isDay(day) && moment.getUTCFullYear() <= 9999 ? moment.toISOString() : day;
}

export const startOf = (day) => momentOf(day, "00:00");
export const endOf = (day) => momentOf(day, "23:59:59.999");

// A day in the address is the reader's own, as the days in the rows are. The server is given its moments.

/** `Date` would read 30 February as a day in March. */
export const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);

/** Anything but a day is passed on as it is. */
function momentOf(day, time) {
  const moment = new Date(`${day}T${time}`);
  return isDay(day) && moment.getUTCFullYear() <= 9999 ? moment.toISOString() : day;
}

export const startOf = (day) => momentOf(day, "00:00");
export const endOf = (day) => momentOf(day, "23:59:59.999");

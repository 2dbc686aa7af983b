// Names and labels come from users and models, so they only ever go into the page as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export const whole = (number) => Math.round(number).toLocaleString("en");

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Such as "3 in · 2 out", of a region or of one of its classes. */
export function totalsText(kind, totals) {
  return kind === "line"
    ? `${whole(totals.in)} in · ${whole(totals.out)} out`
    : `${whole(totals.occupancy)} now · ${whole(totals.in)} in all`;
}

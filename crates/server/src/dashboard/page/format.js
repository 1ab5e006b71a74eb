// Numbers and times as people read them.

const numbers = (options) => new Intl.NumberFormat("en", options).format;
const times = (options) => new Intl.DateTimeFormat("en-GB", options).format;

export const number = numbers({ maximumFractionDigits: 1 });
export const percent = numbers({ style: "percent" });
export const money = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const roundMoney = numbers({ maximumSignificantDigits: 3 });
export const clock = times({ timeStyle: "medium" });
export const day = times({ day: "numeric", month: "short" });

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const share = ({ requested, allocatable }) => (allocatable > 0 ? requested / allocatable : 0);
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sum = (rows, amount) => rows.reduce((total, row) => total + amount(row), 0);

export function duration(millis) {
  const seconds = Math.max(0, Math.floor(millis / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (seconds < 60) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m`;
  if (hours < 48) return `${hours}h ${minutes % 60}m`;
  return `${Math.floor(hours / 24)}d`;
}

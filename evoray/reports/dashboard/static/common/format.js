// Numbers and times as people read them.

export function count(number) {
  return number == null ? "" : number.toLocaleString("en-US");
}

export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** A cell of any kind, with numbers cut to `digits` significant ones. */
export function brief(value, digits = 5) {
  if (Array.isArray(value)) return value.map((each) => brief(each, digits)).join(", ");
  if (typeof value !== "number") return value ?? "";
  if (Number.isSafeInteger(value)) return String(value);
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size < 1e-4 || size >= 1e7 ? rounded.toExponential().replace("+", "") : String(rounded);
}

export function duration(seconds) {
  if (seconds < 1) return `${brief(seconds * 1000, 2)} ms`;
  if (seconds < 60) return `${brief(seconds, 2)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.round(minutes / 60);
  if (hours < 48) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export function ago(time) {
  if (time == null) return "";
  const seconds = Math.round(Date.now() / 1000 - time);
  return seconds < 5 ? "just now" : `${duration(seconds)} ago`;
}

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 3);
  return `${brief(size / 1000 ** power, 3)} ${["B", "kB", "MB", "GB"][power]}`;
}

export function runName(name, title) {
  return name === "." ? (title ?? "This run").split("/").pop() : name;
}

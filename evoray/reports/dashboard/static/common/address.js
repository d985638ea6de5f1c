// The view lives in the address after "#", so reloading, going back and bookmarks work.

export function current() {
  return new URLSearchParams(location.hash.slice(1));
}

function encoded(values, start) {
  const query = new URLSearchParams(start);
  for (const [name, value] of Object.entries(values)) {
    query.delete(name);
    for (const each of [value].flat()) if (each != null && each !== "") query.append(name, each);
  }
  return query.toString();
}

/** The address of another view. */
export function link(values) {
  return `#${encoded(values)}`;
}

/** The address of this view with some values changed; null removes one. */
export function changed(values) {
  return `#${encoded(values, current())}`;
}

export function go(values) {
  location.hash = changed(values);
}

/** As `go`, but Back skips it. */
export function amend(values) {
  location.replace(changed(values));
}

export function apiUrl(route, values = {}) {
  return `api/${route}?${encoded(values)}`;
}

// Building elements. Strings only ever become text nodes, so a run's names cannot become markup.

/** h("td.number", {title: "x"}, "text", child). Properties are set as such, and names with a dash as attributes. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (value == null) continue;
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== "");
}

/** Give `parent` these children, changing only what differs, so focus, selection and scroll stay. */
export function fill(parent, ...children) {
  const wanted = present(children).map((child) =>
    child instanceof Node ? child : new Text(child),
  );
  wanted.forEach((child, place) => {
    const old = parent.childNodes[place];
    if (!old) parent.append(child);
    else if (old.nodeName !== child.nodeName) old.replaceWith(child);
    else if (!old.isEqualNode(child)) patch(old, child);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function patch(old, fresh) {
  if (old instanceof Text) return void (old.data = fresh.data);
  for (const name of old.getAttributeNames())
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  fill(old, ...fresh.childNodes);
}

/** Handle an event on any element that matches, now or later. Nodes given to `fill` keep no handlers. */
export function on(parent, type, selector, handle) {
  parent.addEventListener(type, (event) => {
    const target = event.target.closest(selector);
    if (target) handle(target, event);
  });
}

/** Show a line of text in an element, or hide it when there is none. */
export function say(element, text) {
  fill(element, text);
  element.hidden = !text;
}

export function badge(state) {
  return h("span.badge", { "data-state": state }, state);
}

export function card(title, ...children) {
  return h("section.card", h("h2", title), ...children);
}

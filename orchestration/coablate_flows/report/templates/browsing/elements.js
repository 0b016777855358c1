// Makes elements. A string among the children is always set as text.

function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value === true) made.setAttribute(name, "");
    else if (value !== false && value != null) made.setAttribute(name, value);
  }
  fillElement(made, children);
  return made;
}

function fillElement(parent, children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

const withCommas = new Intl.NumberFormat("en").format;

function countedAs(number, noun) {
  return `${withCommas(number)} ${noun}${number === 1 ? "" : "s"}`;
}

"use strict";

/**
 * The names in one of an element's data attributes.
 * @param {Element} element
 * @param {"own" | "from" | "about"} key
 * @returns {string[]}
 */
function names(element, key) {
  return (element.getAttribute(`data-${key}`) || "").split(" ").filter(Boolean);
}

/**
 * Marks what `clicked` came from and what came from it, and brings each pane to its first mark.
 * @param {Element} section
 * @param {Element} clicked
 * @returns {void}
 */
function link(section, clicked) {
  const lines = Array.from(section.querySelectorAll("[data-own]"));
  const chosen = new Set([...names(clicked, "own"), ...names(clicked, "about")]);
  const linked = new Set(chosen);
  for (const line of lines) {
    const [own] = names(line, "own");
    const from = names(line, "from");
    if (chosen.has(own)) from.forEach((name) => linked.add(name));
    if (from.some((name) => chosen.has(name))) linked.add(own);
  }
  section.querySelectorAll("[data-own], [data-about]").forEach((element) => {
    const own = [...names(element, "own"), ...names(element, "about")];
    element.classList.toggle("linked", own.some((name) => linked.has(name)));
    element.classList.toggle("cursor", element === clicked);
  });
  section.querySelectorAll(".lines").forEach((pane) => {
    const first = pane.querySelector(".linked");
    if (first && !pane.contains(clicked)) {
      pane.scrollTop += first.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
    }
  });
}

document.querySelectorAll("section").forEach((section) => {
  section.addEventListener("click", (event) => {
    const clicked = event.target instanceof Element && event.target.closest("[data-own], [data-about]");
    if (clicked) link(section, clicked);
  });
  const first = section.querySelector("p[data-about]") || section.querySelector("[data-about]");
  if (first) link(section, first);
});

// What every report does, with or without controls.

// In pixels: about that of a chart on paper, where three stand side by side.
const PRINTED_WIDTH = 220;

// The address holds the scenario, so a link within the page must leave it alone.
addEventListener("click", (event) => {
  const section = document.getElementById(event.target.closest("a[href^='#']")?.hash.slice(1));
  if (!section) return;
  event.preventDefault();
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
});

// The eye has to notice whatever scrolls, and the keyboard has to reach it.
function markScrolling() {
  for (const box of document.querySelectorAll(".scrolls, .cutline-table")) {
    box.classList.toggle("wider", box.scrollWidth > box.clientWidth);
    if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
  }
}

function layOut() {
  drawCharts(document);
  markScrolling();
}

addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open])")];
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
  drawCharts(document, PRINTED_WIDTH);
});
for (const event of ["DOMContentLoaded", "resize", "afterprint"]) addEventListener(event, layOut);
addEventListener("toggle", markScrolling, true);

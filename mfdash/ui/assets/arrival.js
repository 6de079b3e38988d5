// Streamlit puts an open menu at the end of the document, where Tab would reach it only after the whole page.
function enterMenu(event) {
  if (event.key !== "Tab" || event.shiftKey) return;
  if (!event.target.matches?.("[data-testid=stPopoverButton][aria-expanded=true]")) return;
  const first = document.querySelector("[data-testid=stPopoverBody] :is(input, textarea, button):not(:disabled)");
  if (first) {
    event.preventDefault();
    first.focus();
  }
}

// Streamlit calls this when the token changes: on a new page, or when a page has news at its top.
export default function ({ data }) {
  const last = window.mfdashArrival;
  window.mfdashArrival = data.token;
  if (last === undefined) document.addEventListener("keydown", enterMenu, true);
  if (last === undefined || last === data.token) return;
  const main = document.querySelector("[data-testid=stMain]");
  main.scrollTo(0, 0);
  main.tabIndex = -1;
  main.focus({ preventScroll: true });
  if (matchMedia("(max-width: 48rem)").matches) {
    document.querySelector("[data-testid=stSidebarCollapseButton] button[aria-expanded=true]")?.click();
  }
}

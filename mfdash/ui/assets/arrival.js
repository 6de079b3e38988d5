// Streamlit calls this when the token changes: on a new page, or when a page has news at its top.
export default function ({ data }) {
  const last = window.mfdashArrival;
  window.mfdashArrival = data.token;
  if (last === undefined || last === data.token) return;
  const main = document.querySelector("[data-testid=stMain]");
  main.scrollTo(0, 0);
  main.tabIndex = -1;
  main.focus({ preventScroll: true });
  if (matchMedia("(max-width: 48rem)").matches) {
    document.querySelector("[data-testid=stSidebarCollapseButton] button[aria-expanded=true]")?.click();
  }
}
